name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        nextflow: ["24.10.5", latest-stable]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "21"
      - uses: nf-core/setup-nextflow@v2
        with:
          version: ${{ matrix.nextflow }}
      - uses: nf-core/setup-nf-test@v1
        with:
          version: "0.9.5"
      - name: Check the pipeline with the strict parser
        if: matrix.nextflow == 'latest-stable'
        run: nextflow lint main.nf nextflow.config conf modules workflows
      - name: Lint, pytest and nf-test
        run: make test NEXTFLOW="$(command -v nextflow)"

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the wheel with no pins, and train
        run: scripts/check_install.sh python
