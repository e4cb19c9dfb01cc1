"""Align all batches at once, by smooth shifts that bring mutual neighbours together.

A batch has one shift for all its cells, and one more near each of some centres. The shifts are a
ridge regression on the gaps between mutual neighbours, so cells that have no counterpart move
only as their batch does.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.linalg import LinearOperator, cg
from scipy.spatial.distance import squareform

from atlasmith.numerics.matrices import even_sample, groups, product, unit_rows
from atlasmith.numerics.neighbours import mutual_pairs, nearest, neighbour_matrix, self_neighbours
from atlasmith.numerics.search import k_means, search_other_batches

FITTED_CELLS = 30_000
ROUNDS = 3
NEIGHBOURS = 10
CENTRES, NEAR_CENTRES = 64, 5
BATCH_RIDGE = 10
DOUBT = 8
"""How fast a pair loses weight once it is longer than the trusted ones."""
APART = 0.25
"""Groups of batches with less than this share of the pairs due by chance have not met."""

type Pairs = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Strength:
    ridge: float
    """The penalty on the shifts near centres, where there are two batches."""
    ridge_growth: float
    """All penalties grow with this power of the number of batches."""
    trusted: float
    """The share of pairs, shortest first, that have full weight."""
    apart: float = APART


def align(
    points: np.ndarray,
    batches: np.ndarray,
    strength: Strength,
    seed: int = 0,
    labels: np.ndarray | None = None,
) -> np.ndarray:
    """The points after their shifts. Given `labels`, a pair must share one, and not -1."""
    batches = np.unique(batches, return_inverse=True)[1]
    n_batches = batches.max() + 1
    if n_batches == 1:
        return points
    fitted = even_sample(batches, FITTED_CELLS, np.random.default_rng(seed))
    aligned, own = points, batches[fitted]
    labelled = np.zeros(len(fitted), int) if labels is None else labels[fitted]
    for _ in range(ROUNDS):
        directions = unit_rows(aligned - aligned[fitted].mean(axis=0))
        sample = directions[fitted]
        pairs = _pairs(sample, own, labelled)
        if not len(pairs[0]):
            return aligned
        weights = _pair_weights(sample, own, pairs, strength.trusted)
        centres = k_means(sample, CENTRES)
        design = _design(directions, batches, centres)
        ridge = np.append(np.full(len(centres), strength.ridge), BATCH_RIDGE)
        ridge = np.tile(ridge, n_batches) * (n_batches / 2) ** strength.ridge_growth
        shifts = _fit(points[fitted], design[fitted], pairs, weights, ridge)
        aligned = points - product(design, shifts)
    # The donors of one study find their neighbours in each other, so the studies come next.
    met = _groups_that_met(own, pairs, strength.apart)
    return align(aligned, met[batches], replace(strength, apart=APART), seed, labels)


def _pairs(points: np.ndarray, batches: np.ndarray, labels: np.ndarray) -> Pairs:
    found = search_other_batches(points, batches, NEIGHBOURS)
    left, right = mutual_pairs(found, found)
    kept = (left < right) & (labels[left] == labels[right]) & (labels[left] >= 0)
    return left[kept], right[kept]


def _pair_weights(
    points: np.ndarray, batches: np.ndarray, pairs: Pairs, trusted: float
) -> np.ndarray:
    """Less for a cell's many pairs, and much less for a long pair, which may join two types.

    Length is measured against how far each cell is from its neighbours in its own batch.
    """
    left, right = pairs
    spacing = np.empty(len(points))
    for rows in groups(batches):
        distances = self_neighbours(points[rows], NEIGHBOURS + 1)[1][:, 1:]
        spacing[rows] = distances.mean(axis=1) + 1e-6 if len(rows) > 1 else 1
    lengths = np.linalg.norm(points[left] - points[right], axis=1) + 1e-6
    lengths = lengths / np.sqrt(spacing[left] * spacing[right])
    excess = np.maximum(lengths / np.quantile(lengths, trusted) - 1, 0)
    partners = np.bincount(np.concatenate(pairs))
    return (1 + DOUBT * excess) ** -4 / (partners[left] * partners[right])


def _design(points: np.ndarray, batches: np.ndarray, centres: np.ndarray) -> sparse.csr_matrix:
    """Cells by shifts. A batch has a column for each centre, and then one for all its cells."""
    near, distances = nearest(points, centres, NEAR_CENTRES)
    squares = distances**2
    shares = np.exp((squares[:, :1] - squares) / (squares[:, 0].mean() / 4 + 1e-12))
    shares /= shares.sum(axis=1, keepdims=True)
    width = len(centres) + 1
    columns = np.pad(near, ((0, 0), (0, 1)), constant_values=width - 1) + width * batches[:, None]
    values = np.pad(shares, ((0, 0), (0, 1)), constant_values=1)
    return neighbour_matrix(columns, values, width * (batches.max() + 1))


def _fit(
    points: np.ndarray,
    design: sparse.csr_matrix,
    pairs: Pairs,
    weights: np.ndarray,
    ridge: np.ndarray,
) -> np.ndarray:
    """Weighted ridge regression of the pairs' gaps, by conjugate gradients."""
    left, right = pairs
    roots = np.sqrt(weights, dtype=np.float32)
    rows = sparse.csr_matrix(sparse.diags(roots) @ (design[left] - design[right]))
    normal = sparse.csr_matrix(rows.T @ rows + sparse.diags(ridge), dtype=np.float32)
    wanted = rows.T @ (roots[:, None] * (points[left] - points[right]))
    size, scale = (wanted.size, wanted.size), np.repeat(1 / normal.diagonal(), points.shape[1])
    operator = LinearOperator(size, lambda x: product(normal, x.reshape(wanted.shape)), dtype="f4")
    shifts, _ = cg(operator, wanted.ravel(), rtol=1e-3, maxiter=200, M=sparse.diags(scale))
    return shifts.reshape(wanted.shape)


def _groups_that_met(batches: np.ndarray, pairs: Pairs, apart: float) -> np.ndarray:
    """A group for each batch. There are always fewer groups than batches."""
    sizes = np.bincount(batches).astype(float)
    found = np.zeros((len(sizes), len(sizes)))
    np.add.at(found, (batches[pairs[0]], batches[pairs[1]]), 1)
    found, due = squareform(found + found.T), squareform(np.outer(sizes, sizes), checks=False)
    ratios = found / due * due.sum() / found.sum()
    return fcluster(linkage(ratios.max() - ratios, "average"), ratios.max() - apart, "distance")
