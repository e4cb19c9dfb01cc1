"""Silhouette widths of labels, and of batches within each label. Unlabelled cells take no part."""

import numba
import numpy as np

from atlasmith.metrics.cells import Cells
from atlasmith.metrics.evidence import Evidence, NotApplicable, once
from atlasmith.numerics.matrices import unit_rows
from atlasmith.numerics.regression import group_means
from atlasmith.numerics.threads import spans, thread_map

EXACT_CELLS = 20_000
"""Up to this many cells, every cell's width is found."""

SAMPLED_CELLS = 10_000
"""Beyond it, this many cells' widths are, each still from its distances to all cells."""


def asw_label(evidence: Evidence) -> float:
    return (np.average(_widths(evidence)[0], weights=evidence.cells.census.sum(axis=1)) + 1) / 2


def isolated_asw(evidence: Evidence) -> float:
    return (_widths(evidence)[0][evidence.cells.isolated].mean() + 1) / 2


def asw_batch(evidence: Evidence) -> float:
    comparable = _comparable(evidence.cells)
    return 1 - _widths(evidence)[1][comparable].mean()


def bras(evidence: Evidence) -> float:
    """Batch ASW by cosine distance, against all other batches (Rautenstrauch and Ohler 2025).

    A mean cosine distance is one product with the mean unit vector, so no pairs are needed.
    """
    cells, means = evidence.cells, []
    for rows in (cells.members[label] for label in _comparable(cells)):
        unit, batches = unit_rows(evidence.embedding[rows].astype(np.float64)), cells.batches[rows]
        size = np.bincount(batches)[batches]
        own = size * (1 - np.einsum("ij,ij->i", unit, group_means(unit, batches)[batches]))
        others = len(rows) - unit @ unit.sum(axis=0) - own
        # Rounding takes the noise off distances that are truly zero.
        width = _width(own.round(9), (others / (len(rows) - size)).round(9), size)
        means.append(np.abs(width).mean())
    return 1 - np.mean(means)


def _comparable(cells: Cells) -> np.ndarray:
    labels = np.flatnonzero((cells.spread > 1) & (cells.census.sum(axis=1) > cells.spread))
    if not len(labels):
        raise NotApplicable("no label is shared between batches")
    return labels


@once
def _widths(evidence: Evidence) -> np.ndarray:
    """For each label, the mean width by label and the mean absolute width by batch.

    With the cells sorted by label and batch, one pass sums each cell's distances to every such
    group, and both silhouettes follow from those sums.
    """
    cells = evidence.cells
    order = np.lexsort((cells.batches, cells.labels))[len(cells) - len(cells.labelled) :]
    points = evidence.embedding[order]
    group_sizes, label_sizes = cells.census[cells.census > 0], cells.census.sum(axis=1)
    bounds, first_groups = np.r_[0, group_sizes.cumsum()], np.r_[0, cells.spread.cumsum()]
    quota, means = _quota(label_sizes), []
    for label, size in enumerate(label_sizes):
        own_groups = slice(first_groups[label], first_groups[label + 1])
        start = bounds[own_groups.start]
        # Evenly spaced, so a sample has each batch in proportion.
        asked = start + ((np.arange(min(size, quota)) + 0.5) * max(size / quota, 1)).astype(int)
        sums = _distance_sums(points - points[start], asked, bounds)
        by_label = np.add.reduceat(sums, first_groups[:-1], axis=1)
        homes = np.searchsorted(bounds, asked, side="right") - 1 - own_groups.start
        label_width = _nearest_width(by_label, label_sizes, np.full(len(asked), label))
        batch_width = _nearest_width(sums[:, own_groups], group_sizes[own_groups], homes)
        means.append((label_width.mean(), np.abs(batch_width).mean()))
    return np.transpose(means)


def _quota(sizes: np.ndarray) -> int:
    """The most cells to take from one label. Rare labels are taken whole."""
    quota = sizes.max()
    if sizes.sum() > EXACT_CELLS:
        while quota > 50 and np.minimum(sizes, quota).sum() > SAMPLED_CELLS:
            quota = int(0.95 * quota)
    return quota


def _nearest_width(sums: np.ndarray, sizes: np.ndarray, homes: np.ndarray) -> np.ndarray:
    rows, means = np.arange(len(sums)), sums / sizes
    means[rows, homes] = np.inf
    return _width(sums[rows, homes], means.min(axis=1), sizes[homes])


def _width(own_sum: np.ndarray, other: np.ndarray, own_size: np.ndarray) -> np.ndarray:
    """(b - a) / max(a, b); 0 for a cell alone in its group, as in scikit-learn."""
    with np.errstate(invalid="ignore", divide="ignore"):
        own = np.where(own_size > 1, own_sum / (own_size - 1), np.nan)
        return np.nan_to_num((other - own) / np.maximum(own, other))


def _distance_sums(points: np.ndarray, asked: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Sums of distances from the `asked` points, which lie near the origin, to each run of rows."""
    squares, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points), np.float32)
    # The product of these two is |q - r|².
    query = np.column_stack([-2 * points[asked], squares[asked], ones[asked]])
    side = np.column_stack([points, ones, squares])
    sums = np.zeros((len(asked), len(bounds) - 1))

    def add(rows: slice) -> None:
        for columns in spans(len(side), 768):
            tile = query[rows] @ side[columns].T
            _add_roots(tile, asked[rows], columns.start, bounds, sums[rows])

    thread_map(add, spans(len(asked), 192))
    return sums


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_roots(
    tile: np.ndarray, asked: np.ndarray, offset: int, bounds: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(tile)):
        if 0 <= asked[i] - offset < tile.shape[1]:
            tile[i, asked[i] - offset] = 0  # The root would magnify a cell's rounding error.
    for group in range(len(bounds) - 1):
        start, stop = max(bounds[group] - offset, 0), min(bounds[group + 1] - offset, tile.shape[1])
        for i in range(len(tile) if start < stop else 0):
            run, total = tile[i, start:stop], np.float32(0)
            for j in range(len(run)):
                total += np.sqrt(abs(run[j]))
            sums[i, group] += total
