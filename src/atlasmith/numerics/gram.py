"""Gram matrices of weighted, centred cells, built without making the whole matrix dense."""

import numba
import numpy as np

from atlasmith.numerics.matrices import Matrix, dense, row_blocks
from atlasmith.numerics.threads import spans, thread_map

SPARSE_SHARE = 0.2
"""Below this share of non-zeros, visiting their pairs beats BLAS."""


def gene_gram(matrix: Matrix, centre: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """YᵀY, where Y is `weights[:, None] * (matrix - centre)` and `matrix` is from `as_matrix`."""
    n_cells, n_genes = matrix.shape
    gram = np.zeros((n_genes, n_genes))
    if isinstance(matrix, np.ndarray) or matrix.nnz > SPARSE_SHARE * n_cells * n_genes:
        for rows in row_blocks(matrix):
            block = _centred(matrix[rows], centre, weights[rows])
            gram += block.T @ block
        return gram
    squares, centre = weights.astype(np.float64) ** 2, centre.astype(np.float64)
    thread_map(
        lambda genes: _upper_band(
            matrix.data, matrix.indices, matrix.indptr, squares, genes.start, gram[genes]
        ),
        spans(n_genes, 24),
    )
    gram += np.triu(gram, 1).T
    cross = np.outer(matrix.T @ squares - squares.sum() * centre / 2, centre)
    return gram - cross - cross.T


def cell_gram(matrix: Matrix, centre: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """YYᵀ for the same Y."""
    gram = np.zeros((matrix.shape[0],) * 2)
    for genes in row_blocks(matrix.T):
        block = _centred(matrix[:, genes], centre[genes], weights)
        gram += block @ block.T
    return gram


def _centred(block: Matrix, centre: np.ndarray, weights: np.ndarray) -> np.ndarray:
    values = dense(block)
    values -= centre
    values *= weights[:, None]
    return values


@numba.njit(cache=True, nogil=True, fastmath=True)
def _upper_band(
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    weights: np.ndarray,
    first_gene: int,
    band: np.ndarray,
) -> None:
    """A few rows of the upper triangle of XᵀWX at a time, so that they stay in the cache."""
    for cell in range(len(weights)):
        genes = indices[indptr[cell] : indptr[cell + 1]]
        values = data[indptr[cell] : indptr[cell + 1]]
        entry = np.searchsorted(genes, first_gene)
        while entry < len(genes) and genes[entry] < first_gene + len(band):
            row, value = band[genes[entry] - first_gene], weights[cell] * values[entry]
            for other in range(np.uint64(entry), np.uint64(len(genes))):
                row[np.uint32(genes[other])] += value * values[other]
            entry += 1
