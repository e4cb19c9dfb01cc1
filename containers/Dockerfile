# Both images: `make containers` builds this once with DEVICE=cpu and once with DEVICE=cuda.
# BASE is any Debian 12 with micromamba on its PATH.
ARG BASE=docker.io/mambaorg/micromamba:2.3.2-debian12-slim
FROM ${BASE}
USER root

# Nextflow's trace needs procps.
RUN apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends ca-certificates procps r-bioc-scran \
    && rm -rf /var/lib/apt/lists/*

# The libraries come before the source, so that a change to the code rebuilds in minutes.
ARG DEVICE=cpu
ENV PATH=/opt/env/bin:$PATH LANG=C.UTF-8 PYTHONNOUSERSITE=1 RPY2_CFFI_MODE=ABI
WORKDIR /opt/atlasmith
COPY pyproject.toml LICENSE ./
COPY env/constraints.txt env/
COPY containers/conda-${DEVICE}.yml containers/conda.yml
COPY src/atlasmith/__init__.py src/atlasmith/
RUN touch README.md && export PIP_NO_CACHE_DIR=1 MAMBA_ROOT_PREFIX=/tmp/mamba \
    && micromamba create --yes --quiet --prefix /opt/env --file containers/conda.yml \
    && pip install --quiet --constraint env/constraints.txt rpy2 \
    && rm -rf /tmp/mamba /root/.cache

# A short build of the demo tests every method and metric, and leaves numba's kernels compiled.
# Their cache holds the source's time stamp, of which image formats keep only whole seconds.
ENV NUMBA_CACHE_DIR=/opt/cache/numba MPLCONFIGDIR=/opt/cache/matplotlib
COPY src src
COPY assets/demo assets/demo
RUN find src -exec touch --date=2020-01-01 {} + && python -m compileall -q src \
    && atlasmith build --input assets/demo/samplesheet.csv --label_map assets/demo/label_map.csv \
        --max_epochs 1 --benchmark_cells 600 --outdir /tmp/demo \
    && ! grep ,failed, /tmp/demo/benchmark/metrics.csv \
    && rm -rf /tmp/demo && chmod -R a+rwX /opt/cache

WORKDIR /tmp
ENTRYPOINT []
CMD ["atlasmith", "--help"]
