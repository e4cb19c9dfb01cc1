"""Scanorama's neighbours: the nearest by Manhattan distance in a few leaves of random trees.

The search is meant to be this rough. It finds about half of the true neighbours, as the package's
annoy index does, and its near misses match batches that exact neighbours would leave apart.
"""

import numba
import numpy as np

from atlasmith.numerics.threads import spans, thread_map

TREES = 10
LEAF_CELLS = 100
SPLIT_CELLS = 200
"""A split is fitted to this many cells, drawn at random."""


def forest_neighbours(query: np.ndarray, reference: np.ndarray, k: int, seed: int) -> np.ndarray:
    """k rows of `reference` for each query, padded with -1."""
    randoms = np.random.default_rng(seed).spawn(TREES)
    trees = thread_map(lambda random: _tree(query, reference, LEAF_CELLS, random), randoms)
    orders, leaves, margins = map(np.stack, zip(*trees, strict=True))
    # A query starts with the tree in which it passed furthest from every split.
    ranked, found = np.argsort(-margins.T, axis=1), np.full((len(query), k), -1, np.int32)

    def search(rows: slice) -> None:
        _search(query, reference, orders, leaves, ranked, rows.start, found[rows])

    thread_map(search, spans(len(query), 1024))
    return found


@numba.njit(cache=True, nogil=True, fastmath=True)
def _tree(
    query: np.ndarray, reference: np.ndarray, leaf_cells: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The reference rows leaf by leaf; each query's stretch of those; and its narrowest margin."""
    order, leaves = np.arange(len(reference)), np.zeros((len(query), 2), np.int64)
    margins = np.full(len(query), np.finfo(np.float32).max)
    nodes = [(0, len(order), np.arange(len(query)))]
    while nodes:
        start, stop, asking = nodes.pop()
        if stop - start <= leaf_cells or not len(asking):
            for cell in asking:
                leaves[cell, 0], leaves[cell, 1] = start, stop
            continue
        rows = order[start:stop].copy()
        normal, offset = _plane(reference, rows, random)
        below = _heights(reference, rows, normal, offset) < 0
        heights = _heights(query, asking, normal, offset)
        middle = start + below.sum()
        if start < middle < stop:
            order[start:middle], order[middle:stop] = rows[below], rows[~below]
        else:  # Cells that lie on top of one another are halved as they come.
            middle = (start + stop) // 2
        margins[asking] = np.minimum(margins[asking], np.abs(heights))
        nodes.append((start, middle, asking[heights < 0]))
        nodes.append((middle, stop, asking[heights >= 0]))
    return order, leaves, margins


@numba.njit(cache=True, nogil=True, fastmath=True)
def _plane(
    points: np.ndarray, rows: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Halfway between two running means. A cell joins the nearer, weighed by what each holds."""
    drawn = rows[(random.random(SPLIT_CELLS) * len(rows)).astype(np.int64)]
    means, held = points[drawn[:2]], np.ones(2, np.float32)
    for row in drawn[2:]:
        cell = points[row]
        side = int(held[1] * _manhattan(means[1], cell) < held[0] * _manhattan(means[0], cell))
        held[side] += 1
        for axis in range(len(cell)):
            means[side, axis] += (cell[axis] - means[side, axis]) / held[side]
    normal = means[0] - means[1]
    normal /= max(np.sqrt((normal * normal).sum()), 1e-30)
    return normal, (normal * (means[0] + means[1])).sum() / 2


@numba.njit(cache=True, nogil=True, fastmath=True)
def _heights(points: np.ndarray, rows: np.ndarray, normal: np.ndarray, offset: float) -> np.ndarray:
    heights = np.empty(len(rows), np.float32)
    for place, row in enumerate(rows):
        total = np.float32(0)
        for axis in range(len(normal)):
            total += points[row, axis] * normal[axis]
        heights[place] = total - offset
    return heights


@numba.njit(cache=True, nogil=True, fastmath=True)
def _manhattan(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for axis in range(len(first)):
        total += abs(first[axis] - second[axis])
    return total


@numba.njit(cache=True, nogil=True)
def _search(
    query: np.ndarray,
    reference: np.ndarray,
    orders: np.ndarray,
    leaves: np.ndarray,
    ranked: np.ndarray,
    first: int,
    found: np.ndarray,
) -> None:
    """Open leaves until they have held k cells for each tree, and keep the k nearest of those."""
    k, seen_by = found.shape[1], np.full(len(reference), -1, np.int32)
    rows, distances = np.empty(len(reference), np.int64), np.empty(len(reference), np.float32)
    for cell in range(first, first + len(found)):
        opened = n = 0
        for tree in ranked[cell]:
            for row in orders[tree, leaves[tree, cell, 0] : leaves[tree, cell, 1]]:
                opened += 1
                if seen_by[row] != cell:
                    rows[n], distances[n] = row, _manhattan(query[cell], reference[row])
                    seen_by[row], n = cell, n + 1
            if opened >= k * len(orders):
                break
        for place, best in enumerate(np.argsort(distances[:n])[:k]):
            found[cell - first, place] = rows[best]
