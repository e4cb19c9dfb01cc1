"""Guess the labels of the cells that have none, so that they can move with their own kind."""

import numpy as np
from scipy.special import softmax

from atlasmith.numerics.logistic import fit_logistic
from atlasmith.numerics.matrices import even_sample
from atlasmith.training.expression import Expression

FITTED_CELLS = 30_000
RIDGE = 33


def guess_labels(expression: Expression, labels: np.ndarray, seed: int) -> np.ndarray:
    """For each cell labelled -1, the probability of each label.

    Three linear classifiers have an equal say. The aligned one is not misled by a batch effect;
    the other two are not misled where a donor's own biology was taken for one.
    """
    known, asked = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
    sizes = np.bincount(labels[known])
    if not len(asked):
        return np.empty((0, len(sizes)), np.float32)
    fitted = known[even_sample(labels[known], FITTED_CELLS, np.random.default_rng(seed))]
    taught = labels[fitted]
    # A type weighs as the root of its size.
    weights = (np.sqrt(sizes) / np.bincount(taught))[taught]
    weights /= weights.mean()
    by_gene = fit_logistic(expression.genes(fitted), taught, weights, RIDGE)
    logs = np.concatenate([by_gene.log_probabilities(b) for b in expression.gene_blocks(asked)])
    for view in (expression.components, expression.aligned):
        logs += fit_logistic(view[fitted], taught, weights, RIDGE).log_probabilities(view[asked])
    return softmax(logs / 3, axis=1)


def filled(labels: np.ndarray, guesses: np.ndarray, least: float = 0) -> np.ndarray:
    """The labels, with each -1 replaced by its guess if that is at least this probable."""
    labels = labels.copy()
    labels[labels < 0] = np.where(guesses.max(axis=1) >= least, guesses.argmax(axis=1), -1)
    return labels
