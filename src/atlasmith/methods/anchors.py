"""Seurat 3's anchors (Stuart et al. 2019): their scores, and the merges that they guide."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage

from atlasmith.numerics.matrices import Matrix, dense, product
from atlasmith.numerics.neighbours import mutual_pairs, nearest, neighbour_matrix
from atlasmith.numerics.pca import FITTED_CELLS, decompose
from atlasmith.numerics.scaling import SEURAT_CAP, scale, standardiser
from atlasmith.numerics.threads import spans, thread_map

DIMENSIONS = 30
ANCHOR_NEIGHBOURS = 5
SCORE_NEIGHBOURS = 30
WEIGHTED_ANCHORS = 100


@dataclass(frozen=True)
class Neighbourhoods:
    """For each cell of one batch of a pair, its nearest cells in that batch and in the other."""

    own: np.ndarray
    across: np.ndarray


@dataclass(frozen=True)
class Anchors:
    pairs: np.ndarray
    """One row an anchor: a cell of each batch."""
    scores: np.ndarray


def candidate_pairs(left: Neighbourhoods, right: Neighbourhoods) -> np.ndarray:
    k = ANCHOR_NEIGHBOURS
    return np.column_stack(mutual_pairs(left.across[:, :k], right.across[:, :k]))


def score_pairs(pairs: np.ndarray, left: Neighbourhoods, right: Neighbourhoods) -> Anchors:
    """Score by shared neighbours, from 0 at the 1st percentile to 1 at the 90th."""
    a, b = pairs.T
    shared = _common(left.own[a], right.across[b]) + _common(left.across[a], right.own[b])
    low, high = np.percentile(shared, [1, 90]) if len(shared) else (0, 0)
    scores = np.clip((shared - low) / (high - low), 0, 1) if high > low else np.ones(len(shared))
    return Anchors(pairs, scores)


def all_anchors(
    batches: list[np.ndarray], find: Callable[[int, int], Anchors]
) -> dict[tuple[int, int], Anchors]:
    """`find` for each pair of batches, with cells renumbered as rows of the whole."""

    def renumbered(pair: tuple[int, int]) -> Anchors:
        found = find(*pair)
        cells = [batches[batch][found.pairs[:, side]] for side, batch in enumerate(pair)]
        return Anchors(np.column_stack(cells), found.scores)

    pairs = list(combinations(range(len(batches)), 2))
    return dict(zip(pairs, thread_map(renumbered, pairs), strict=True))


def merge_batches(
    values: Matrix, batches: list[np.ndarray], anchors: dict[tuple[int, int], Anchors], seed: int
) -> np.ndarray:
    """Correct the smaller side onto the larger at each merge, best-anchored batches first."""
    corrected = dense(values)
    if len(batches) < 2:
        return corrected
    apart = [
        min(len(batches[i]), len(batches[j])) / max(len(found.scores), 0.5)
        for (i, j), found in anchors.items()
    ]
    pairs = np.concatenate([found.pairs for found in anchors.values()])
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    scores = np.tile(np.concatenate([found.scores for found in anchors.values()]), 2)
    sides = list(batches)
    for first, second in linkage(apart, "complete")[:, :2].astype(int):
        reference, query = sorted((sides[first], sides[second]), key=len, reverse=True)
        sides.append(np.concatenate([reference, query]))
        used = np.isin(pairs[:, 0], reference) & np.isin(pairs[:, 1], query)
        if used.any():
            _correct(corrected, sides[-1], np.sort(query), Anchors(pairs[used], scores[used]), seed)
    return corrected


def _correct(
    values: np.ndarray, both: np.ndarray, query: np.ndarray, anchors: Anchors, seed: int
) -> None:
    """Take from each query cell the weighted mean of query less reference over nearby anchors."""
    points = _query_components(values, both, query, seed)
    weights = _anchor_weights(points, np.searchsorted(query, anchors.pairs[:, 1]), anchors.scores)
    signs = np.broadcast_to(np.array([-1, 1], np.float32), anchors.pairs.shape)
    # Folding the anchors into cells first saves a matrix of anchors by genes.
    values[query] -= product(weights @ neighbour_matrix(anchors.pairs, signs, len(values)), values)


def _query_components(
    values: np.ndarray, both: np.ndarray, query: np.ndarray, seed: int
) -> np.ndarray:
    """The query cells on the components of both sides scaled together."""
    sample = values[np.sort(np.random.default_rng(seed).permutation(both)[:FITTED_CELLS])]
    by = standardiser(sample)
    sample = scale(sample, SEURAT_CAP, by)
    fit = decompose(sample, DIMENSIONS, np.zeros(values.shape[1]), seed)
    blocks = (scale(values[query[rows]], SEURAT_CAP, by) for rows in spans(len(query), 2048))
    return np.concatenate([fit.project(block) for block in blocks])


def _anchor_weights(points: np.ndarray, cells: np.ndarray, scores: np.ndarray) -> sparse.csr_matrix:
    """Query cells by anchors: 1 - exp(-score * (1 - d / d_last) / 2), each row summing to 1.

    Seurat ranks anchors, skips the first, and weights every anchor of a cell that holds one of the
    next 100. Ranking the distinct cells and counting their anchors finds the same ones.
    """
    distinct, owner, held = np.unique(cells, return_inverse=True, return_counts=True)
    found, distances = nearest(points, points[distinct], WEIGHTED_ANCHORS + 1)
    ranks = held[found].cumsum(axis=1)
    last = (ranks > min(WEIGHTED_ANCHORS, len(cells) - 1)).argmax(axis=1)
    reach = np.take_along_axis(distances, last[:, None], axis=1)
    ratio = np.divide(distances, reach, out=np.ones_like(distances), where=reach > 0)
    closeness = neighbour_matrix(found, np.maximum(1 - ratio, 0) * (ranks > 1), len(distinct))
    closeness.eliminate_zeros()
    weights = closeness @ neighbour_matrix(owner[:, None], scores[:, None], len(distinct)).T
    weights.data = -np.expm1(-weights.data / 2)
    totals = weights @ np.ones(len(cells))
    return (sparse.diags(1 / np.where(totals > 0, totals, 1)) @ weights).astype(np.float32)


def _common(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many entries each row of one shares with that of the other."""
    return (np.diff(np.sort(np.hstack([first, second])), axis=1) == 0).sum(axis=1)
