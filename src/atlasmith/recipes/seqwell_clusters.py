"""Seurat's standard clustering of CCA-aligned samples, and which cluster looks like debris."""

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.inputs.study_counts import StudyCounts
from atlasmith.methods.cca import cca
from atlasmith.normalise.cells import log_values
from atlasmith.numerics.leiden import leiden
from atlasmith.numerics.matrices import groups
from atlasmith.numerics.neighbours import neighbour_matrix, self_neighbours
from atlasmith.numerics.pca import pca
from atlasmith.numerics.scaling import SEURAT_CAP, scale
from atlasmith.parameters.studies import PrepareSettings
from atlasmith.variable_genes.vst import vst_genes
from atlasmith.vocabulary import MIN_BATCH_CELLS

N_GENES = 2000
NEIGHBOURS = 20
MIN_JACCARD = 1 / 15
POOR = 1.5
"""The least product of a proposed cluster's fold loss in genes and fold gain in mitochondria."""


def cluster_samples(
    counts: StudyCounts,
    rows: np.ndarray,
    genes: np.ndarray,
    samples: np.ndarray,
    totals: np.ndarray,
    n_components: int,
    resolution: float,
    settings: PrepareSettings,
) -> np.ndarray:
    """The clusters of `rows`, numbered from the largest. `samples` and `totals` are per row."""
    if len(rows) < MIN_BATCH_CELLS:
        return np.zeros(len(rows), int)
    # A sample too small for anchors is aligned as part of the largest one.
    sizes = np.bincount(samples)
    samples = np.where(sizes[samples] < MIN_BATCH_CELLS, sizes.argmax(), samples)
    ranked = [vst_genes(counts.sample(rows[own], genes), N_GENES) for own in groups(samples)]
    values = log_values(counts.take(rows, genes[shared_genes(ranked, N_GENES)]), totals / 1e4)
    aligned = scale(cca(values, samples, settings.seed), SEURAT_CAP)
    graph = shared_neighbour_graph(pca(aligned, n_components, settings.seed).scores)
    return leiden(graph, resolution, settings.seed, louvain=settings.louvain)


def shared_genes(ranked: list[np.ndarray], n: int) -> np.ndarray:
    """The n genes that most samples list, ties going to the better median rank; ascending."""
    ranks = pd.concat(pd.Series(np.arange(len(genes)), genes) for genes in ranked)
    votes = ranks.groupby(level=0).agg(["size", "median"])
    return np.sort(votes.sort_values(["size", "median"], ascending=[False, True]).index[:n])


def shared_neighbour_graph(points: np.ndarray) -> sparse.csr_matrix:
    """Edges weighted by the Jaccard index of two cells' neighbourhoods."""
    found, _ = self_neighbours(points, NEIGHBOURS)
    members = neighbour_matrix(found, np.ones(found.shape, np.float32), len(found))
    graph = members @ members.T
    graph.data /= 2 * found.shape[1] - graph.data
    graph.data[graph.data < MIN_JACCARD] = 0
    graph.setdiag(0)
    graph.eliminate_zeros()
    return graph


def describe_clusters(quality: pd.DataFrame, clusters: pd.Series) -> pd.DataFrame:
    """Each cluster's median QC figures. At most one, which stands out as poor, is `proposed`."""
    figures = quality[["n_genes", "total_counts", "pct_mito", "pct_intronic"]]
    grouped = figures.groupby(clusters.astype(float))
    table = grouped.median()
    others = pd.DataFrame(
        [figures[clusters.notna() & clusters.ne(f"{name:.0f}")].median() for name in table.index],
        table.index,
    )
    # One percentage point on both sides keeps two tiny shares from making a large ratio.
    fewer_genes = others["n_genes"] / table["n_genes"]
    more_mito = (table["pct_mito"] + 1) / (others["pct_mito"] + 1)
    poorness = (fewer_genes * more_mito).where(fewer_genes > 1, 0)
    table.insert(0, "cells", grouped.size())
    table["proposed"] = (poorness == poorness.max()) & (poorness > POOR)
    return table.rename(index="{:.0f}".format).rename_axis("cluster").reset_index()
