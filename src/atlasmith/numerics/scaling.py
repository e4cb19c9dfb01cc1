"""Z-scores of genes."""

import numpy as np
from scipy import sparse

from atlasmith.numerics.matrices import Matrix, above_floor, dense, groups, moments, with_data

SEURAT_CAP = 10.0
"""Seurat bounds z-scores from above only."""


def standardiser(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's mean and standard deviation; the latter is infinite for a constant gene."""
    mean, variance = moments(values)
    spread = np.sqrt(np.where(variance > 0, variance, np.inf))
    return mean.astype(np.float32), spread.astype(np.float32)


def scale(
    values: Matrix, cap: float | None = None, by: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """Each gene's z-score, at most `cap`, and 0 if it is constant. `by` is a `standardiser`."""
    mean, spread = by or standardiser(values)
    scaled = dense(values)
    scaled -= mean
    scaled /= spread
    return scaled if cap is None else np.minimum(scaled, cap, out=scaled)


def sparse_scale(values: Matrix, cap: float = np.inf) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A sparse matrix and a centre whose difference is `scale(values, cap)`."""
    excess, _ = above_floor(values)
    mean, spread = standardiser(excess)
    centre, genes = mean / spread, excess.indices
    return with_data(excess, np.minimum(excess.data / spread[genes], cap + centre[genes])), centre


def scale_by_batch(values: Matrix, batches: np.ndarray) -> np.ndarray:
    """Each gene's z-score within each batch, unclipped."""
    scaled = np.empty(values.shape, np.float32)
    for rows in groups(np.asarray(batches)):
        scaled[rows] = scale(values[rows])
    return scaled
