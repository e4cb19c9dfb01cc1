"""Leiden clustering by modularity (Traag, Waltman and van Eck 2019, Sci Rep 9:5233).

The kernels work on the CSR arrays as they are and release the GIL, so a sweep of resolutions
converts nothing and runs on all threads. Moving node v into cluster C gains
weight(v, C) - penalty * strength(v) * strength(C), where penalty = resolution / total strength.
"""

from collections.abc import Sequence

import numba
import numpy as np
from scipy import sparse

from atlasmith.numerics.threads import thread_map

ROUNDS = 3
"""Passes of the whole algorithm. Each starts from the last one's clusters and cannot lose."""

_kernel = numba.njit(cache=True, nogil=True)


def leiden(
    graph: sparse.csr_matrix, resolution: float, seed: int = 0, louvain: bool = False
) -> np.ndarray:
    """Each cell's cluster, numbered from the largest. A cell with no edges is its own cluster.

    `louvain` makes one pass and skips the refinement, which is the older algorithm.
    """
    return leiden_sweep(graph, [resolution], seed, louvain)[0]


def leiden_sweep(
    graph: sparse.csr_matrix, resolutions: Sequence[float], seed: int = 0, louvain: bool = False
) -> np.ndarray:
    """One row of clusters a resolution, each the same as `leiden` gives."""
    graph = sparse.csr_matrix(graph, dtype=np.float32)
    graph = graph + graph.T
    # Unsigned indices spare the kernels a check for negative ones.
    edges = graph.indptr.astype(np.uint64), graph.indices.astype(np.uint32), graph.data
    strength = graph @ np.ones(graph.shape[0])

    def cluster(resolution: float) -> np.ndarray:
        random = np.random.default_rng(seed)
        clusters = np.arange(len(strength), dtype=np.uint32)
        penalty = resolution / (strength.sum() or 1)
        for _ in range(1 if louvain else ROUNDS):
            clusters = _round(edges, strength, clusters, penalty, random, louvain)
        by_size = np.argsort(-np.bincount(clusters), kind="stable")
        return np.argsort(by_size).astype(np.int32)[clusters]

    return np.stack(thread_map(cluster, resolutions))


def _round(
    edges: tuple[np.ndarray, ...],
    strength: np.ndarray,
    clusters: np.ndarray,
    penalty: float,
    random: np.random.Generator,
    louvain: bool,
) -> np.ndarray:
    """Move nodes, split clusters into well-joined parts, make each part a node, and repeat."""
    node_of_cell = np.arange(len(strength))
    while True:
        order = _shuffled(len(strength), random)
        _move(*edges, strength, clusters, penalty, order.copy())
        parts = _renumber(
            clusters if louvain else _refine(*edges, strength, clusters, penalty, order)
        )
        n_parts = int(parts.max()) + 1
        if n_parts == len(strength):
            return _renumber(clusters)[node_of_cell]
        node_of_cell = parts[node_of_cell]
        coarse = np.empty(n_parts, np.uint32)
        coarse[parts] = clusters
        clusters = _renumber(coarse)
        edges = _aggregate(*edges, parts, np.argsort(parts, kind="stable"), n_parts)
        strength = np.bincount(parts, strength)


