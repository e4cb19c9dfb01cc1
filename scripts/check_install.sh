#!/usr/bin/env bash
# Install the wheel as a user would, into an empty environment with no pins, and train there.
#
#     scripts/check_install.sh PYTHON
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

"$1" -m venv "$folder/env"
cd "$folder"
unset PYTHONPATH
env/bin/pip wheel --quiet --no-deps "$root"
env/bin/pip install --quiet --no-compile ./atlasmith-*.whl
env/bin/pip list 2> /dev/null | grep -E '^(torch|scvi-tools|numba|numpy|anndata) '

demo=$root/assets/demo
env/bin/atlasmith build --input "$demo/samplesheet.csv" --label_map "$demo/label_map.csv" \
    --benchmark none --outdir results
env/bin/python - <<'PYTHON'
import anndata, numpy, scvi

embedding = scvi.model.SCANVI.load("results/model").get_latent_representation()
stored = anndata.read_h5ad("results/cells.h5ad").obsm["X_integrated"]
numpy.testing.assert_allclose(embedding, stored, atol=1e-3)
print("The wheel installs, trains, and saves a model that scvi-tools opens.")
PYTHON
