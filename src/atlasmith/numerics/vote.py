"""Labels for unlabelled cells from their labelled neighbours."""

import numpy as np

from atlasmith.numerics.neighbours import nearest, neighbour_matrix


def fill_labels(points: np.ndarray, labels: np.ndarray, k: int = 15) -> np.ndarray:
    """Codes with each -1 replaced by the vote of the k nearest labelled cells, if there are any.

    The r-th nearest has 1/r of a vote, so that a rare type is not outvoted from afar.
    """
    known, filled = labels >= 0, labels.copy()
    if known.any() and not known.all():
        found, _ = nearest(points[~known], points[known], k)
        weights = np.broadcast_to(1 / np.arange(1, found.shape[1] + 1), found.shape)
        votes = neighbour_matrix(labels[known][found], weights, labels.max() + 1)
        filled[~known] = votes.toarray().argmax(axis=1)
    return filled
