"""Graph operations that several metrics use."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra


def transitions(graph: sparse.csr_matrix) -> sparse.csr_matrix:
    """Each row divided by its sum: the steps of a random walk."""
    walk = graph.astype(np.float32)
    walk.data /= np.repeat(walk @ np.ones(walk.shape[1], np.float32), np.diff(walk.indptr))
    return walk


def walk_lengths(graph: sparse.csr_matrix) -> sparse.csr_matrix:
    """-log of each step's probability, so that the shortest path is the likeliest walk."""
    lengths = transitions(graph)
    lengths.data = -np.log(np.clip(lengths.data, 1e-30, 1 - 1e-6))
    return lengths


def within_labels(graph: sparse.csr_matrix, labels: np.ndarray) -> sparse.csr_matrix:
    """Only the edges whose two cells have the same label."""
    inside = graph.copy()
    inside.data *= np.repeat(labels, np.diff(graph.indptr)) == labels[graph.indices]
    inside.eliminate_zeros()
    return inside


def fold_onto(graph: sparse.csr_matrix, kept: np.ndarray) -> sparse.csr_matrix:
    """Hand each other cell's edges to the nearest of the `kept` cells. The shape stays.

    Simply dropping the others would leave a thinned graph in pieces.
    """
    if len(kept) == graph.shape[0]:
        return graph
    hosts = dijkstra(walk_lengths(graph), indices=kept, min_only=True, return_predecessors=True)[2]
    reached = np.flatnonzero(hosts >= 0)
    guests = sparse.csr_matrix(
        (np.ones(len(reached), "f4"), (hosts[reached], reached)), graph.shape
    )
    folded = guests @ graph @ guests.T
    folded = sparse.csr_matrix(folded - sparse.diags(folded.diagonal()))
    np.minimum(folded.data, graph.data.max(initial=0), out=folded.data)
    return folded
