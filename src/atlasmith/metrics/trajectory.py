"""Whether diffusion pseudotime (Haghverdi et al. 2016) on the graph keeps a known order."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from atlasmith.metrics.evidence import Evidence, NotApplicable

COMPONENTS = 10


def trajectory(evidence: Evidence) -> float:
    """(Spearman's correlation + 1) / 2. It is 0 if the graph cuts the trajectory's start off."""
    assert evidence.cells.pseudotime is not None
    rows = np.flatnonzero(np.isfinite(evidence.cells.pseudotime))
    known, labels = pd.Series(evidence.cells.pseudotime[rows]), evidence.cells.labels[rows]
    if len(rows) <= 2 * COMPONENTS or known.nunique() < 2:
        raise NotApplicable("too few cells have a pseudotime")
    if (labels >= 0).any():
        early = labels == known.groupby(labels).mean().drop(-1, errors="ignore").idxmin()
    else:
        early = (known <= known.quantile(0.1)).to_numpy()
    graph = evidence.graph[rows][:, rows]
    components = connected_components(graph, directed=False)[1]
    main = components == np.bincount(components).argmax()
    if not early[main].any() or main.sum() <= 2 * COMPONENTS:
        return 0
    found = np.zeros(len(rows))
    found[main] = _pseudotime(graph[main][:, main], np.flatnonzero(early[main]), evidence.random)
    return (known.rank().corr(pd.Series(found).rank()) + 1) / 2


def _pseudotime(
    graph: sparse.csr_matrix, early: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    kernel = (graph + graph.T).astype(np.float64)
    for power in (1, 0.5):  # Divide out the density, then normalise symmetrically.
        scale = sparse.diags((kernel @ np.ones(kernel.shape[0])) ** -power)
        kernel = scale @ kernel @ scale
    values, vectors = eigsh(kernel, COMPONENTS, v0=random.normal(size=kernel.shape[0]), tol=1e-8)
    values, vectors = values[::-1], vectors[:, ::-1]
    # The root is the early cell that is most often the extreme one on the first three components.
    offsets = vectors[early, :3] - vectors[:, :3].mean(axis=0)
    root = early[np.bincount((offsets * np.sign(offsets.mean(axis=0))).argmax(axis=0)).argmax()]
    # As in scanpy, a component that is all but stationary has weight 1.
    values = np.where(values < 0.9994, values, 0.5)
    return np.linalg.norm((vectors - vectors[root]) * values / (1 - values), axis=1)