def _shuffled(n: int, random: np.random.Generator) -> np.ndarray:
    """The nodes in a random order, but in short runs, whose edges lie together in memory."""
    run = 1 + n // 2048
    order = (random.permutation(-(-n // run))[:, None] * run + np.arange(run)).ravel()
    return order[order < n].astype(np.uint32)


def _renumber(names: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(names) > 0, dtype=np.uint32) - 1)[names]


@_kernel
def _move(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    strength: np.ndarray,
    clusters: np.ndarray,
    penalty: float,
    queue: np.ndarray,
) -> None:
    """Put each queued node in its best cluster, and queue the neighbours that it leaves behind."""
    n = len(strength)
    total, link = np.zeros(n), np.zeros(n)
    size, touched = np.zeros(n, np.uint32), np.zeros(n + 1, np.uint32)
    empty, queued = np.zeros(n, np.uint32), np.zeros(n, np.uint32)
    n_empty = 0
    for v in range(n):
        total[clusters[v]] += strength[v]
        size[clusters[v]] += 1
        queued[v] = 1
    for c in range(n):
        if size[c] == 0:
            empty[n_empty] = c
            n_empty += 1
    head, waiting = 0, n
    while waiting:
        v = queue[head]
        head, waiting, queued[v] = (head + 1) % n, waiting - 1, 0
        n_touched = 0
        for e in range(indptr[v], indptr[v + 1]):
            if indices[e] != v:
                c = clusters[indices[e]]
                touched[n_touched] = c
                n_touched += link[c] == 0
                link[c] += weights[e]
        own = best = clusters[v]
        total[own] -= strength[v]
        size[own] -= 1
        cost = penalty * strength[v]
        # The margin keeps rounding from moving a node back and forth for ever.
        top = link[own] - cost * total[own] + 1e-9 * strength[v]
        for i in range(n_touched):
            c = touched[i]
            gain = link[c] - cost * total[c]
            link[c] = 0
            if gain > top:
                best, top = c, gain
        if top < 0 and size[own]:
            n_empty -= 1
            best = empty[n_empty]
        total[best] += strength[v]
        size[best] += 1
        if best == own:
            continue
        clusters[v] = best
        if size[own] == 0:
            empty[n_empty] = own
            n_empty += 1
        for e in range(indptr[v], indptr[v + 1]):
            u = indices[e]
            if not queued[u] and clusters[u] != best:
                queue[(head + waiting) % n] = u
                waiting, queued[u] = waiting + 1, 1


@_kernel
def _refine(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    strength: np.ndarray,
    clusters: np.ndarray,
    penalty: float,
    order: np.ndarray,
) -> np.ndarray:
    """Join each lone node to the best linked part of its own cluster, so parts are connected."""
    n = len(strength)
    total, link = np.zeros(n), np.zeros(n)
    parts, joined, touched = (
        np.zeros(n, np.uint32),
        np.zeros(n, np.uint32),
        np.zeros(n + 1, np.uint32),
    )
    for v in range(n):
        parts[v], total[v] = v, strength[v]
    for v in order:
        if joined[v]:
            continue
        n_touched = 0
        for e in range(indptr[v], indptr[v + 1]):
            u = indices[e]
            if u != v and clusters[u] == clusters[v]:
                touched[n_touched] = parts[u]
                n_touched += link[parts[u]] == 0
                link[parts[u]] += weights[e]
        best, top = v, 0.0
        for i in range(n_touched):
            part = touched[i]
            gain = link[part] - penalty * strength[v] * total[part]
            link[part] = 0
            if gain > top:
                best, top = part, gain
        if best != v:
            parts[v], joined[best] = best, 1
            total[best] += strength[v]
    return parts


@_kernel
def _aggregate(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    parts: np.ndarray,
    by_part: np.ndarray,
    n_parts: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The graph between parts. Edges inside a part go with it anywhere, so they are left out."""
    starts, link = np.zeros(n_parts + 1, np.uint64), np.zeros(n_parts)
    targets, sums = np.empty(len(indices) + 1, np.uint32), np.empty(len(indices), np.float32)
    i = end = 0
    for part in range(n_parts):
        while i < len(by_part) and parts[by_part[i]] == part:
            for e in range(indptr[by_part[i]], indptr[by_part[i] + 1]):
                other = parts[indices[e]]
                if other != part:
                    targets[end] = other
                    end += link[other] == 0
                    link[other] += weights[e]
            i += 1
        for e in range(np.int64(starts[part]), end):
            sums[e], link[targets[e]] = link[targets[e]], 0
        starts[part + 1] = end
    return starts, targets[:end], sums[:end]
