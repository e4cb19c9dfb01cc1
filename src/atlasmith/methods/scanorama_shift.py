"""Scanorama's correction: move cells by the Gaussian-weighted mean vector of matched pairs."""

import numpy as np
from scipy import sparse

from atlasmith.numerics.matrices import product
from atlasmith.numerics.pca import PCA
from atlasmith.numerics.threads import spans, thread_map

SIGMA = 15
"""A pair whose first cell is at distance d has the weight exp(-SIGMA d² / 2)."""

BLOCK = 256


def shift(values: np.ndarray, moving: np.ndarray, pairs: np.ndarray) -> None:
    """Move these rows of `values`, in place. Each pair is a moving row and its target."""
    cells, counts, vectors = _mean_vectors(values, pairs)
    sources = SIGMA * values[cells]
    prior = np.log(counts) - SIGMA / 2 * _squares(values[cells])

    def move(span: slice) -> None:
        block = values[moving[span]]
        values[moving[span]] = block + _softmax(block @ sources.T, prior) @ vectors

    thread_map(move, spans(len(moving), BLOCK))


def shift_through_components(
    values: np.ndarray, moving: np.ndarray, pairs: np.ndarray, fit: PCA
) -> None:
    """Nearly `shift`: cells act on each other through `fit`'s components, on themselves in full.

    What the components leave out is mostly each cell's own noise, which a mean over cells cancels.
    """
    cells, counts, remainders = _mean_vectors(values, pairs)
    vectors = remainders @ fit.loadings
    remainders -= vectors @ fit.loadings.T
    common = counts @ remainders / counts.sum()
    remainders -= common
    sources, squares = fit.project(values[cells]), _squares(values[cells] - fit.mean)
    prior = np.log(counts) - SIGMA / 2 * squares
    left_out = squares - _squares(sources)
    sources *= SIGMA
    place = np.full(len(values), -1)
    place[cells] = np.arange(len(cells))

    def move(span: slice) -> None:
        block, own = values[moving[span]], place[moving[span]]
        rows, own = np.flatnonzero(own >= 0), own[own >= 0]
        logits = fit.project(block) @ sources.T
        logits[rows, own] += SIGMA * left_out[own]
        weights = _softmax(logits, prior)
        block += weights @ vectors @ fit.loadings.T
        block += common
        block[rows] += weights[rows, own, None] * remainders[own]
        values[moving[span]] = block

    thread_map(move, spans(len(moving), BLOCK))


def _mean_vectors(
    values: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matched cells, how many pairs each has, and their mean vector: they share one weight."""
    cells, owner, counts = np.unique(pairs[:, 0], return_inverse=True, return_counts=True)
    counts = counts.astype(np.float32)
    targets = sparse.csr_matrix(
        (1 / counts[owner], (owner, pairs[:, 1])), (len(cells), len(values))
    )
    return cells, counts, product(targets, values) - values[cells]


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _softmax(logits: np.ndarray, prior: np.ndarray) -> np.ndarray:
    logits += prior
    logits -= logits.max(axis=1, keepdims=True)
    weights = np.exp(logits, out=logits)
    weights *= 1 / weights.sum(axis=1, keepdims=True)
    return weights
