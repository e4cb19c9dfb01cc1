"""Nearest neighbours, mutual neighbours and scanpy's neighbour graph."""

import numba
import numpy as np
from scipy import sparse

from atlasmith.numerics.matrices import all_finite
from atlasmith.numerics.search import search
from atlasmith.numerics.threads import spans, thread_map


def nearest(query: np.ndarray, reference: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's k nearest rows of `reference` (or all of them) and their Euclidean distances.

    Nearest first. Exact up to `search.EXACT_CELLS` reference cells, approximate beyond.
    """
    query = np.ascontiguousarray(query, dtype=np.float32)
    reference = np.ascontiguousarray(reference, dtype=np.float32)
    if not (all_finite(query) and all_finite(reference)):
        raise ValueError("Neighbours need finite coordinates.")
    found = search(query, reference, min(k, len(reference)))
    distances = np.empty(found.shape, np.float32)

    def settle(rows: slice) -> None:
        _measure(query[rows], reference, found[rows], distances[rows])
        # A distance's bits sort as it does, so one sort of integers orders by it, then by row.
        packed = np.sort(distances[rows].view(np.int32).astype(np.int64) << 32 | found[rows])
        found[rows], distances[rows] = (
            packed & 0xFFFFFFFF,
            (packed >> 32).astype(np.int32).view(np.float32),
        )

    thread_map(settle, spans(len(query), 4096))
    return found, distances


def self_neighbours(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """`nearest` among the points themselves. Each comes first, even if others lie on top of it."""
    found, distances = nearest(points, points, k)
    for cell in np.flatnonzero(found[:, 0] != np.arange(len(found))):
        others = np.flatnonzero(found[cell] != cell)[: found.shape[1] - 1]
        found[cell] = [cell, *found[cell, others]]
        distances[cell] = [0, *distances[cell, others]]
    return found, distances


def mutual_pairs(forward: np.ndarray, backward: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (i, j) with j in `forward[i]` and i in `backward[j]`, in the order of `forward`.

    Lists may be padded with -1.
    """
    left, rank = np.nonzero(_returned(forward, backward))
    return left, forward[left, rank].astype(np.int64)


def mutual_neighbours(left: np.ndarray, right: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of rows that are each among the other's k nearest."""
    return mutual_pairs(nearest(left, right, k)[0], nearest(right, left, k)[0])


def neighbour_matrix(found: np.ndarray, weights: np.ndarray, n_columns: int) -> sparse.csr_matrix:
    """Row i holds `weights[i]` at the columns `found[i]`."""
    starts = np.arange(len(found) + 1) * found.shape[1]
    return sparse.csr_matrix((weights.flatten(), found.flatten(), starts), (len(found), n_columns))


def neighbour_graph(points: np.ndarray, k: int = 15) -> sparse.csr_matrix:
    """scanpy's connectivities; k counts the cell itself."""
    return connectivities(*self_neighbours(points, k))


def connectivities(found: np.ndarray, distances: np.ndarray) -> sparse.csr_matrix:
    """UMAP's fuzzy union (McInnes et al. 2018) of neighbour lists that start with the cell."""
    weights = np.empty(distances.shape, np.float32)
    thread_map(lambda rows: _memberships(distances[rows], weights[rows]), spans(len(found), 4096))
    weights[found == np.arange(len(found))[:, None]] = 0
    directed = neighbour_matrix(found, weights, len(found))
    directed.sort_indices()
    reverse = directed.T.tocsr()
    return directed + reverse - directed.multiply(reverse)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _measure(query: np.ndarray, reference: np.ndarray, found: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(query)):
        for j in range(found.shape[1]):
            other, total = reference[found[i, j]], np.float32(0)
            for axis in range(query.shape[1]):
                total += (query[i, axis] - other[axis]) ** 2
            out[i, j] = np.sqrt(total)


@numba.njit(cache=True, nogil=True)
def _returned(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    mutual = np.zeros(forward.shape, np.bool_)
    for i in range(len(forward)):
        for rank in range(forward.shape[1]):
            if forward[i, rank] >= 0:
                for other in backward[forward[i, rank]]:
                    mutual[i, rank] |= other == i
    return mutual


@numba.njit(cache=True, nogil=True)
def _memberships(distances: np.ndarray, out: np.ndarray) -> None:
    """exp(-(d - rho) / sigma): rho is the first positive distance, and the sum is log2(k)."""
    k = distances.shape[1]
    for i in range(len(distances)):
        row, rho, mean = distances[i], 0.0, 0.0
        for distance in row:
            mean += distance / k
            if rho == 0:
                rho = distance
        low, high, sigma = 0.0, np.inf, 1.0
        for _ in range(64):
            excess = -np.log2(k)
            for j in range(1, k):
                excess += np.exp(-max(row[j] - rho, 0.0) / sigma)
            if abs(excess) < 1e-5:
                break
            low, high = (low, sigma) if excess > 0 else (sigma, high)
            sigma = 2 * sigma if high == np.inf else (low + high) / 2
        sigma = max(sigma, 1e-3 * mean)
        for j in range(k):
            out[i, j] = np.exp(-max(row[j] - rho, 0.0) / sigma)
