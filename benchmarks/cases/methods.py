"""PCA, RPCA, fastMNN, Conos and Scanorama against the original programs."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numba
import numpy as np
from harness import Case, PeerAbsent, load_cells, timed
from scipy import sparse

import atlasmith
from atlasmith.methods.api import run_method
from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.methods.from_anndata import method_input
from atlasmith.methods.table import METHODS
from atlasmith.metrics.table import METRICS
from atlasmith.normalise.cells import log_values
from atlasmith.numerics.matrices import groups, moments
from atlasmith.numerics.neighbours import self_neighbours
from atlasmith.numerics.pca import COARSE, EXACT_CELLS, pca

R_PACKAGE_ABSENT = 3


def all_genes(data: Path) -> sparse.csr_matrix:
    counts = load_cells(data).layers["counts"]
    return log_values(counts, np.asarray(counts.sum(axis=1)).ravel() / 1e4)


def our_pca(data: Path) -> tuple[float, float]:
    values = all_genes(data)
    pca(values[: EXACT_CELLS + 1], 2)
    seconds, fit = timed(pca, values, 50, tolerance=COARSE)
    return seconds, fit.variance.sum()


def scanpy_pca(data: Path) -> tuple[float, float]:
    import scanpy

    values = all_genes(data)
    scanpy.pp.pca(values[:100], 2)
    seconds, scores = timed(scanpy.pp.pca, values, 50)
    return seconds, moments(scores)[1].sum()


def variance_captured(data: Path, found: float, expected: float) -> str:
    return f"{found / expected:.2%} of the peer's captured variance"


def variable_genes(data: Path) -> MethodInput:
    return method_input(load_cells(data, variable_only=True), METHODS["rpca"], "batch", "label")


def ours(name: str, data: Path, embedding_only: bool = False) -> tuple[float, Integration]:
    cells = replace(variable_genes(data), embedding_only=embedding_only)
    few = np.concatenate([rows[:40] for rows in groups(cells.batches)])
    run_method(name, replace(cells, values=cells.values[few], batches=cells.batches[few]))
    return timed(run_method, name, cells)


def r_peer(package: str, data: Path) -> tuple[float, tuple[str, np.ndarray]]:
    """Seconds within R, the package's version, and its result with one row a cell or edge."""
    if not shutil.which("Rscript"):
        raise PeerAbsent("install R")
    cells = variable_genes(data)
    values = cells.values
    whole = {"indices": values.indices, "indptr": values.indptr, "batches": cells.batches}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, numbers in (whole | {"n_genes": values.shape[1]}).items():
            np.asarray(numbers, np.int32).tofile(folder / file)
        values.data.astype(np.float64).tofile(folder / "data")
        script, cores = Path(__file__).with_suffix(".R"), str(numba.config.NUMBA_NUM_THREADS)
        run = subprocess.run(["Rscript", script, package, folder, cores], capture_output=True)
        if run.returncode == R_PACKAGE_ABSENT:
            raise PeerAbsent(f"install the R package {package}")
        if run.returncode:
            raise RuntimeError(run.stderr.decode())
        seconds, width, version = (folder / "summary").read_text().split()
        result = np.fromfile(folder / "result", np.float32).reshape(-1, int(width))
    return float(seconds), (version, result)


def neighbour_overlap(data: Path, found: Integration, peer: tuple[str, np.ndarray]) -> str:
    version, expected = peer
    points = [found.embedding, expected]
    if found.embedding is None:
        points = [pca(found.features).scores, pca(expected).scores]
    first, second = (self_neighbours(each, 16)[0][:, 1:] for each in points)
    share = (first[:, :, None] == second[:, None, :]).any(axis=2).mean()
    return f"neighbour overlap {share:.3f} with version {version}"


def edge_jaccard(data: Path, found: Integration, peer: tuple[str, np.ndarray]) -> str:
    version, edges = peer
    graph = found.graph > 0
    expected = sparse.csr_matrix((np.ones(len(edges), bool), edges.T.astype(int)), graph.shape)
    expected += expected.T
    share = graph.multiply(expected).nnz / (graph + expected).nnz
    return f"edge Jaccard {share:.3f} with version {version}"


def scanorama_peer(output: str, data: Path) -> tuple[float, Integration]:
    try:
        import scanorama
    except ImportError as error:
        raise PeerAbsent("pip install scanorama, which needs a C++ compiler") from error
    cells = variable_genes(data)
    batches = groups(cells.batches)
    genes = [f"{gene:05}" for gene in range(cells.values.shape[1])]
    function = scanorama.integrate if output == "embedding" else scanorama.correct
    parts = [cells.values[rows] for rows in batches]
    seconds, (parts, _) = timed(function, parts, [genes] * len(parts), verbose=0)
    result = np.concatenate(parts) if output == "embedding" else sparse.vstack(parts).toarray()
    return seconds, Integration(**{output: result[np.argsort(np.concatenate(batches))]})


def metric_gaps(output: str, data: Path, found: Integration, expected: Integration) -> str:
    cells = load_cells(data)
    first, second = (
        atlasmith.score(cells, each, "batch", "label", output) for each in (found, expected)
    )
    gaps = (first - second)[[name for name in METRICS if METRICS[name].hlca]].dropna()
    wide = ", ".join(f"{name} {gap:+.3f}" for name, gap in gaps.items() if abs(gap) > 0.02)
    return f"{(gaps.abs() <= 0.02).sum()} of {len(gaps)} metrics within 0.02; {wide}".strip("; ")


CASES = [
    Case("Pre-clustering PCA", "scanpy", 5, our_pca, scanpy_pca, variance_captured),
    *(
        Case(
            METHODS[name].title, package, target, partial(ours, name), partial(r_peer, package), by
        )
        for name, package, target, by in [
            ("rpca", "Seurat", 10, neighbour_overlap),
            ("fastmnn", "batchelor", 3, neighbour_overlap),
            ("conos", "conos", 10, edge_jaccard),
        ]
    ),
    *(
        Case(
            f"Scanorama {output}",
            "scanorama",
            5,
            partial(ours, "scanorama", embedding_only=output == "embedding"),
            partial(scanorama_peer, output),
            partial(metric_gaps, output),
        )
        for output in ("embedding", "features")
    ),
]
