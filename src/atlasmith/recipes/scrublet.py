"""Doublet scores from simulated doublets (Wolock, Lopez and Klein 2019, Cell Systems 8:281)."""

import numpy as np
from scipy import sparse

from atlasmith.numerics.matrices import moments
from atlasmith.numerics.neighbours import nearest
from atlasmith.numerics.pca import pca
from atlasmith.variable_genes.vst import vst_genes

SIMULATED_PER_CELL = 2
ENRICHMENT = 4
N_GENES = 2000
_QUERY_ENTRIES = 30_000_000


def scrublet_genes(counts: sparse.csr_matrix) -> np.ndarray:
    """The most variable of the genes that have three counts or more in at least three cells."""
    expressed = np.flatnonzero((counts >= 3).getnnz(axis=0) >= 3)
    return np.sort(expressed[vst_genes(counts[:, expressed], N_GENES)])


def doublet_scores(
    counts: sparse.csr_matrix, expected_rate: float, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The scores of a sample's cells and of simulated doublets."""
    n_cells = counts.shape[0]
    totals = np.maximum(counts @ np.ones(counts.shape[1]), 1)
    shares = sparse.csr_matrix(sparse.diags(1 / totals) @ counts)
    variance = moments(shares * 1e6)[1]
    scaled = shares @ sparse.diags(1e6 / np.sqrt(np.where(variance > 0, variance, np.inf)))
    cells = pca(scaled, 30, seed).scores
    # Every step from counts to components is linear, so the sum of two cells lands on the mean
    # of their components, weighted by their totals.
    first, second = _parents(n_cells, seed)
    weight = (totals[first] / (totals[first] + totals[second]))[:, None]
    points = np.vstack([cells, weight * cells[first] + (1 - weight) * cells[second]])
    k = round(np.sqrt(n_cells) / 2) * (1 + SIMULATED_PER_CELL)
    simulated = [
        (nearest(block, points, k + 1)[0][:, 1:] >= n_cells).sum(axis=1)
        for block in np.array_split(points, len(points) * k // _QUERY_ENTRIES + 1)
    ]
    share = (np.concatenate(simulated) + 1) / (k + 2)
    odds = share / (1 - share) / SIMULATED_PER_CELL * expected_rate / (1 - expected_rate)
    scores = odds / (1 + odds)
    return scores[:n_cells], scores[n_cells:]


def _parents(n_cells: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(0, n_cells, (2, SIMULATED_PER_CELL * n_cells))


def choose_threshold(observed: np.ndarray, simulated: np.ndarray) -> float | None:
    """The cut that best separates simulated doublets from real cells, or None if none does.

    Scrublet seeks a dip in the simulated scores, but high scores are few and far apart, so it
    often lands in a gap above nearly all of them. Here the cut maximises the share of simulated
    doublets above it, less `ENRICHMENT` times the share of real cells above it.
    """
    scores = np.unique(np.concatenate([observed, simulated]))
    cuts = (scores[:-1] + scores[1:]) / 2
    caught, flagged = (
        1 - np.searchsorted(np.sort(s), cuts) / len(s) for s in (simulated, observed)
    )
    gain = caught - ENRICHMENT * flagged
    return float(cuts[gain.argmax()]) if gain.max(initial=0) > 0 else None
