"""Principal components: exact where one side of the matrix is short, else by block Lanczos."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse

from atlasmith.numerics.lanes import WIDTH
from atlasmith.numerics.matrices import (
    Matrix,
    as_matrix,
    dense,
    moments,
    product,
    row_blocks,
    transposed_product,
)
from atlasmith.numerics.threads import serial_blas

EXACT_CELLS = 2_500
"""With no more cells than this, the components are exact."""

EXACT_GENES = 500
"""So they are with no more genes than this."""

FINE, COARSE = 1e-7, 1e-3
"""Tolerances of `lanczos`: for components that a method works in, and for those of all genes."""

FITTED_CELLS = 40_000
"""`streamed_pca` finds its axes on at most this many cells."""

ALL = slice(None)


@dataclass(frozen=True)
class PCA:
    scores: np.ndarray
    """Cells by components."""
    loadings: np.ndarray
    """Genes by components; each column's largest entry is positive."""
    variance: np.ndarray
    mean: np.ndarray

    def project(self, matrix: Matrix) -> np.ndarray:
        return product(as_matrix(matrix), self.loadings) - self.mean @ self.loadings


def pca(matrix: Matrix, n_components: int = 50, seed: int = 0, tolerance: float = FINE) -> PCA:
    """The leading components of cells by genes: no more than genes, or cells less one."""
    matrix = as_matrix(matrix)
    return decompose(matrix, n_components, moments(matrix)[0], seed, tolerance=tolerance)


def streamed_pca(
    blocks: Callable[[np.ndarray | None], Iterator[sparse.csr_matrix]],
    n_cells: int,
    n_components: int = 50,
    seed: int = 0,
) -> PCA:
    """`pca` in bounded memory. `blocks(rows)` yields those ascending rows, or all for None."""
    if n_cells <= FITTED_CELLS:
        return pca(sparse.vstack(list(blocks(None)), format="csr"), n_components, seed, COARSE)
    rows = np.sort(np.random.default_rng(seed).choice(n_cells, FITTED_CELLS, replace=False))
    fit = pca(sparse.vstack(list(blocks(rows)), format="csr"), n_components, seed, COARSE)
    scores = np.concatenate([fit.project(block) for block in blocks(None)])
    return replace(fit, scores=scores, variance=moments(scores)[1])


def decompose(
    matrix: Matrix,
    k: int,
    centre: np.ndarray,
    seed: int = 0,
    weights: np.ndarray | None = None,
    tolerance: float = FINE,
) -> PCA:
    """`pca` about any centre. `weights` scale the rows in finding the axes, not in the scores."""
    matrix, centre = as_matrix(matrix), centre.astype(np.float32)
    k = max(1, min(k, matrix.shape[0] - 1, matrix.shape[1]))
    axes = _axes(matrix, k, centre, seed, weights, tolerance)
    scores = product(matrix, axes) - centre @ axes
    return PCA(scores, axes, moments(scores)[1], centre)


def _axes(
    matrix: Matrix,
    k: int,
    centre: np.ndarray,
    seed: int,
    weights: np.ndarray | None,
    tolerance: float,
) -> np.ndarray:
    """The k leading right singular vectors of `weights * (matrix - centre)`, as columns."""
    n_cells, n_genes = matrix.shape
    weight = (np.ones(n_cells) if weights is None else weights).astype(np.float32)

    def to_genes(scores: np.ndarray) -> np.ndarray:
        scores = weight[:, None] * scores
        return transposed_product(matrix, scores) - np.outer(centre, scores.sum(axis=0))

    def covariance_times(axes: np.ndarray) -> np.ndarray:
        return to_genes(weight[:, None] * (product(matrix, axes) - centre @ axes))

    def centred(rows: slice, genes: slice) -> np.ndarray:
        block = dense(matrix[rows, genes])
        block -= centre[genes]
        block *= weight[rows, None]
        return block

    if n_cells > EXACT_CELLS and n_genes > EXACT_GENES:
        with serial_blas():
            axes = lanczos(covariance_times, n_genes, k, seed, tolerance)
    elif n_genes <= n_cells:
        axes = _singular_vectors((centred(rows, ALL).T for rows in row_blocks(matrix)), n_genes, k)
    else:
        blocks = (centred(ALL, genes) for genes in row_blocks(matrix.T))
        axes = np.linalg.qr(to_genes(_singular_vectors(blocks, n_cells, k)))[0]
    return np.ascontiguousarray(axes * signs(axes), dtype=np.float32)


def signs(axes: np.ndarray) -> np.ndarray:
    """The sign of each column's largest entry."""
    return np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])


def lanczos(
    operator: Callable[[np.ndarray], np.ndarray],
    size: int,
    k: int,
    seed: int,
    tolerance: float,
) -> np.ndarray:
    """The k leading eigenvectors of a positive semi-definite operator (Musco and Musco 2015).

    The block Krylov space grows until a step adds less than `tolerance` to the eigenvalues' sum.
    """
    block = np.random.default_rng(seed).standard_normal((size, WIDTH), dtype=np.float32)
    basis, projected, captured = np.empty((size, 0), np.float32), np.empty((0, 0)), 0.0
    while True:
        block = block[:, : size - basis.shape[1]]
        for _ in range(2):  # Once leaves rounding errors that float32 cannot afford.
            block = linalg.qr(block - basis @ (basis.T @ block), mode="economic")[0]
        basis = np.hstack([basis, block])
        block = operator(block)
        # Only the lower triangle of the operator on the basis is read.
        projected = np.vstack([np.pad(projected, ((0, 0), (0, block.shape[1]))), block.T @ basis])
        before, captured = captured, np.linalg.eigvalsh(projected)[-k:].sum()
        settled = len(projected) > k and captured - before <= tolerance * captured
        if settled or len(projected) == size:
            return basis @ np.linalg.eigh(projected)[1][:, : -k - 1 : -1].astype(np.float32)


def _singular_vectors(blocks: Iterator[np.ndarray], size: int, k: int) -> np.ndarray:
    """The k leading left singular vectors of the blocks side by side, from their Gram matrix."""
    gram = np.zeros((size, size), np.float32)
    for block in blocks:
        gram += block @ block.T
    return linalg.eigh(gram, subset_by_index=(size - k, size - 1), overwrite_a=True)[1][:, ::-1]
