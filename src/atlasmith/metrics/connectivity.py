"""Whether each cell type is one piece of the graph."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from atlasmith.metrics.evidence import Evidence, once
from atlasmith.metrics.graphs import within_labels


def graph_connectivity(evidence: Evidence, graded: np.ndarray) -> float:
    """The mean, over labels, of the share of graded cells in the label's largest component."""
    labels = evidence.cells.labels[graded]
    sizes = np.bincount(labels)
    joined = np.bincount(labels, _in_largest_component(evidence)[graded])
    return np.mean(joined[sizes > 0] / sizes[sizes > 0])


@once
def _in_largest_component(evidence: Evidence) -> np.ndarray:
    inside = within_labels(evidence.labelled_graph, evidence.cells.labels)
    components = connected_components(inside, connection="strong")[1]
    joined = np.zeros(len(components), bool)
    for rows in evidence.cells.members:
        joined[rows] = components[rows] == np.bincount(components[rows]).argmax()
    return joined
