"""The package works away from the checkout. Its dependencies are this environment's."""

import os
import subprocess
import sys

import anndata
import pytest
from conftest import ROOT
from support.atlases import write_studies


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_builds_an_atlas(tmp_path, route):
    def run(*command, **options):
        subprocess.run(list(map(str, command)), check=True, cwd=tmp_path, **options)

    pip = [sys.executable, "-m", "pip", "--quiet"]
    alone = ["--no-deps", "--no-build-isolation"]
    if route == "wheel":
        run(*pip, "wheel", *alone, ROOT)
        source = next(tmp_path.glob("atlasmith-*.whl"))
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    run(*pip, "install", *alone, "--target", "site", source)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = "import atlasmith; assert '/site/atlasmith' in atlasmith.__file__"
    run(sys.executable, "-c", where, env=environment)
    options = ["--benchmark", "none", "--final_method", "harmony", "--n_hvgs", 200]
    command = [sys.executable, "site/bin/atlasmith", "build", "--input", write_studies(tmp_path)]
    run(*command, "--outdir", "results", *options, env=environment)
    assert anndata.read_h5ad(tmp_path / "results/atlas.h5ad").shape == (300, 600)
    assert "Size factors" in (tmp_path / "results/report.html").read_text()
