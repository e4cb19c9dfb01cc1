"""A small UMAP of each output, all of the same cells, for the report."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.graphs import fold_onto
from atlasmith.numerics.neighbours import neighbour_graph
from atlasmith.numerics.umap import umap

SHOWN_CELLS = 3_000
COLUMNS = ["name", "x", "y", "batch", "label"]


@dataclass(frozen=True)
class Shown:
    rows: np.ndarray
    table: pd.DataFrame
    """Their `batch` and `label`."""


def small_umap(name: str, evidence: Evidence, shown: Shown) -> pd.DataFrame:
    rows = shown.rows
    if evidence.output.embedding is None:
        points, graph = evidence.before.pcs[rows], fold_onto(evidence.graph, rows)[rows][:, rows]
    elif len(rows) == len(evidence.cells):
        points, graph = evidence.embedding, evidence.graph
    else:
        points = evidence.embedding[rows]
        graph = neighbour_graph(points)
    x, y = umap(graph, points, evidence.seed).astype(np.float64).round(3).T
    return shown.table.assign(name=name, x=x, y=y)[COLUMNS]
