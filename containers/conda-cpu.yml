# The tasks' environment, for the CPU image and `-profile conda`. The pins are those of `make env`.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pytorch-cpu=2.13.0
  - numpy=2.5.4
  - pip:
      - --constraint ../env/constraints.txt
      - --editable ..
