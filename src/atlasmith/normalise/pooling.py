"""Pooling and deconvolution within one cluster (Lun, Bach and Marioni 2016)."""

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from scipy import sparse

from atlasmith.numerics.threads import spans, thread_map

POOL_SIZES = np.arange(21, 102, 5)
_LOW_WEIGHT = 1e-6
"""The squared weight of the equations that tie each cell to its library size."""

_STARTS = 250
"""The stretch of the ring that a thread takes. It is fixed, so threads do not change rounding."""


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
    entries = cells.indptr.astype(np.int64), cells.indices.astype(np.uint32), ratios

    def pool(starts: slice) -> np.ndarray:
        found = np.empty((len(sizes), starts.stop - starts.start))
        _pool_medians(*entries, len(average), sizes, starts.start, found)
        return found

    medians = np.hstack(thread_map(pool, spans(n, _STARTS)))
    # A pool sums a window of the ring, so the normal equations are circulant: diagonal by FFT.
    windows = np.fft.rfft(np.arange(n) < sizes[:, None], axis=1)
    right = (windows * np.fft.rfft(medians, axis=1)).sum(axis=0)
    right[0] += n * _LOW_WEIGHT / average.sum()
    theta = np.empty(n)
    theta[ring] = np.fft.irfft(right / ((np.abs(windows) ** 2).sum(axis=0) + _LOW_WEIGHT), n)
    return theta * totals


@numba.njit(cache=True, nogil=True)
def _pool_medians(
    indptr: np.ndarray,
    genes: np.ndarray,
    ratios: np.ndarray,
    n_genes: int,
    sizes: np.ndarray,
    first: int,
    medians: np.ndarray,
) -> None:
    """For each pool size and start from `first`, the median over genes of its summed ratios.

    A pool is the difference of two running sums, so a cell is added once for all its pools.
    """
    sums, last = np.zeros((POOL_SIZES[-1] + 1, n_genes)), np.zeros(len(sizes))
    near, marks = np.empty(n_genes), np.zeros(n_genes + -n_genes % 8, np.uint8)
    for end in range(1, medians.shape[1] + POOL_SIZES[-1]):
        cell, total = (first + end - 1) % (len(indptr) - 1), sums[end % len(sums)]
        previous = sums[(end - 1) % len(sums)]
        for gene in range(n_genes):
            total[gene] = previous[gene]
        for entry in range(np.uint64(indptr[cell]), np.uint64(indptr[cell + 1])):
            total[genes[entry]] += ratios[entry]
        for which, size in enumerate(sizes):
            if 0 <= end - size < medians.shape[1]:
                before, guess = sums[(end - size) % len(sums)], last[which]
                last[which] = _median_near(total, before, guess, 0.2 * guess / size, near, marks)
                medians[which, end - size] = last[which]


@numba.njit(cache=True)
def _median_near(
    total: np.ndarray,
    before: np.ndarray,
    guess: float,
    reach: float,
    near: np.ndarray,
    marks: np.ndarray,
) -> float:
    """The exact median of `total - before`, found by ranking only the values near a guess at it."""
    lower, upper, words = (len(total) - 1) // 2, len(total) // 2, marks.view(np.uint64)
    for width in (reach, 4 * reach, 16 * reach, np.inf):
        low, high, below, inside = guess - width, guess + width, 0, 0
        for gene in range(len(total)):
            value = total[gene] - before[gene]
            below += value < low
            marks[gene] = (value >= low) & (value <= high)
        # Few genes are marked, so eight marks are read at a time.
        for place, word in enumerate(words):
            while word:
                gene = 8 * place + int(trailing_zeros(word)) // 8
                near[inside], inside = total[gene] - before[gene], inside + 1
                word &= word - np.uint64(1)
        if below <= lower and upper < below + inside:
            break
    rank = lower - below
    _partition(near[:inside], rank)
    return near[rank] if lower == upper else (near[rank] + near[rank + 1 : inside].min()) / 2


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
