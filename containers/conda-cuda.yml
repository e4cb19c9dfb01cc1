# For the CUDA image and `-profile conda,gpu`. PyPI's torch brings its own CUDA libraries.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - numpy=2.5.4
  - pip:
      - torch==2.13.0
      - --constraint ../env/constraints.txt
      - --editable ..
