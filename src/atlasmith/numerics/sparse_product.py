"""A CSR matrix, given as its three arrays, times a dense one: in float32, on one thread."""

import numba
import numpy as np

from atlasmith.numerics.lanes import WIDTH, add_scaled, load, store

type Entries = tuple[np.ndarray, np.ndarray, np.ndarray]
"""indptr, indices and data. A slice of indptr stands for those rows alone."""


def multiply(entries: Entries, right: np.ndarray) -> np.ndarray:
    padded = _widened(right, max(right.shape[1], WIDTH))
    out = np.empty((len(entries[0]) - 1, padded.shape[1]), np.float32)
    _gather(*entries, padded, out)
    return np.ascontiguousarray(out[:, : right.shape[1]])


def multiply_transposed(entries: Entries, right: np.ndarray, n_columns: int) -> np.ndarray:
    padded = _widened(right, right.shape[1] + -right.shape[1] % WIDTH)
    out = _aligned_zeros(n_columns, padded.shape[1])
    _scatter(*entries, padded, out)
    return np.ascontiguousarray(out[:, : right.shape[1]])


def _aligned_zeros(n_rows: int, width: int) -> np.ndarray:
    """Starting on a cache line, since lanes that straddle two take twice as long to store."""
    spare = np.zeros(n_rows * width + 16, np.float32)
    first = -spare.ctypes.data % 64 // 4
    return spare[first : first + n_rows * width].reshape(n_rows, width)


def _widened(matrix: np.ndarray, width: int) -> np.ndarray:
    if width > matrix.shape[1]:
        matrix = np.pad(matrix, ((0, 0), (0, width - matrix.shape[1])))
    return np.ascontiguousarray(matrix, dtype=np.float32)


@numba.njit(cache=True, nogil=True)
def _gather(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, right: np.ndarray, out: np.ndarray
) -> None:
    width, zeros = right.shape[1], np.zeros(WIDTH, np.float32)
    wide = width - width % (4 * WIDTH)
    for row in range(len(out)):
        # Four sums at once need not wait for each other's additions.
        for first in range(0, wide, 4 * WIDTH):
            a = b = c = d = load(zeros, 0)
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                value, at = data[entry], indices[entry] * width + first
                a = add_scaled(a, value, load(right, at))
                b = add_scaled(b, value, load(right, at + WIDTH))
                c = add_scaled(c, value, load(right, at + 2 * WIDTH))
                d = add_scaled(d, value, load(right, at + 3 * WIDTH))
            for place, total in enumerate((a, b, c, d)):
                store(out, row * width + first + place * WIDTH, total)
        for start in range(wide, width, WIDTH):
            # The last lanes overlap those before, so that a wide matrix needs no padded copy.
            first, total = min(start, width - WIDTH), load(zeros, 0)
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                total = add_scaled(total, data[entry], load(right, indices[entry] * width + first))
            store(out, row * width + first, total)


@numba.njit(cache=True, nogil=True)
def _scatter(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, right: np.ndarray, out: np.ndarray
) -> None:
    width = right.shape[1]
    for row in range(len(right)):
        for first in range(0, width, WIDTH):
            values = load(right, row * width + first)
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                at = indices[entry] * width + first
                store(out, at, add_scaled(load(out, at), data[entry], values))
