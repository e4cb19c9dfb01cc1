"""Scanorama's components: randomised subspace iteration (Halko, Martinsson and Tropp 2011).

They are meant to be as rough as the package's. Exact ones keep other directions of the noise,
which shifts the metrics of the result. The random start is the package's too, so that a seed
means the same in both.
"""

import numpy as np
from scipy import linalg

from atlasmith.numerics.matrices import Matrix, moments, product, transposed_product
from atlasmith.numerics.pca import PCA, signs

PASSES = 3
SPARE_COMPONENTS = 2


def rough_pca(values: Matrix, n_components: int, seed: int, batches: list[np.ndarray]) -> PCA:
    """It starts from random weights on genes or, if those are fewer, on cells, batch by batch."""
    (n_cells, n_genes), mean = values.shape, moments(values)[0].astype(np.float32)
    k = min(n_components, n_cells - 1, n_genes)
    width, random = min(k + SPARE_COMPONENTS, n_cells, n_genes), np.random.RandomState(seed)

    def to_cells(axes: np.ndarray, /) -> np.ndarray:
        return product(values, axes) - mean @ axes

    def to_genes(scores: np.ndarray, /) -> np.ndarray:
        return transposed_product(values, scores) - np.outer(mean, scores.sum(axis=0))

    if tall := n_cells >= n_genes:
        there, back, short = to_cells, to_genes, random.uniform(-1, 1, (n_genes, width))
    else:
        place = np.argsort(np.concatenate(batches))
        there, back, short = to_genes, to_cells, random.uniform(-1, 1, (width, n_cells)).T[place]
    for _ in range(PASSES):
        basis = linalg.qr(there(short.astype(np.float32)), mode="economic")[0]
        short, sizes, rotation = linalg.svd(back(basis), full_matrices=False)
    long = basis @ rotation.T
    cells, genes = (long, short) if tall else (short, long)
    turn = signs(genes[:, :k])
    scores = np.ascontiguousarray(cells[:, :k] * (sizes[:k] * turn))
    return PCA(scores, np.ascontiguousarray(genes[:, :k] * turn), moments(scores)[1], mean)
