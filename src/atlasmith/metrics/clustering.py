"""How well graph clusters match the labels: NMI, ARI and isolated-label F1."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from atlasmith.metrics.evidence import Evidence, NotApplicable, once
from atlasmith.numerics.leiden import leiden_sweep

RESOLUTIONS = [step / 10 for step in range(1, 21)]


def nmi(evidence: Evidence, graded: np.ndarray) -> float:
    return max(map(mutual_information, _contingencies(evidence, graded)))


def ari(evidence: Evidence, graded: np.ndarray) -> float:
    """At the resolution with the best NMI."""
    return adjusted_rand(max(_contingencies(evidence, graded), key=mutual_information))


def isolated_f1(evidence: Evidence, graded: np.ndarray) -> float:
    """The mean, over isolated labels, of the best F1 of any cluster at any resolution.

    Where only some cells are graded, they are the most isolated of the labels with 10 of those.
    """
    cells, isolated = evidence.cells, evidence.cells.isolated
    if len(graded) < len(cells.labelled):
        isolated = cells.most_isolated(np.flatnonzero(np.bincount(cells.labels[graded]) >= 10))
    if not len(isolated):
        raise NotApplicable("no label that a batch lacks has 10 held-out cells")
    best = np.zeros(len(isolated))
    for table in _contingencies(evidence, graded):
        hits = table[:, isolated]
        f1 = 2 * hits / (table.sum(axis=1, keepdims=True) + hits.sum(axis=0))
        best = np.maximum(best, f1.max(axis=0))
    return best.mean()


@once
def clusterings(evidence: Evidence) -> np.ndarray:
    return leiden_sweep(evidence.graph, RESOLUTIONS, evidence.seed, evidence.louvain)


def mutual_information(table: np.ndarray) -> float:
    """Of a contingency table, divided by the arithmetic mean of its two entropies."""
    joint = table / table.sum()
    apart = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum()
    return max(0, 2 - 2 * entr(joint).sum() / apart) if apart > 1e-12 else 1


def adjusted_rand(table: np.ndarray) -> float:
    """Hubert and Arabie 1985, from a contingency table."""
    both, rows, columns, total = (
        np.sum(counts * (counts - 1.0))
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    if both == rows == columns:
        return 1
    chance = rows * columns / total
    return (both - chance) / ((rows + columns) / 2 - chance)


def _contingencies(evidence: Evidence, graded: np.ndarray) -> Iterator[np.ndarray]:
    """Counts of graded cells, clusters by labels, for each resolution."""
    labels, n_labels = evidence.cells.labels[graded], len(evidence.cells.census)
    for clusters in clusterings(evidence):
        clusters = clusters[graded].astype(np.int64)
        size = (clusters.max() + 1) * n_labels
        yield np.bincount(clusters * n_labels + labels, minlength=size).reshape(-1, n_labels)
