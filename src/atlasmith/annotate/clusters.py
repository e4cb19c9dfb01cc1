"""Nested Leiden clusters, named like `0.4.1`."""

import numpy as np
import pandas as pd

from atlasmith.numerics.leiden import leiden
from atlasmith.numerics.neighbours import neighbour_graph

TOP_RESOLUTION = 0.01
SMALLEST_SPLIT = (3, 50, 30, 10)
"""At each level, a parent with fewer cells is left whole."""


def nested_clusters(
    embedding: np.ndarray, neighbours: int = 30, resolution: float = 0.2, seed: int = 0
) -> pd.DataFrame:
    """Columns `leiden_1` to `leiden_4`. Each level splits its parent on a graph of that alone."""
    groups: dict[tuple[int, ...], np.ndarray] = {(): np.arange(len(embedding))}
    whole: set[tuple[int, ...]] = set()
    columns = {}
    for level, smallest in enumerate(SMALLEST_SPLIT, 1):
        children: dict[tuple[int, ...], np.ndarray] = {}
        for path, cells in groups.items():
            parts = np.zeros(len(cells), int)
            if len(cells) >= smallest and path not in whole:
                graph = neighbour_graph(embedding[cells], min(neighbours, len(cells)))
                parts = leiden(graph, resolution if path else TOP_RESOLUTION, seed)
                if path and not parts.any():
                    # The same cells, resolution and seed would give the same answer again.
                    whole.add(path)
            if path in whole:
                whole.add((*path, 0))
            children |= {(*path, part): cells[parts == part] for part in range(parts.max() + 1)}
        groups = children
        codes = np.empty(len(embedding), np.int32)
        for code, cells in enumerate(groups.values()):
            codes[cells] = code
        names = [".".join(map(str, path)) for path in groups]
        columns[f"leiden_{level}"] = pd.Categorical.from_codes(codes, names)
    return pd.DataFrame(columns)


def parent(cluster: str) -> str:
    """The name of the cluster one level up; empty at the top."""
    return cluster.rpartition(".")[0]
