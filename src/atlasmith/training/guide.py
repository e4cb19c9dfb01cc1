"""The guide: a place for every cell, found by linear methods, which the encoder learns to give."""

import numpy as np

from atlasmith.numerics.alignment import NEIGHBOURS, Strength, align
from atlasmith.numerics.matrices import groups, unit_rows
from atlasmith.numerics.neighbours import nearest
from atlasmith.numerics.pca import pca

WITHIN_LABELS = Strength(ridge=0.5, ridge_growth=2, trusted=0.98, apart=0.75)
"""Labels vouch for a pair. What still parts one of many batches is mostly a donor's own biology."""
SURE = 0.8
"""A less probable guess does not vouch for a pair."""
NOVEL = (0.45, 0.55)
"""The mean certainty of a cell's neighbours at which it moves wholly with them, and not at all."""
LABEL_MOVE = 3
"""How far a label moves its cells, where the guide's axes have a mean variance of 1."""


def without_labels(aligned: np.ndarray, n_axes: int) -> np.ndarray:
    """The leading axes of the aligned cells, with every cell equally far from the centre."""
    directions = unit_rows(pca(aligned, n_axes).scores)
    directions -= directions.mean(axis=0)
    directions = np.pad(directions, ((0, 0), (0, n_axes - directions.shape[1])))
    return directions / (directions.std() or 1)


def label_moves(
    guide: np.ndarray, labels: np.ndarray, guesses: np.ndarray, seed: int
) -> np.ndarray:
    """A move for each cell in the direction of its label, which opens a gap between types.

    `guesses` are the probabilities of the cells with no label. A doubtful cell goes between the
    labels that it might have.
    """
    known = labels >= 0
    labelled = guide[known]
    centres = np.array([labelled[rows].mean(axis=0) for rows in groups(labels[known])])
    directions = _spread_out(centres - centres.mean(axis=0), np.random.default_rng(seed))
    moves = directions[labels]
    moves[~known] = unit_rows(guesses) ** 2 @ directions
    certainty = np.ones(len(labels), np.float32)
    certainty[~known] = guesses.max(axis=1)
    # Cells that are all in doubt may be a type that nobody labelled, so they move as one.
    doubtful = np.flatnonzero(certainty < SURE)
    if len(doubtful):
        near = nearest(guide[doubtful], guide, NEIGHBOURS + 1)[0]
        together = np.interp(certainty[near].mean(axis=1, keepdims=True), NOVEL, (1, 0))
        moves[doubtful] += together * (moves[near].mean(axis=1) - moves[doubtful])
    return LABEL_MOVE * moves


def shifts_within_labels(
    points: np.ndarray, batches: np.ndarray, labels: np.ndarray, seed: int
) -> np.ndarray:
    return align(points, batches, WITHIN_LABELS, seed, labels) - points


def _spread_out(vectors: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Unit vectors near these, but turned away from each other until nearly at right angles."""
    vectors = unit_rows(vectors + random.normal(0, 0.01, vectors.shape))
    for _ in range(200):
        cosines = vectors @ vectors.T - np.eye(len(vectors))
        vectors = unit_rows(vectors - 0.2 * cosines**3 @ vectors)
    return vectors.astype(np.float32)
