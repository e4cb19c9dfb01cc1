"""SCRAN size factors: deconvolve each cluster, then put the clusters on one scale."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from atlasmith.errors import InputError
from atlasmith.normalise.pooling import deconvolve
from atlasmith.normalise.repair import repair

MIN_MEAN = 0.1
MAX_CLUSTER_CELLS = 3000


class SizeFactors(NamedTuple):
    values: np.ndarray
    repaired: np.ndarray
    """Cells for which pooling gave no positive factor."""
    totals: np.ndarray
    """Each cell's counts."""


def size_factors(counts: Any, clusters: Any) -> np.ndarray:
    """SCRAN size factors with mean 1, from raw counts (cells by genes, sparse or dense).

    `clusters` has one entry a cell. Factors are always positive and finite; within a cluster of
    under 21 cells they follow library size. A cell with no counts is an error.
    """
    matrix = sparse.csr_matrix(counts)
    if np.shape(clusters) != matrix.shape[:1]:
        raise InputError(
            f"The counts have {matrix.shape[0]} rows but clusters has shape {np.shape(clusters)}. "
            "Give cells by genes, and one cluster a cell."
        )
    if not np.isfinite(matrix.data).all() or (matrix.data < 0).any():
        raise InputError("The counts hold negative or missing values. Give raw counts.")
    return pooled_factors(lambda rows: matrix[rows], np.asarray(clusters)).values


def pooled_factors(
    take: Callable[[np.ndarray], sparse.csr_matrix],
    clusters: np.ndarray,
    max_cells: int = MAX_CLUSTER_CELLS,
) -> SizeFactors:
    """As `size_factors`, holding only the rows that `take` returns for one cluster at a time."""
    factors, repaired = np.empty(len(clusters)), np.zeros(len(clusters), bool)
    parts, profiles, all_totals = _split(clusters, max_cells), [], np.empty(len(clusters))
    for rows in parts:
        counts = take(rows).astype(np.float64)
        totals = all_totals[rows] = np.asarray(counts.sum(axis=1)).ravel()
        if not totals.all():
            raise InputError(f"Row {rows[totals == 0][0]} has no counts. Remove empty cells.")
        profile = counts.T @ (1 / totals) / len(rows) * totals.mean()
        kept = profile >= MIN_MEAN
        if not kept.any():
            kept = profile > 0
        counts = counts[:, kept]
        found = deconvolve(counts, totals, profile[kept])
        # Rounding leaves a factor that is really zero on either side of it.
        found[found < 1e-9 * totals / totals.mean()] = 0
        repaired[rows] = found == 0
        if not found.any():
            found = totals / totals.mean()
        elif not found.all():
            found = repair(found, np.asarray((counts > 0).sum(axis=1)).ravel())
        factors[rows] = found
        profiles.append(profile)
    reference = max(profiles, key=np.count_nonzero)
    for rows, profile in zip(parts, profiles, strict=True):
        factors[rows] *= _scale_between(profile, reference)
    return SizeFactors(factors / factors.mean(), repaired, all_totals)


def _split(clusters: np.ndarray, max_cells: int) -> list[np.ndarray]:
    """The rows of each cluster, with large ones dealt round-robin into parts."""
    parts = []
    codes = np.unique(clusters, return_inverse=True)[1]
    for rows in np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]):
        n_parts = -(-len(rows) // max_cells)
        parts += [rows[first::n_parts] for first in range(n_parts)]
    return parts


def _scale_between(profile: np.ndarray, reference: np.ndarray) -> float:
    """The median ratio of two clusters' profiles over their well-expressed genes."""
    ours, theirs = profile.sum(), reference.sum()
    kept = (profile / ours + reference / theirs) / 2 * (ours + theirs) / 2 >= MIN_MEAN
    if kept.any():
        with np.errstate(divide="ignore"):
            for ratio in (
                np.median(profile[kept] / reference[kept]),
                profile[kept].sum() / reference[kept].sum(),
            ):
                if 0 < ratio < np.inf:
                    return float(ratio)
    return float(ours / theirs)
