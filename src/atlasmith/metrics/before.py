"""The unintegrated data on all genes, reduced once to what outputs are compared with."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.metrics import scgraph
from atlasmith.metrics.cell_cycle import phase_genes, phase_weights
from atlasmith.metrics.cells import Cells
from atlasmith.metrics.graphs import fold_onto
from atlasmith.numerics.matrices import groups
from atlasmith.numerics.neighbours import neighbour_graph
from atlasmith.numerics.pca import FITTED_CELLS, pca, streamed_pca
from atlasmith.numerics.regression import variance_explained
from atlasmith.variable_genes.cell_ranger import GeneMoments

type Blocks = Callable[[np.ndarray | None], Iterator[sparse.csr_matrix]]
"""Yields the float32 log values of the given ascending cells, or of all for None."""


@dataclass(frozen=True)
class Before:
    pcs: np.ndarray
    batch_variance: float
    """The share of the variance of `pcs` that batches explain."""
    mean: np.ndarray
    """Batches by genes, as is `variance`."""
    variance: np.ndarray
    cycle: np.ndarray
    """Each cell's S and G2/M scores."""
    cycle_variance: np.ndarray
    """The share of each batch's variance that they explain; 0 without the marker genes."""
    batch_graph: sparse.csr_matrix
    """The labelled cells' neighbours within their own batch."""
    type_distances: np.ndarray
    """scGraph's consensus, labels by labels."""


def measure_before(blocks: Blocks, cells: Cells, genes: pd.DataFrame, seed: int = 0) -> Before:
    """Memory is bounded: at most `FITTED_CELLS` cells' values are held at once."""
    pcs = streamed_pca(blocks, len(cells), seed=seed).scores
    phases, batches = phase_genes(genes), groups(cells.batches)
    mean, variance = np.zeros((2, len(batches), len(genes)))
    cycle, cycle_variance = np.zeros((len(cells), 2)), np.zeros(len(batches))
    graphs, distances = [], []
    for batch, rows in enumerate(batches):
        own = _restrict(blocks, rows)
        mean[batch], variance[batch] = _moments(own(None), len(genes))
        weights = phase_weights(phases, mean[batch])
        cycle[rows] = np.concatenate([block @ weights for block in own(None)])
        own_pcs = streamed_pca(own, len(rows), seed=seed).scores
        cycle_variance[batch] = variance_explained(own_pcs, cycle[rows])
        graphs.append(neighbour_graph(own_pcs))
        if len(rows) >= scgraph.MIN_BATCH and (cells.labels[rows] >= 0).any():
            unlogged = _moments((block.expm1() for block in own(None)), len(genes))
            if len(chosen := scgraph.dispersed_genes(*unlogged)):
                values = sparse.vstack([block[:, chosen] for block in own(None)], format="csr")
                points = pca(values, scgraph.COMPONENTS, seed).scores
                distances.append(scgraph.type_distances(points, cells.labels[rows], cells))
    place = np.argsort(np.concatenate(batches))
    graph = sparse.block_diag(graphs, format="csr")[place][:, place]
    return Before(
        pcs,
        variance_explained(pcs, cells.batches),
        mean,
        variance,
        cycle,
        cycle_variance,
        fold_onto(graph, cells.labelled),
        scgraph.consensus(distances, len(cells.census)),
    )


def _restrict(blocks: Blocks, rows: np.ndarray) -> Blocks:
    """The blocks of some cells alone, which are read only once if they are few enough to hold."""
    if len(rows) > FITTED_CELLS:
        return lambda asked: blocks(rows if asked is None else rows[asked])
    held = list(blocks(rows))
    return lambda asked: iter(held if asked is None else [sparse.vstack(held, format="csr")[asked]])


def _moments(blocks: Iterator[sparse.csr_matrix], n_genes: int) -> tuple[np.ndarray, np.ndarray]:
    moments = GeneMoments(1, n_genes)
    for block in blocks:
        moments.add(block, np.zeros(block.shape[0], np.int64))
    return moments.mean[0], moments.variance[0]
