"""Scanorama's components: exact for few cells, and otherwise as rough as the package's."""

import numpy as np
from scipy import linalg

from atlasmith.numerics.matrices import Matrix, moments, product, transposed_product
from atlasmith.numerics.pca import EXACT_CELLS, PCA, pca, signs

COMPONENTS = 100
SPARE_COMPONENTS = 2
PASSES = 3


def components(values: Matrix, seed: int) -> PCA:
    """In small batches a few cells decide the order of merges, which rough components upset."""
    if values.shape[0] <= EXACT_CELLS:
        return pca(values, COMPONENTS, seed)
    return rough_pca(values, COMPONENTS, seed)


def rough_pca(values: Matrix, k: int, seed: int) -> PCA:
    """Randomised subspace iteration (Halko, Martinsson and Tropp 2011).

    The random start is the package's, so that a seed means the same in both.
    """
    mean = moments(values)[0].astype(np.float32)
    width = min(k + SPARE_COMPONENTS, *values.shape)
    axes = np.random.RandomState(seed).uniform(-1, 1, (len(mean), width)).astype(np.float32)
    for _ in range(PASSES):
        basis = linalg.qr(product(values, axes) - mean @ axes, mode="economic")[0]
        projected = transposed_product(values, basis) - np.outer(mean, basis.sum(axis=0))
        axes, sizes, rotation = linalg.svd(projected, full_matrices=False)
    turn = signs(axes[:, :k])
    scores = basis @ (rotation[:k].T * sizes[:k] * turn)
    return PCA(scores, np.ascontiguousarray(axes[:, :k] * turn), moments(scores)[1], mean)
