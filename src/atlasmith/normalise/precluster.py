"""Coarse clusters of like cells, within which SCRAN pools."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from atlasmith.normalise.cells import log_values
from atlasmith.normalise.pooling import POOL_SIZES
from atlasmith.numerics.leiden import leiden
from atlasmith.numerics.neighbours import neighbour_graph
from atlasmith.numerics.pca import streamed_pca
from atlasmith.store import CountFile


def precluster(counts: CountFile, seed: int, louvain: bool = False) -> np.ndarray:
    """Leiden at 0.5 on 50 PCs of all genes, at 10,000 counts a cell and on a log scale."""
    n_cells = counts.shape[0]
    if n_cells < 2 * POOL_SIZES[-1]:
        return np.zeros(n_cells, int)

    def blocks(rows: np.ndarray | None) -> Iterator[sparse.csr_matrix]:
        for _, block in counts.blocks(rows):
            yield log_values(block, np.asarray(block.sum(axis=1)).ravel() / 1e4)

    scores = streamed_pca(blocks, n_cells, 50, seed).scores
    return absorb_small(leiden(neighbour_graph(scores, 15), 0.5, seed, louvain), scores)


def absorb_small(clusters: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Merge the smallest cluster with the one whose centre is nearest, until all hold every pool.

    With fewer pool sizes the equations are ill-conditioned, and good cells get absurd factors.
    """
    sizes = np.bincount(clusters).astype(float)
    sums = np.column_stack([np.bincount(clusters, column) for column in points.T])
    target, alive = np.arange(len(sizes)), list(range(len(sizes)))
    while len(alive) > 1 and sizes[alive].min() < POOL_SIZES[-1]:
        small = alive.pop(int(sizes[alive].argmin()))
        gaps = sums[alive] / sizes[alive, None] - sums[small] / sizes[small]
        into = alive[int(np.linalg.norm(gaps, axis=1).argmin())]
        sums[into] += sums[small]
        sizes[into] += sizes[small]
        target[target == small] = into
    return np.unique(target[clusters], return_inverse=True)[1]
