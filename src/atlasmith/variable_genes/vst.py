"""Seurat's variance-stabilising choice of variable genes (Stuart et al. 2019)."""

import numpy as np
from scipy import sparse
from skmisc.loess import loess

from atlasmith.numerics.matrices import Matrix, moments

SPAN = 0.3
MIN_LOCAL_MEANS = 10
"""A local fit needs this many distinct gene means, or it is close to singular."""


def vst_genes(counts: Matrix, n: int) -> np.ndarray:
    """The n most variable genes, best first. Constant genes are never chosen."""
    variance = standardised_variance(counts)
    return np.argsort(-variance, kind="stable")[: min(n, np.count_nonzero(variance))]


def standardised_variance(counts: Matrix) -> np.ndarray:
    """Each gene's variance in units of that expected at its mean, z-scores capped at √cells."""
    counts = sparse.csr_matrix(counts)
    n_cells, n_genes = counts.shape
    mean, variance = moments(counts)
    varies = variance > 0
    if not varies.any():
        return variance
    spread = np.full(n_genes, np.inf)
    spread[varies] = 10 ** (_trend(np.log10(mean[varies]), np.log10(variance[varies])) / 2)
    genes = counts.indices
    z = np.minimum((counts.data - mean[genes]) / spread[genes], np.sqrt(n_cells))
    zeros = n_cells - np.bincount(genes, minlength=n_genes)
    return (np.bincount(genes, z**2, n_genes) + zeros * (mean / spread) ** 2) / (n_cells - 1)


def _trend(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A quadratic loess of y on x; one global quadratic where ties in x would make it singular."""
    ties = np.sort(np.unique(x.round(9), return_counts=True)[1])[::-1]
    if len(ties) * SPAN < MIN_LOCAL_MEANS or ties[:3].sum() >= SPAN * len(x):
        design = np.vander(x, 3)
        return design @ np.linalg.lstsq(design, y)[0]
    model = loess(x, y, span=SPAN, degree=2, trace_hat="approximate")
    model.fit()
    return np.array(model.outputs.fitted_values)
