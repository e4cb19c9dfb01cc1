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
    """k rows of `reference` for each query, nearest first and padded with -1."""
    orders = np.tile(np.arange(len(reference)), (TREES, 1))
    leaves = np.empty((TREES, len(query), 2), np.int64)
    margins = np.full((TREES, len(query)), np.finfo(np.float32).max, np.float32)
    randoms = np.random.default_rng(seed).spawn(TREES)

    def grow(tree: int) -> None:
        results = orders[tree], leaves[tree], margins[tree]
        _tree(query, reference, LEAF_CELLS, randoms[tree], np.arange(len(query)), *results)

    thread_map(grow, range(TREES))
    # A query starts with the tree in which it passed furthest from every split.
    ranked, found = np.argsort(-margins.T, axis=1), np.full((len(query), k), -1, np.int32)

    def search(rows: slice) -> None:
        _search(query, reference, orders, leaves, ranked, rows.start, found[rows])

    thread_map(search, spans(len(query), 1024))
    return found


# The kernels are plain loops because numba takes seconds to compile array expressions.
@numba.njit(cache=True, nogil=True)
def _tree(
    query: np.ndarray,
    reference: np.ndarray,
    leaf_cells: int,
    random: np.random.Generator,
    asking: np.ndarray,
    order: np.ndarray,
    leaves: np.ndarray,
    margins: np.ndarray,
) -> None:
    """Sort `order` leaf by leaf, and find each query's stretch of it and its narrowest margin."""
    nodes, unused = [(0, len(order), 0, len(asking))], np.zeros(len(order), np.float32)
    while nodes:
        start, stop, first, last = nodes.pop()
        if stop - start <= leaf_cells or first == last:
            for cell in asking[first:last]:
                leaves[cell, 0], leaves[cell, 1] = start, stop
            continue
        normal, offset = _plane(reference, order[start:stop], random)
        middle = start + _divide(reference, order[start:stop], normal, offset, unused)
        if middle in (start, stop):  # Cells that lie on top of one another are halved as they come.
            middle = (start + stop) // 2
        cut = first + _divide(query, asking[first:last], normal, offset, margins)
        nodes.append((start, middle, first, cut))
        nodes.append((middle, stop, cut, last))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _plane(
    points: np.ndarray, rows: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Halfway between two running means. A cell joins the nearer, weighed by what each holds."""
    means, held = np.zeros((2, points.shape[1]), np.float32), np.zeros(2, np.float32)
    for draw in range(SPLIT_CELLS):
        cell, side = points[rows[int(random.random() * len(rows))]], draw
        if draw > 1:
            side = int(held[1] * _manhattan(means[1], cell) < held[0] * _manhattan(means[0], cell))
        held[side] += 1
        for axis in range(len(cell)):
            means[side, axis] += (cell[axis] - means[side, axis]) / held[side]
    normal, squares, offset = np.zeros(points.shape[1], np.float32), 0.0, 0.0
    for axis in range(len(normal)):
        squares += (means[0, axis] - means[1, axis]) ** 2
    for axis in range(len(normal)):
        normal[axis] = (means[0, axis] - means[1, axis]) / max(squares**0.5, 1e-30)
        offset += normal[axis] * (means[0, axis] + means[1, axis]) / 2
    return normal, offset


@numba.njit(cache=True, nogil=True, fastmath=True)
def _divide(
    points: np.ndarray, rows: np.ndarray, normal: np.ndarray, offset: float, margins: np.ndarray
) -> int:
    """Put the rows below the plane first, and count them. `margins` fall to their distances."""
    above, n_below = np.zeros(len(rows), np.int64), 0
    for place in range(len(rows)):
        row, total = rows[place], np.float32(0)
        for axis in range(len(normal)):
            total += points[row, axis] * normal[axis]
        margins[row] = min(margins[row], abs(total - offset))
        rows[n_below] = above[place - n_below] = row
        n_below += int(total < offset)
    for place in range(n_below, len(rows)):
        rows[place] = above[place - n_below]
    return n_below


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
    distances = np.zeros(k + 1, np.float32)
    rows = np.zeros(k + 1, np.int64)
    for cell in range(first, first + len(found)):
        opened = n = 0
        for tree in ranked[cell]:
            for row in orders[tree, leaves[tree, cell, 0] : leaves[tree, cell, 1]]:
                opened += 1
                if seen_by[row] != cell:
                    distance, place = _manhattan(query[cell], reference[row]), n
                    while place and distances[place - 1] > distance:
                        rows[place], distances[place] = rows[place - 1], distances[place - 1]
                        place -= 1
                    rows[place], distances[place] = row, distance
                    seen_by[row], n = cell, min(n + 1, k)
            if opened >= k * len(orders):
                break
        for place in range(n):
            found[cell - first, place] = rows[place]
