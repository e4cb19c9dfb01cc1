# Everything is installed inside this folder; nothing needs root.
VENV := $(CURDIR)/.venv
BIN := "$(VENV)/bin"
export MAMBA_ROOT_PREFIX ?= $(CURDIR)/.micromamba
MICROMAMBA := $(shell command -v micromamba || echo "$(CURDIR)/.micromamba/bin/micromamba")
PIP := $(BIN)/python -m pip install --quiet --root-user-action=ignore --constraint env/constraints.txt
# Sites that inspect HTTPS add their certificate to the system's store, not to conda-forge's Java.
TRUST := $(firstword $(wildcard /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts))

DEVICES ?= cpu cuda
ENGINE ?= $(shell command -v docker || command -v podman)
IMAGE ?= localhost/atlasmith

.PHONY: demo test test-install lint nf-test env env-r env-gpu containers parameters pins

demo: env
	$(BIN)/nextflow run . --input assets/demo/samplesheet.csv \
		--label_map assets/demo/label_map.csv --outdir results -resume

test: lint
	OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
	@$(MAKE) --no-print-directory nf-test

# It downloads about 3 GB, since PyPI's torch brings CUDA along.
test-install: env
	scripts/check_install.sh $(BIN)/python

# NEXTFLOW=/path/to/nextflow runs these, and pytest's, on another version.
nf-test: env
	@if command -v nf-test > /dev/null; then \
		$(BIN)/python tests/nextflow/write_steps.py && \
		PATH="$(if $(NEXTFLOW),$(dir $(NEXTFLOW)):)$(VENV)/bin:$$PATH" nf-test test; \
	else echo "nf-test is not on PATH, so its tests were skipped."; fi

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

env: .venv/.libraries .venv/bin/nextflow

# For --scran_engine r. R and its package scran must be installed already.
env-r: env
	RPY2_CFFI_MODE=ABI $(PIP) rpy2

# Swaps in the CUDA build of PyTorch, for a GPU without containers.
env-gpu: env
	"$(MICROMAMBA)" remove --yes --quiet --force --prefix "$(VENV)" pytorch-cpu pytorch libtorch
	$(PIP) $$(grep -o 'torch==.*' containers/conda-cuda.yml)

containers:
	for device in $(DEVICES); do \
		"$(ENGINE)" build --file containers/Dockerfile --build-arg DEVICE=$$device \
			--tag $(IMAGE):$$device . || exit; \
	done

parameters: env
	$(BIN)/python scripts/write_parameter_files.py

pins:
	$(BIN)/python scripts/write_pins.py

.venv/.conda: env/conda.yml
	test -x "$(MICROMAMBA)" || curl -fsSL https://micro.mamba.pm/install.sh | \
		BIN_FOLDER="$(CURDIR)/.micromamba/bin" INIT_YES=no CONDA_FORGE_YES=no bash
	rm -rf .venv
	"$(MICROMAMBA)" create --yes --quiet --prefix "$(VENV)" --file env/conda.yml
	touch $@

.venv/.libraries: .venv/.conda pyproject.toml env/constraints.txt
	$(PIP) --editable '.[test]'
	touch $@

.venv/bin/nextflow: .venv/.conda env/nextflow.xml env/nextflow.sh
	rm -rf .venv/share/nextflow/lib
	JAVA_HOME="$(VENV)/lib/jvm" MAVEN_OPTS="$(if $(TRUST),-Djavax.net.ssl.trustStore=$(TRUST)) $$MAVEN_OPTS" \
		$(BIN)/mvn --batch-mode --quiet --file env/nextflow.xml \
		-Dmaven.repo.local="$(VENV)/share/maven" -DoutputDirectory="$(VENV)/share/nextflow/lib" \
		org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies
	install env/nextflow.sh $@
