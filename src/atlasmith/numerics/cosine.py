"""Exact cosine neighbours on thousands of genes, at the cost of the non-zeros alone."""

import numpy as np
from scipy import sparse

from atlasmith.numerics.matrices import product
from atlasmith.numerics.neighbours import mutual_pairs
from atlasmith.numerics.search import Heaps
from atlasmith.numerics.threads import spans

TILE = 32
"""Cells made dense at a time: few enough to stay in the cache."""

type Cells = tuple[sparse.csr_matrix, np.ndarray]
"""A sparse matrix and a row to add to each of its rows, as `above_floor` gives."""


def mutual_cosine_neighbours(
    left: Cells, right: Cells, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of rows that are each among the other's k most similar, and their cosines."""
    (matrix, floor), n_left, n_right = left, left[0].shape[0], right[0].shape[0]
    left_scale, right_scale = _inverse_lengths(*left), _inverse_lengths(*right)
    forward, backward = Heaps(n_left, min(k, n_right)), Heaps(n_right, min(k, n_left))
    left_ids, right_ids = np.arange(n_left), np.arange(n_right)
    for rows in spans(n_right, TILE):
        tile = ((right[0][rows].toarray() + right[1]) * -right_scale[rows, None]).T
        keys = product(matrix, tile)
        keys += floor @ tile
        keys *= left_scale[:, None]
        forward.push(keys, left_ids, right_ids[rows])
        backward.push(keys.T, right_ids[rows], left_ids)
    first, second = mutual_pairs(forward.found, backward.found)
    return first, second, -forward.keys[first][forward.found[first] == second[:, None]]


def _inverse_lengths(matrix: sparse.csr_matrix, floor: np.ndarray) -> np.ndarray:
    exact, shift = matrix.astype(np.float64), floor.astype(np.float64)
    squares = exact.power(2) @ np.ones(len(shift)) + 2 * (exact @ shift) + shift @ shift
    return (np.where(squares > 0, squares, np.inf) ** -0.5).astype(np.float32)
