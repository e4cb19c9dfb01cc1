"""The metrics against scib and scib-metrics, each of which needs an environment of its own.

    python -m venv scib
    scib/bin/pip install scib==1.1.7 scanpy==1.11.5 'pandas<3' 'numpy<2.3' leidenalg
    scib/bin/pip install 'pynndescent<0.6'
    python -m venv scib-metrics && scib-metrics/bin/pip install scib-metrics
    export SCIB_PYTHON=$PWD/scib/bin/python SCIB_METRICS_PYTHON=$PWD/scib-metrics/bin/python

On a glibc older than 2.38, also rebuild the program in scib's `knn_graph` folder.
"""

import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Case, PeerAbsent, load_cells, timed

from atlasmith.methods.api import integrate
from atlasmith.metrics.before import Before
from atlasmith.metrics.cells import Cells
from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.from_anndata import read_before, read_cells
from atlasmith.metrics.grade import grade
from atlasmith.metrics.output import Output, reduce_output
from atlasmith.metrics.table import HLCA
from atlasmith.numerics.pca import pca
from atlasmith.numerics.regression import variance_explained

type Values = dict[str, float]

SAME = ["asw_label", "bras", "pcr_batch"]
"""scib-metrics defines these as we do."""

IN_COMMON = [*SAME, "isolated_asw", "nmi", "ari", "clisi", "ilisi", "kbet", "graph_connectivity"]
WARM_UP = 3000


def corrected(data: Path) -> tuple:
    """All cells and genes, the variable genes' positions, and ComBat's result on those."""
    adata = load_cells(data)
    genes = np.flatnonzero(adata.var["highly_variable"])
    return adata, genes, integrate(adata[:, genes].copy(), "combat")


def twelve(data: Path) -> tuple[float, Values]:
    """All the work that scib does for one output, the unintegrated data's share included."""
    adata, genes, result = corrected(data)

    def run(rows: slice) -> tuple[float, Values]:
        cells = read_cells(adata.obs[rows], "batch", "label")
        part = type(result)(features=np.ascontiguousarray(result.features[rows]))
        shared, before = timed(read_before, adata.X[rows], adata.var, cells, 0)
        reducing, output = timed(reduce_output, part, "features", cells.batches, genes, 0)
        grading, grades = timed(grade, Evidence(output, cells, before), HLCA)
        return shared + reducing + grading, grades.values | {"further": reducing + grading}

    run(slice(None, None, max(1, len(adata) // WARM_UP)))
    return run(slice(None))


def in_common(data: Path) -> tuple[float, Values]:
    """From the same embeddings, before and after, that scib-metrics is given."""
    adata, genes, result = corrected(data)
    points, pcs = pca(result.features).scores, pca(adata.X[:, genes]).scores

    def run(rows: np.ndarray) -> Values:
        cells = read_cells(adata.obs.iloc[rows], "batch", "label")
        evidence = Evidence(Output(points[rows]), cells, _from_components(pcs[rows], cells))
        return grade(evidence, IN_COMMON).values

    run(np.arange(0, len(adata), max(1, len(adata) // WARM_UP)))
    return timed(run, np.arange(len(adata)))


def _from_components(pcs: np.ndarray, cells: Cells) -> Before:
    """Of the unintegrated data, these metrics read only the variance that batches explain."""
    return Before(pcs, variance_explained(pcs, cells.batches), *[None] * 6)


def peer(name: str, data: Path) -> tuple[float, Values]:
    variable = f"{name.upper()}_PYTHON"
    if not (python := os.environ.get(variable)):
        raise PeerAbsent(f"set {variable}, as cases/metrics.py says")
    adata, genes, result = corrected(data)
    arrays = {key: adata.obs[key].to_numpy(str) for key in ("batch", "label")}
    if name == "scib":
        arrays |= {part: getattr(adata.X, part) for part in ("data", "indices", "indptr")}
        arrays |= {"names": adata.var_names.to_numpy(str), "genes": genes}
        arrays["features"] = result.features
    else:
        arrays |= {"before": pca(adata.X[:, genes]).scores, "after": pca(result.features).scores}
    with tempfile.TemporaryDirectory(dir=data.parent) as folder:
        given, answer = Path(folder, "given.npz"), Path(folder, "answer.json")
        np.savez(given, **arrays)
        del adata, arrays, result
        script = Path(__file__).parent.parent / "peers" / "scib_scores.py"
        subprocess.run([python, script, name, given, answer], check=True, stdout=subprocess.DEVNULL)
        return tuple(json.loads(answer.read_text()))


def differences(names: list[str], data: Path, ours: Values, theirs: Values) -> str:
    gaps = {name: abs(ours[name] - theirs[name]) for name in names if name in ours}
    text = ", ".join(f"{name} {gap:.1g}" for name, gap in gaps.items())
    further = f"; each further output {ours['further']:.1f} s" if "further" in ours else ""
    return f"differences: {text}{further}"


CASES = [
    Case(
        "Twelve metrics, one output", "scib", 20,
        twelve, partial(peer, "scib"), partial(differences, HLCA),
    ),
    Case(
        "Metrics in common", "scib-metrics", 3,
        in_common, partial(peer, "scib_metrics"), partial(differences, SAME),
    ),
]  # fmt: skip
