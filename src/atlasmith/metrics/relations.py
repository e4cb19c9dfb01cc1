"""Whether cell types border on the same types as they do inside each batch.

Inside one batch there is no batch effect, so its neighbours show which types are truly related.
Merging two types adds borders, and tearing a continuum into one island a label removes them.
"""

import numpy as np
from scipy import sparse

from atlasmith.metrics.evidence import Evidence, NotApplicable, once
from atlasmith.metrics.graphs import transitions


def relations(evidence: Evidence, graded: np.ndarray) -> float:
    """1 - the Hellinger distance between the labels around a type's cells, before and after.

    Types are averaged by their graded cells. Cells whose type has under 10 cells in their batch
    are skipped, since there they can only have other types for neighbours.
    """
    cells = evidence.cells
    graded = graded[cells.census[cells.labels[graded], cells.batches[graded]] >= 10]
    if not len(graded):
        raise NotApplicable("no label has 10 cells in one batch")
    labels = cells.labels[graded]
    shape = len(cells.census), len(cells)
    members = sparse.csr_matrix((np.ones(len(graded)), (labels, graded)), shape)
    before, after = (transitions(members @ around) for around in _labels_around(evidence))
    overlap = before.multiply(after).sqrt() @ np.ones(shape[0])
    return 1 - np.sqrt(np.maximum(1 - overlap, 0))[labels].mean()


@once
def _labels_around(evidence: Evidence) -> list[sparse.csr_matrix]:
    """Cells by labels: the share of each cell's edge weight, before and after."""
    cells = evidence.cells
    entries = np.ones(len(cells.labelled)), (cells.labelled, cells.labels[cells.labelled])
    one_hot = sparse.csr_matrix(entries, (len(cells), len(cells.census)))
    graphs = evidence.before.batch_graph, evidence.labelled_graph
    return [transitions(graph @ one_hot) for graph in graphs]
