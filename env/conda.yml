# What pip cannot give: Python, Java and Maven for Nextflow, and a PyTorch without 3 GB of CUDA.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - openjdk=17
  - maven=3.9
  - pytorch-cpu=2.13.0
  - numpy=2.5.4
