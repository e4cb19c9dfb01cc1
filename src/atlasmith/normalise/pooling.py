"""Pooling and deconvolution within one cluster (Lun, Bach and Marioni 2016)."""

import numba
import numpy as np
from scipy import sparse

POOL_SIZES = np.arange(21, 102, 5)
_LOW_WEIGHT = 1e-6
"""The squared weight of the equations that tie each cell to its library size."""


def deconvolve(counts: sparse.csr_matrix, totals: np.ndarray, average: np.ndarray) -> np.ndarray:
    """Size factors against the cluster's `average` profile; they may be negative.

    `counts` and `average` hold only the genes to pool over; `totals` are over all genes.
    """
    n = len(totals)
    by_size = np.argsort(totals, kind="stable")
    ring = np.concatenate([by_size[0::2], by_size[1::2][::-1]])
    cells = counts[ring]
    ratios = cells.data / np.repeat(totals[ring], np.diff(cells.indptr)) / average[cells.indices]
    sizes = POOL_SIZES[n >= POOL_SIZES]
    medians = _pool_medians(
        cells.indptr.astype(np.int64), cells.indices.astype(np.uint32), ratios, len(average), sizes
    )
    # A pool sums a window of the ring, so the normal equations are circulant: diagonal by FFT.
    windows = np.fft.rfft(np.arange(n) < sizes[:, None], axis=1)
    right = (windows * np.fft.rfft(medians, axis=1)).sum(axis=0)
    right[0] += n * _LOW_WEIGHT / average.sum()
    theta = np.empty(n)
    theta[ring] = np.fft.irfft(right / ((np.abs(windows) ** 2).sum(axis=0) + _LOW_WEIGHT), n)
    return theta * totals


@numba.njit(cache=True, parallel=True)
def _pool_medians(
    indptr: np.ndarray, genes: np.ndarray, ratios: np.ndarray, n_genes: int, sizes: np.ndarray
) -> np.ndarray:
    """For each pool size and ring start, the median over genes of the pool's summed ratios."""
    medians = np.empty((len(sizes), len(indptr) - 1))
    for which in numba.prange(len(sizes)):
        _slide(indptr, genes, ratios, n_genes, sizes[which], medians[which])
    return medians


@numba.njit(cache=True)
def _slide(
    indptr: np.ndarray,
    genes: np.ndarray,
    ratios: np.ndarray,
    n_genes: int,
    size: int,
    medians: np.ndarray,
) -> None:
    n = len(medians)
    pool, scratch = np.zeros(n_genes), np.empty(n_genes + 1)
    median = 0.0
    for step in range(n + size - 1):
        entering, start = step % n, step - size + 1
        for entry in range(np.uint64(indptr[entering]), np.uint64(indptr[entering + 1])):
            pool[genes[entry]] += ratios[entry]
        if start >= 0:
            median = medians[start] = _median_near(pool, median, 0.4 * median / size, scratch)
            for entry in range(np.uint64(indptr[start]), np.uint64(indptr[start + 1])):
                pool[genes[entry]] -= ratios[entry]


@numba.njit(cache=True)
def _median_near(values: np.ndarray, guess: float, reach: float, scratch: np.ndarray) -> float:
    """The exact median, found by ranking only the values near a guess at it."""
    lower, upper = (len(values) - 1) // 2, len(values) // 2
    for width in (reach, 4 * reach, np.inf):
        low, high = guess - width, guess + width
        below, inside = np.uint64(0), np.uint64(0)
        for value in values:
            scratch[inside] = value
            inside += np.uint64((value >= low) & (value <= high))
            below += np.uint64(value < low)
        if below <= lower and upper < below + inside:
            break
    near, rank = scratch[: np.int64(inside)], lower - np.int64(below)
    _partition(near, rank)
    return near[rank] if lower == upper else (near[rank] + near[rank + 1 :].min()) / 2


@numba.njit(cache=True)
def _partition(values: np.ndarray, rank: int) -> None:
    """Hoare's selection, in place: nothing before `rank` is larger and nothing after is smaller."""
    left, right = 0, len(values) - 1
    while left < right:
        pivot, i, j = values[rank], left, right
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < rank:
            left = i
        if rank < i:
            right = j
