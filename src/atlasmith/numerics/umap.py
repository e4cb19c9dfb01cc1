"""UMAP's layout (McInnes et al. 2018) with scanpy's settings, the same on any number of threads."""

import numba
import numpy as np
from scipy import sparse

from atlasmith.numerics.pca import pca
from atlasmith.numerics.threads import spans, thread_map

A, B = 0.583030, 1.334167
"""Similarity in the layout is 1 / (1 + A d^2B): the fit for min_dist 0.5 and spread 1."""

NEGATIVES = 5
CROWD = 16_384
"""Each epoch's repelling cells come from a fresh sample of this size, which stays in the cache."""

DROPPED_BITS = 16
"""Forces are tabulated by the leading bits of the squared distance, which is to within 1%."""


def umap(graph: sparse.csr_matrix, points: np.ndarray, seed: int = 0) -> np.ndarray:
    """Two coordinates a cell for a symmetric graph, starting from the components of `points`."""
    graph = sparse.csr_matrix(graph)
    n = graph.shape[0]
    layout = _start(points, seed)
    if not graph.count_nonzero():
        return layout
    rates = (graph.data / graph.data.max()).astype(np.float32)
    indptr, indices = graph.indptr.astype(np.int64), graph.indices.astype(np.uint32)
    epochs = 500 if n <= 10_000 else 200
    moved = np.empty_like(layout)
    edges, forces, rng = (indptr, indices, rates), _force_tables(), np.random.default_rng(seed)

    def move(rows: slice) -> None:
        _epoch(edges, forces, layout, crowd, moved, rows.start, rows.stop, epoch, epochs, salt)

    for epoch in range(epochs):  # noqa: B007
        crowd, salt = layout[rng.integers(n, size=CROWD)], rng.integers(2**63, dtype=np.uint64)
        thread_map(move, spans(n, 4096))
        layout, moved = moved, layout
    return layout


def _start(points: np.ndarray, seed: int) -> np.ndarray:
    scores = pca(points, 2, seed).scores
    layout = np.random.default_rng(seed).normal(0, 1e-3, (len(points), 2))
    layout[:, : scores.shape[1]] += 10 * scores / np.maximum(np.ptp(scores, axis=0), 1e-30)
    return layout.astype(np.float32)


def _force_tables() -> tuple[np.ndarray, np.ndarray]:
    """The gradients of attraction and repulsion, per unit of offset, by squared distance."""
    bits = np.arange(0x7F800000 >> DROPPED_BITS, dtype=np.int32) << DROPPED_BITS
    square = (bits + (1 << DROPPED_BITS - 1)).view(np.float32).astype(np.float64)
    similarity = 1 / (1 + A * square**B)
    pull = -2 * A * B * square ** (B - 1) * similarity
    push = 2 * B * similarity / (0.001 + square)
    return pull.astype(np.float32), push.astype(np.float32)


@numba.njit(cache=True, fastmath=True, inline="always")
def _step(table: np.ndarray, dx: float, dy: float) -> tuple[np.float32, np.float32]:
    force = table[np.float32(dx * dx + dy * dy).view(np.uint32) >> DROPPED_BITS]
    limit = np.float32(4)
    return min(max(force * dx, -limit), limit), min(max(force * dy, -limit), limit)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _epoch(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    forces: tuple[np.ndarray, np.ndarray],
    layout: np.ndarray,
    crowd: np.ndarray,
    moved: np.ndarray,
    start: int,
    stop: int,
    epoch: int,
    epochs: int,
    salt: np.uint64,
) -> None:
    """Move each cell against the others' last positions, so that no thread sees another's work."""
    (indptr, indices, rates), (pull, push) = edges, forces
    n, speed = np.uint64(len(crowd)), np.float32(1 - epoch / epochs)
    state = salt + np.uint64(start)
    for cell in range(start, stop):
        x, y = layout[cell, 0], layout[cell, 1]
        for edge in range(indptr[cell], indptr[cell + 1]):
            if int(rates[edge] * (epoch + 1)) == int(rates[edge] * epoch):
                continue
            # An edge pulls twice, as it does in umap-learn: once from each of its ends.
            for _ in range(2):
                other = indices[edge]
                dx, dy = _step(pull, x - layout[other, 0], y - layout[other, 1])
                x, y = x + speed * dx, y + speed * dy
            away_x = away_y = np.float32(0)
            for _ in range(NEGATIVES):
                # Knuth's MMIX generator; the high half picks a cell.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = (state >> np.uint64(32)) * n >> np.uint64(32)
                dx, dy = _step(push, x - crowd[other, 0], y - crowd[other, 1])
                away_x, away_y = away_x + dx, away_y + dy
            x, y = x + speed * away_x, y + speed * away_y
        moved[cell, 0], moved[cell, 1] = x, y
