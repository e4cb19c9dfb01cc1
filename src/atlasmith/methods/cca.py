"""Seurat 3's CCA integration, which the Seq-Well recipe uses to align a study's samples."""

import numpy as np

from atlasmith.methods.anchors import (
    DIMENSIONS,
    SCORE_NEIGHBOURS,
    Anchors,
    Neighbourhoods,
    all_anchors,
    candidate_pairs,
    merge_batches,
    score_pairs,
)
from atlasmith.numerics.matrices import Matrix, as_matrix, dense, groups, moments, unit_rows
from atlasmith.numerics.neighbours import nearest, self_neighbours
from atlasmith.numerics.pca import lanczos
from atlasmith.numerics.scaling import SEURAT_CAP, scale

FILTER_GENES = 200
FILTER_NEIGHBOURS = 200


def cca(values: Matrix, batches: np.ndarray, seed: int = 0) -> np.ndarray:
    """Corrected log values, cells by genes, in the order given."""
    values, rows = as_matrix(values), groups(np.asarray(batches))
    return merge_batches(values, rows, cca_anchors(values, rows, seed), seed)


def cca_anchors(
    values: Matrix, batches: list[np.ndarray], seed: int
) -> dict[tuple[int, int], Anchors]:
    varies = [moments(values[rows])[1] > 0 for rows in batches]

    def find(i: int, j: int) -> Anchors:
        # Seurat leaves out a gene that is constant in either batch.
        both = varies[i] & varies[j]
        if not both.any():
            return Anchors(np.empty((0, 2), int), np.empty(0))
        logs = values[batches[i]][:, both], values[batches[j]][:, both]
        scaled = [scale(batch, SEURAT_CAP) for batch in logs]
        vectors = _canonical_vectors(scaled[0], scaled[1], seed)
        a, b = map(unit_rows, vectors)
        left, right = _looking(a, b), _looking(b, a)
        pairs = candidate_pairs(left, right)
        if min(len(a), len(b)) >= FILTER_NEIGHBOURS:
            # An anchor must also be plausible in the uncorrected values of the leading genes.
            genes = _leading_genes(scaled[0].T @ vectors[0] + scaled[1].T @ vectors[1])
            a, b = (unit_rows(dense(batch[:, genes])) for batch in logs)
            near, _ = nearest(a[pairs[:, 0]], b, FILTER_NEIGHBOURS)
            pairs = pairs[(near == pairs[:, 1:]).any(axis=1)]
        return score_pairs(pairs, left, right)

    return all_anchors(batches, find)


def _looking(home: np.ndarray, away: np.ndarray) -> Neighbourhoods:
    own, _ = self_neighbours(home, SCORE_NEIGHBOURS)
    return Neighbourhoods(own, nearest(home, away, SCORE_NEIGHBOURS)[0])


def _canonical_vectors(a: np.ndarray, b: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The singular vectors of the cells' correlations across batches, never formed in full."""
    a, b = (unit_rows(batch - batch.mean(axis=1, keepdims=True)) for batch in (a, b))
    k = min(DIMENSIONS, *a.shape, len(b))
    left = lanczos(lambda u: a @ (b.T @ (b @ (a.T @ u))), len(a), k, seed, tolerance=1e-6)
    return left, unit_rows((b @ (a.T @ left)).T).T


def _leading_genes(loadings: np.ndarray) -> np.ndarray:
    """Genes from both ends of every dimension, as deep as keeps them under the limit."""
    order = np.argsort(loadings, axis=0)
    chosen = np.unique(order[[0, -1]])
    for n in range(2, min(len(order), FILTER_GENES // 2)):
        wider = np.union1d(order[:n], order[-n:])
        if len(wider) >= FILTER_GENES:
            break
        chosen = wider
    return chosen
