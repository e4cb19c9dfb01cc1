"""Three linear views of the cells that use no label: genes, their components, and those aligned."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from atlasmith.normalise.cells import log_values
from atlasmith.numerics.alignment import FITTED_CELLS, Strength, align
from atlasmith.numerics.matrices import even_sample, moments
from atlasmith.numerics.pca import COARSE, decompose
from atlasmith.numerics.threads import spans
from atlasmith.training.minibatch import TrainingCells

COMPONENTS, ALIGNED_COMPONENTS = 100, 50
WITHOUT_LABELS = Strength(ridge=3, ridge_growth=0.4, trusted=0.6)

_BLOCK = 20_000


class Expression:
    """All three are in one unit, in which the first `n_axes` components average a variance of 1."""

    def __init__(self, cells: TrainingCells, n_axes: int, seed: int) -> None:
        self._counts = cells.counts
        # Zeros for a gene that a study lacks would set each of its types apart in another way.
        listed = cells.listed_share()
        is_used = listed >= np.median(listed)
        self._genes = np.flatnonzero(is_used)
        totals = np.maximum(cells.counts @ is_used.astype(np.float32), 1)
        self._factors = totals / np.median(totals)

        fitted = even_sample(cells.batches, FITTED_CELLS, np.random.default_rng(seed))
        values, batches = self._logs(fitted), cells.batches[fitted]
        spread = np.sqrt(moments(values)[1])
        # Half way to unit variance: weak markers count, but the noise of rare genes does not.
        self._weights = ((spread + np.median(spread) + 1e-6) ** -0.5).astype(np.float32)
        values.data *= self._weights[values.indices]
        say = np.bincount(batches)[batches] ** -0.5
        fit = decompose(values, COMPONENTS, say @ values / say.sum(), seed, np.sqrt(say), COARSE)
        unit = np.float32(np.sqrt(fit.variance[:n_axes].mean()) or 1)
        everything = self.gene_blocks(np.arange(len(cells)))
        self.components = np.concatenate([fit.project(block) / unit for block in everything])
        self._weights /= unit
        leading = self.components[:, :ALIGNED_COMPONENTS]
        self.aligned = align(leading, cells.batches, WITHOUT_LABELS, seed)

    def genes(self, rows: np.ndarray) -> sparse.csr_matrix:
        values = self._logs(rows)
        values.data *= self._weights[values.indices]
        return values

    def gene_blocks(self, rows: np.ndarray) -> Iterator[sparse.csr_matrix]:
        return (self.genes(rows[span]) for span in spans(len(rows), _BLOCK))

    def _logs(self, rows: np.ndarray) -> sparse.csr_matrix:
        return log_values(self._counts[rows][:, self._genes], self._factors[rows])
