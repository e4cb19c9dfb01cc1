"""BBKNN (Polański et al. 2020): every cell takes the same number of neighbours from each batch."""

import numpy as np
from scipy import sparse

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.methods.unintegrated import components
from atlasmith.numerics.matrices import groups
from atlasmith.numerics.neighbours import connectivities, nearest

LARGE_CELLS = 100_000
NEIGHBOURS, LARGE_NEIGHBOURS = 3, 25
TRIM = 10
"""A cell keeps at most this many edges for each neighbour that it sought."""


def bbknn(data: MethodInput) -> Integration:
    points = components(data)
    k = NEIGHBOURS if len(points) < LARGE_CELLS else LARGE_NEIGHBOURS
    found, distances = _balanced_neighbours(points, groups(data.batches), k)
    return Integration(graph=_trim(connectivities(found, distances), TRIM * found.shape[1]))


def _balanced_neighbours(
    points: np.ndarray, batches: list[np.ndarray], k: int
) -> tuple[np.ndarray, np.ndarray]:
    searches = [nearest(points, points[rows], k) for rows in batches]
    found = np.hstack(
        [rows.astype(np.int32)[near] for rows, (near, _) in zip(batches, searches, strict=True)]
    )
    distances = np.hstack([distances for _, distances in searches])
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)


def _trim(graph: sparse.csr_matrix, limit: int) -> sparse.csr_matrix:
    """Drop each edge that is not among the `limit` strongest of both its cells."""
    degrees = np.diff(graph.indptr)
    weakest = np.zeros(len(degrees), np.float32)
    for cell in np.flatnonzero(degrees > limit):
        weights = graph.data[graph.indptr[cell] : graph.indptr[cell + 1]]
        weakest[cell] = np.partition(weights, -limit)[-limit]
    graph.data[graph.data < np.maximum(np.repeat(weakest, degrees), weakest[graph.indices])] = 0
    graph.eliminate_zeros()
    return graph
