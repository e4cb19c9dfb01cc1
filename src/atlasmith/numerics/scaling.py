"""Z-scores of genes."""

import numpy as np

from atlasmith.numerics.matrices import Matrix, dense, groups, moments


def scale(values: Matrix, cap: float | None = None) -> np.ndarray:
    """Each gene's z-score, 0 if it is constant. As in Seurat, `cap` bounds it from above only."""
    mean, variance = moments(values)
    scaled = dense(values)
    scaled -= mean.astype(np.float32)
    scaled /= np.sqrt(np.where(variance > 0, variance, np.inf)).astype(np.float32)
    return scaled if cap is None else np.minimum(scaled, cap, out=scaled)


def scale_by_batch(values: Matrix, batches: np.ndarray) -> np.ndarray:
    """Each gene's z-score within each batch, unclipped."""
    scaled = np.empty(values.shape, np.float32)
    for rows in groups(np.asarray(batches)):
        scaled[rows] = scale(values[rows])
    return scaled
