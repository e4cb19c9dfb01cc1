"""Whether each batch keeps its most variable genes."""

import numpy as np

from atlasmith.metrics.evidence import Evidence, NotApplicable
from atlasmith.variable_genes.cell_ranger import normalised_dispersion


def hvg_overlap(evidence: Evidence) -> float:
    features, before = evidence.output.features, evidence.before
    if features is None or features.genes is None:
        raise NotApplicable("the output's genes are unknown")
    shares = []
    for batch, mean in enumerate(before.mean[:, features.genes]):
        was = _top(mean, before.variance[batch, features.genes], min(500, (mean != 0).sum() // 2))
        now = _top(features.mean[batch], features.variance[batch], was.sum())
        if was.any():
            shares.append((was & now).sum() / max(1, min(was.sum(), now.sum())))
    if not shares:
        raise NotApplicable("no batch has variable genes")
    return np.mean(shares)


def _top(mean: np.ndarray, variance: np.ndarray, n: int) -> np.ndarray:
    """Which genes are among the n most dispersed, ties included."""
    scores = normalised_dispersion(mean, variance)
    return scores >= np.sort(scores[~np.isnan(scores)])[::-1][:n].min(initial=np.inf) - 1e-9
