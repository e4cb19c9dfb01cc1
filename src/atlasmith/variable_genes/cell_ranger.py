"""Batch-aware variable genes by Cell Ranger's normalised dispersion."""

import numba
import numpy as np
from scipy import sparse

from atlasmith.vocabulary import MIN_BATCH_CELLS

_MAD_TO_SD = 1.482602218505602


class GeneMoments:
    """The mean and variance of each gene in each batch, gathered a block of cells at a time."""

    def __init__(self, n_batches: int, n_genes: int) -> None:
        self.cells = np.zeros(n_batches, np.int64)
        self._sums = np.zeros((n_batches, n_genes, 2))

    def add(self, block: sparse.csr_matrix | np.ndarray, batches: np.ndarray) -> None:
        block = sparse.csr_matrix(block)
        self.cells += np.bincount(batches, minlength=len(self.cells))
        _accumulate(block.indptr, block.indices, block.data, batches.astype(np.int64), self._sums)

    @property
    def mean(self) -> np.ndarray:
        return self._sums[..., 0] / np.maximum(self.cells, 1)[:, None]

    @property
    def variance(self) -> np.ndarray:
        squares = self._sums[..., 1] - self._sums[..., 0] * self.mean
        return np.maximum(squares, 0) / np.maximum(self.cells - 1, 1)[:, None]


@numba.njit(cache=True, nogil=True)
def _accumulate(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, batches: np.ndarray, sums: np.ndarray
) -> None:
    for cell in range(len(batches)):
        into = sums[batches[cell]]
        for entry in range(indptr[cell], indptr[cell + 1]):
            value = np.float64(data[entry])
            into[indices[entry], 0] += value
            into[indices[entry], 1] += value * value


def normalised_dispersion(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Robust z-score of variance/mean among genes of like mean; NaN where the mean is zero.

    Tied bin edges merge their bins, and a bin with no spread scores zero.
    """
    result = np.full(len(mean), np.nan)
    expressed = np.flatnonzero(mean != 0)
    if not len(expressed):
        return result
    mean, dispersion = mean[expressed], variance[expressed] / mean[expressed]
    bins = np.searchsorted(np.percentile(mean, np.arange(10, 105, 5)), mean)
    for each in np.unique(bins):
        members = bins == each
        deviation = dispersion[members] - np.median(dispersion[members])
        spread = _MAD_TO_SD * np.median(np.abs(deviation))
        result[expressed[members]] = deviation / spread if spread > 1e-12 else 0
    return result


def voters(cells: np.ndarray) -> np.ndarray:
    """Which batches are large enough to vote; all that have a variance, where none is."""
    large = cells >= MIN_BATCH_CELLS
    return large if large.any() else cells >= min(2, cells.max())


def select_variable(
    moments: GeneMoments, n: int, gene_ids: np.ndarray, listed: np.ndarray | None = None
) -> np.ndarray:
    """The positions of up to `n` genes, best first.

    Each batch votes for its top `n`. Genes rank by their number of votes, then by their summed
    normalised dispersion, then by id. `listed` is the share of each batch's cells whose study
    lists each gene. Given it, a gene must be listed for half of all cells, and a batch that
    mostly lacks a gene cannot vote for it; without it, an unlisted gene counts as not expressed.

    A share of the votes cast would favour the genes that few batches list. A count is still fair
    to the markers of a type that a study lacks, since it would not vote for them if it listed them.
    """
    mean, variance = moments.mean, moments.variance
    listed = np.ones(mean.shape) if listed is None else listed
    eligible = (moments.cells @ listed >= moments.cells.sum() / 2 - 1e-6) & mean.any(axis=0)
    votes, dispersion = np.zeros((2, mean.shape[1]))
    for batch in np.flatnonzero(voters(moments.cells)):
        asked = eligible & (listed[batch] >= 0.5)
        scores = normalised_dispersion(mean[batch], variance[batch])
        scores[~asked] = np.nan
        ranked = np.sort(scores[~np.isnan(scores)])
        if len(ranked):
            votes += scores >= ranked[-min(n, len(ranked))]
            dispersion += np.nan_to_num(scores)
    order = np.lexsort((np.asarray(gene_ids, str), -dispersion, -votes))
    return order[eligible[order]][:n]
