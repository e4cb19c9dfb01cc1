"""batchelor's fastMNN (Haghverdi et al. 2018): merge batches along their mutual neighbours."""

import numpy as np

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.numerics.matrices import groups, moments, product, unit_rows
from atlasmith.numerics.neighbours import mutual_neighbours, nearest, neighbour_matrix
from atlasmith.numerics.pca import decompose

COMPONENTS = 50
NEIGHBOURS = 20
BANDWIDTH = 3
"""The kernel's reach, in median neighbour distances."""


def fastmnn(data: MethodInput) -> Integration:
    values, batches = unit_rows(data.values), groups(data.batches)
    # Every batch has the same say in the axes, whatever its size.
    centre = np.mean([moments(values[rows])[0] for rows in batches], axis=0)
    weights = np.bincount(data.batches)[data.batches] ** -0.5
    fit = decompose(values, COMPONENTS, centre, data.seed, weights)
    embedding = np.empty_like(fit.scores)
    embedding[np.concatenate(batches)] = _merge([fit.scores[rows] for rows in batches])
    features = None if data.embedding_only else embedding @ fit.loadings.T
    return Integration(embedding=embedding, features=features)


def _merge(batches: list[np.ndarray]) -> np.ndarray:
    reference = batches[0]
    directions: list[np.ndarray] = []
    for new in batches[1:]:
        for direction in directions:
            new = _flatten(new, direction)
        pairs = mutual_neighbours(new, reference, NEIGHBOURS)
        directions.append(unit_rows(_corrections(new, reference, pairs).mean(0, keepdims=True))[0])
        reference, new = _flatten(reference, directions[-1]), _flatten(new, directions[-1])
        shift = _smooth(new, new[np.unique(pairs[0])], _corrections(new, reference, pairs))
        reference = np.concatenate([reference, new + shift])
    return reference


def _flatten(cells: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Give every cell the same, mean coordinate along a unit vector."""
    along = cells @ direction
    return cells + np.outer(along.mean() - along, direction)


def _corrections(
    new: np.ndarray, reference: np.ndarray, pairs: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """For each paired new cell, the mean vector to its partners. The pairs are sorted by it."""
    paired, starts, counts = np.unique(pairs[0], return_index=True, return_counts=True)
    partners = np.add.reduceat(reference[pairs[1]], starts) / counts[:, None].astype(np.float32)
    return partners - new[paired]


def _smooth(cells: np.ndarray, paired: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    """The tricube-weighted mean correction of each cell's nearest paired cells."""
    found, distances = nearest(cells, paired, NEIGHBOURS)
    reach = np.maximum(BANDWIDTH * distances[:, [(found.shape[1] - 1) // 2]], 1e-8)
    weights = (1 - np.minimum(distances / reach, 1) ** 3) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    return product(neighbour_matrix(found, weights, len(paired)), corrections)
