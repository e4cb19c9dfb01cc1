"""Carry labels, and a place on the UMAP, from reference cells to their query neighbours."""

from dataclasses import dataclass

import numpy as np

from atlasmith.numerics.neighbours import nearest, neighbour_matrix, self_neighbours

NEIGHBOURS = 50
_CLOSE = 10
"""The neighbours that set a neighbourhood's scale."""


@dataclass(frozen=True)
class Neighbourhoods:
    """For each query cell, its nearest reference cells."""

    cells: np.ndarray
    weights: np.ndarray
    """Each row sums to 1."""
    familiarity: np.ndarray
    """From 1 for a cell among the reference's cells, to 0 for one far from them all."""

    def vote(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The winning code and its uncertainty. Reference cells labelled -1 abstain.

        A cell whose neighbours all abstain gets -1, and an uncertainty of 1.
        """
        codes = labels[self.cells]
        weights = np.where(codes >= 0, self.weights, 0)
        total = weights.sum(axis=1)
        votes = neighbour_matrix(codes.clip(0), weights, max(labels.max(), 0) + 1).toarray()
        share = votes.max(axis=1) / np.where(total > 0, total, 1)
        winners = np.where(total > 0, votes.argmax(axis=1), -1)
        return winners, np.clip(1 - np.minimum(share, self.familiarity), 0, 1)

    def place(self, layout: np.ndarray) -> np.ndarray:
        """The median of the closest neighbours' places, since a mean can fall between islands."""
        return np.median(layout[self.cells[:, :5]], axis=1)


def neighbourhoods(
    query: np.ndarray, studies: np.ndarray, reference: np.ndarray, rule: str
) -> Neighbourhoods:
    """`hlca` weighs by exp(−d·σ²/4), as the paper's code does; `relative` needs no unit."""
    cells, distances = nearest(query, reference, NEIGHBOURS)
    distances = distances.astype(np.float64)
    familiarity = np.ones(len(query))
    if rule == "hlca":
        exponents = -distances * distances.var(axis=1, keepdims=True) / 4
    else:
        reach = np.maximum(distances[:, :_CLOSE].mean(axis=1), 1e-12)
        exponents = -2 * (distances / reach[:, None]) ** 2
        for study in np.unique(studies):
            own = studies == study
            familiarity[own] = _familiarity(query[own], reach[own])
    weights = np.exp(exponents - exponents[:, :1])
    return Neighbourhoods(cells, weights / weights.sum(axis=1, keepdims=True), familiarity)


def _familiarity(query: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Cells of a type that the reference lacks are much nearer to each other than to it.

    What remains of a batch effect sets all of a study's cells apart, so its median is the unit.
    """
    if len(query) <= _CLOSE:
        return np.ones(len(query))
    spacing = self_neighbours(query, _CLOSE + 1)[1][:, 1:].mean(axis=1)
    isolation = reach / np.maximum(spacing, 1e-12)
    return np.clip(2.5 - isolation / max(1, np.median(isolation)), 0, 1)
