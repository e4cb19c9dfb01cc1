"""Coarse clusters of like cells, within which SCRAN pools."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from atlasmith.normalise.cells import log_values
from atlasmith.normalise.pooling import POOL_SIZES
from atlasmith.numerics.leiden import leiden
from atlasmith.numerics.neighbours import nearest, neighbour_graph
from atlasmith.numerics.pca import streamed_pca
from atlasmith.store import CountFile


def precluster(counts: CountFile, seed: int, louvain: bool = False) -> np.ndarray:
    """Leiden at 0.5 on 50 PCs of all genes, at 10,000 counts a cell and on a log scale."""
    n_cells = counts.shape[0]
    if n_cells < 2 * POOL_SIZES[0]:
        return np.zeros(n_cells, int)

    def blocks(rows: np.ndarray | None) -> Iterator[sparse.csr_matrix]:
        for _, block in counts.blocks(rows):
            yield log_values(block, np.asarray(block.sum(axis=1)).ravel() / 1e4)

    scores = streamed_pca(blocks, n_cells, 50, seed).scores
    return absorb_small(leiden(neighbour_graph(scores, 15), 0.5, seed, louvain), scores)


def absorb_small(clusters: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move each cell of a cluster too small to pool into that of its nearest other cell."""
    small = np.bincount(clusters)[clusters] < POOL_SIZES[0]
    if small.all():
        return np.zeros_like(clusters)
    clusters = clusters.copy()
    if small.any():
        clusters[small] = clusters[~small][nearest(points[small], points[~small], 1)[0][:, 0]]
    return clusters
