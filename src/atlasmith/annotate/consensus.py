"""Each cell's label against those of its neighbours."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from atlasmith.annotate.label_pairs import label_pairs
from atlasmith.numerics.neighbours import neighbour_matrix, self_neighbours

NEIGHBOURS = 30
MAX_SUPPORT = 0.1
MIN_RIVAL_SHARE = 0.35


class LabelCheck(NamedTuple):
    support: np.ndarray
    """The vote for the cell's own label, over the most that a type of its size could get."""
    rival: np.ndarray
    """The other label with most votes."""
    rival_share: np.ndarray
    mislabelled: np.ndarray
    pairs: pd.DataFrame
    """From `label_pairs`."""


def check_labels(points: np.ndarray, labels: np.ndarray) -> LabelCheck:
    """Flag cells whose neighbours hardly ever have their label, and agree on another.

    `labels` are codes, with none missing. `points` must come from a model that never saw them:
    one that did has already moved each cell to its label, right or wrong. A label that the
    points do not tell from a larger one is not judged cell by cell.
    """
    found = self_neighbours(points, NEIGHBOURS + 1)[0][:, 1:]
    weights = 1 / (np.arange(found.shape[1]) + 3)
    weights /= weights.sum() or 1
    sizes = np.bincount(labels)
    votes = neighbour_matrix(labels[found], np.broadcast_to(weights, found.shape), len(sizes))
    agrees = labels[found] == labels[:, None]
    # A type of three cells can hold only the two nearest places, and a lone cell cannot be judged.
    most = np.append(0, np.cumsum(weights))[np.minimum(sizes[labels] - 1, len(weights))]
    support = np.divide(agrees @ weights, most, out=np.full(len(labels), np.nan), where=most > 0)
    votes.data[agrees.ravel()] = 0
    votes.sum_duplicates()
    rival = np.asarray(votes.argmax(axis=1)).ravel()
    share = votes.max(axis=1).toarray().ravel()
    pairs = label_pairs(found, labels)
    undecided = np.isin(labels, pairs["label"][pairs["indistinct"]])
    wrong = (support < MAX_SUPPORT) & (share >= MIN_RIVAL_SHARE) & ~undecided
    return LabelCheck(support, rival, share, wrong, pairs)
