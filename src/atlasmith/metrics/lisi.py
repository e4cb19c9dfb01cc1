"""The local inverse Simpson index (Korsunsky et al. 2019), with distances along the graph.

It is the effective number of batches, or of labels, around a cell.
"""

import numba
import numpy as np
from scipy import sparse

from atlasmith.metrics.evidence import Evidence, NotApplicable, once
from atlasmith.metrics.graphs import walk_lengths, within_labels
from atlasmith.numerics.neighbours import neighbour_matrix
from atlasmith.numerics.threads import spans, thread_map

NEIGHBOURS = 90
"""Three times the perplexity."""

SAMPLED_CELLS = 20_000
"""Beyond this many, LISI is taken at a random sample of cells, still on the whole graph."""


def ilisi(evidence: Evidence) -> float:
    return (_median(cell_lisi(evidence)[0]) - 1) / evidence.cells.batches.max()


def clisi(evidence: Evidence, graded: np.ndarray) -> float:
    n_labels = len(evidence.cells.census)
    return (n_labels - _median(cell_lisi(evidence)[1][graded])) / (n_labels - 1)


def cilisi(evidence: Evidence, graded: np.ndarray) -> float:
    """The mean iLISI among cells of the same label (Andreatta et al. 2024, Nat Commun 15:872)."""
    values = _mixing_within_labels(evidence)[graded]
    if np.isnan(values).all():
        raise NotApplicable("no label has 10 cells and several batches")
    return np.nanmean(values)


@once
def cell_lisi(evidence: Evidence) -> np.ndarray:
    """Each cell's LISI of batches and of labels; NaN where it has no edges or was not sampled.

    As in scib, an edge's length is its weight, and a cell that reaches under 90 others scores 1.
    """
    graph, cells = evidence.graph, evidence.cells
    sources = _sample(evidence, np.flatnonzero(np.diff(graph.indptr)))
    weights, reached = neighbourhoods(graph, sources)
    values = np.full((2, len(cells)), np.nan)
    for row, codes in zip(values, (cells.batches, cells.labels), strict=True):
        row[sources] = np.where(reached < NEIGHBOURS, 1, _inverse_simpson(weights, codes))
    return values


@once
def _mixing_within_labels(evidence: Evidence) -> np.ndarray:
    """Here strong edges are short. With scib's lengths a graph that weights its edges between
    batches most, as Conos does, would seem not to mix them at all."""
    cells = evidence.cells
    sources = _sample(evidence, np.flatnonzero(np.isin(cells.labels, cells.mixable)))
    lengths = walk_lengths(within_labels(evidence.labelled_graph, cells.labels))
    weights, reached = neighbourhoods(lengths, sources)
    lisi = np.where(reached > 0, _inverse_simpson(weights, cells.batches), 1)
    values = np.full(len(cells), np.nan)
    values[sources] = (lisi - 1) / (cells.spread[cells.labels[sources]] - 1)
    return values


def neighbourhoods(
    lengths: sparse.csr_matrix, sources: np.ndarray
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Each source's weights on its 90 nearest cells by shortest path, and how many it reached."""
    found = np.zeros((len(sources), NEIGHBOURS), np.int32)
    weights, reached = np.zeros(found.shape), np.zeros(len(sources), np.int64)
    edges = lengths.indptr.astype(np.int64), lengths.indices.astype(np.uint32), lengths.data

    def search(rows: slice) -> None:
        _nearest_by_path(*edges, sources[rows], found[rows], weights[rows], reached[rows])
        _weigh(weights[rows], reached[rows])

    thread_map(search, spans(len(sources), 1024))
    return neighbour_matrix(found, weights, lengths.shape[0]), reached


def _inverse_simpson(weights: sparse.csr_matrix, codes: np.ndarray) -> np.ndarray:
    """1 / Σ share². Neighbours whose code is -1 do not count; NaN if there are no others."""
    known = np.flatnonzero(codes >= 0)
    shape = len(codes), codes.max() + 1
    shares = weights @ sparse.csr_matrix((np.ones(len(known)), (known, codes[known])), shape)
    ones = np.ones(shape[1])
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.maximum((shares @ ones) ** 2 / (shares.power(2) @ ones), 1)


def _sample(evidence: Evidence, cells: np.ndarray) -> np.ndarray:
    return np.sort(evidence.random.permutation(cells)[:SAMPLED_CELLS])


def _median(values: np.ndarray) -> float:
    if np.isnan(values).all():
        raise NotApplicable("no cell has neighbours")
    return np.nanmedian(values)


@numba.njit(cache=True, nogil=True)
def _nearest_by_path(
    indptr: np.ndarray,
    indices: np.ndarray,
    lengths: np.ndarray,
    sources: np.ndarray,
    found: np.ndarray,
    distances: np.ndarray,
    reached: np.ndarray,
) -> None:
    """Dijkstra's search, whose queue is the sorted list of the k nearest cells so far."""
    k = found.shape[1]
    best = np.zeros(len(indptr))
    for cell in range(len(best)):
        best[cell] = np.inf
    for i in range(len(sources)):
        queue, keys = found[i], distances[i]
        cell, so_far, limit = sources[i], 0.0, np.inf
        best[cell] = size = settled = 0
        while True:
            for edge in range(indptr[cell], indptr[cell + 1]):
                other, key = indices[edge], so_far + lengths[edge]
                if key >= limit or key >= best[other]:
                    continue
                if best[other] < np.inf:
                    slot = size - 1
                    while queue[slot] != other:
                        slot -= 1
                elif size < k:
                    slot, size = size, size + 1
                else:
                    slot = k - 1
                    best[queue[slot]] = np.inf
                while slot and keys[slot - 1] > key:
                    queue[slot], keys[slot] = queue[slot - 1], keys[slot - 1]
                    slot -= 1
                queue[slot], keys[slot], best[other] = other, key, key
                if size == k:
                    limit = keys[k - 1]
            if settled == size:
                break
            cell, so_far, settled = queue[settled], keys[settled], settled + 1
        reached[i], best[sources[i]] = size, np.inf
        for slot in range(size):
            best[queue[slot]] = np.inf


@numba.njit(cache=True, nogil=True, fastmath=True)
def _weigh(distances: np.ndarray, reached: np.ndarray) -> None:
    """Turn distances into exp(-βd), with β bisected until the perplexity is a third of them."""
    for i in range(len(distances)):
        row, n = distances[i], reached[i]
        nearest, target = row[0], np.log(max(n / 3, 1))
        low, high, beta = 0.0, 0.0, 1.0
        for _ in range(50 if n else 0):
            total = moment = 0.0
            for j in range(n):
                energy = beta * (row[j] - nearest)
                weight = np.exp(-energy)
                total, moment = total + weight, moment + weight * energy
            excess = np.log(total) + moment / total - target
            if abs(excess) <= 1e-5:
                break
            low, high = (beta, high) if excess > 0 else (low, beta)
            beta = (low + high) / 2 if high else 2 * beta
        for j in range(n):
            row[j] = np.exp(-beta * (row[j] - nearest))
