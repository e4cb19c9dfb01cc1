"""kBET (Büttner et al. 2019, Nat Methods 16:43) within each label, as scIB applies it."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc

from atlasmith.metrics.evidence import Evidence, NotApplicable
from atlasmith.metrics.graphs import fold_onto, transitions
from atlasmith.numerics.matrices import product
from atlasmith.numerics.neighbours import connectivities
from atlasmith.numerics.threads import thread_map

TESTED_CELLS = 256
"""The most neighbourhoods tested for one label."""

MAX_STEPS = 25


def kbet(evidence: Evidence) -> float:
    """The share of neighbourhoods whose batches pass a χ² test against their label's."""
    cells = evidence.cells
    if not len(cells.mixable):
        raise NotApplicable("no label has 10 cells and several batches")
    if evidence.output.embedding is None:
        graph = evidence.labelled_graph
    else:
        graph = fold_onto(connectivities(*evidence.neighbours), cells.labelled)

    def passed(rows: np.ndarray) -> float:
        batches = np.unique(cells.batches[rows], return_inverse=True)[1]
        return _acceptance(graph[rows][:, rows], batches, evidence.random)

    return np.mean(thread_map(passed, (cells.members[label] for label in cells.mixable)))


def _acceptance(
    graph: sparse.csr_matrix, batches: np.ndarray, random: np.random.Generator
) -> float:
    sizes = np.bincount(batches)
    k = int(np.clip(sizes.mean() // 4, 10, 70))
    n_components, components = connected_components(graph, connection="strong")
    testable = np.bincount(components)[components] >= (3 * k if n_components > 1 else k + 1)
    if testable.mean() < 0.75:
        return 0
    tested = random.permutation(np.flatnonzero(testable))[:TESTED_CELLS]
    counts = np.array(
        [np.bincount(batches[row], minlength=len(sizes)) for row in _diffuse(graph, tested, k)]
    )
    expected = k * sizes / len(batches)
    statistics = ((counts - expected) ** 2 / expected).sum(axis=1)
    # A cell in a small component counts as rejected.
    return testable.mean() * np.mean(chdtrc(len(sizes) - 1, statistics) >= 0.05)


def _diffuse(graph: sparse.csr_matrix, sources: np.ndarray, k: int) -> np.ndarray:
    """Each source and k - 1 of the cells most visited by walks of three or more steps."""
    walk = transitions(graph)
    backward = walk.T.tocsr()
    step = (walk[sources] @ walk).T.toarray(order="C")
    visits = walk[sources].T.toarray(order="C") + step
    for _ in range(MAX_STEPS - 2):
        step = product(backward, step)
        visits += step
        if np.count_nonzero(visits, axis=0).min() > k:
            break
    visits[sources, np.arange(len(sources))] = np.inf
    # scIB hands R's kBET k neighbours, of which it reads all but the most visited.
    return np.delete(np.argpartition(-visits.T, (0, 1, k), axis=1)[:, : k + 1], 1, axis=1)
