"""scGraph (Wang et al. 2025): whether cell types keep the distances they have in each batch."""

import numpy as np
import pandas as pd

from atlasmith.metrics.cells import Cells
from atlasmith.metrics.evidence import Evidence, NotApplicable

MIN_BATCH, MIN_LABEL = 100, 10
GENES, COMPONENTS = 1000, 10
TRIMMED = 0.05


def scgraph(evidence: Evidence) -> float:
    """The mean, over types, of the correlation of its distances, each weighted by nearness."""
    after = type_distances(evidence.embedding, evidence.cells.labels, evidence.cells)
    correlations = []
    for was, now in zip(evidence.before.type_distances.T, after.T, strict=True):
        others = was > 0
        if others.sum() > 1 and np.ptp(was[others]):
            covariance = np.cov(was[others], now[others], aweights=1 / was[others])
            spread = np.sqrt(covariance.diagonal().prod())
            correlations.append(covariance[0, 1] / spread if spread > 0 else 0)
    if not correlations:
        raise NotApplicable(f"no batch of {MIN_BATCH} cells has three common labels")
    return np.mean(correlations)


def type_distances(points: np.ndarray, labels: np.ndarray, cells: Cells) -> np.ndarray:
    """Between labels' trimmed means, each column over its largest; NaN if rare or absent."""
    centres = np.full((len(cells.census), points.shape[1]), np.nan)
    for label in np.intersect1d(labels, np.flatnonzero(cells.census.sum(axis=1) >= MIN_LABEL)):
        ordered = np.sort(points[labels == label], axis=0)
        cut = int(TRIMMED * len(ordered))
        centres[label] = ordered[cut : len(ordered) - cut].mean(axis=0, dtype=np.float64)
    distances = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
    return distances / np.fmax.reduce(distances, initial=1e-30)


def consensus(distances: list[np.ndarray], n_labels: int) -> np.ndarray:
    """The mean of the batches' distances, for each pair over the batches that have both."""
    stacked = np.reshape(distances, (len(distances), n_labels, n_labels))
    with np.errstate(invalid="ignore"):
        return np.nansum(stacked, axis=0) / np.isfinite(stacked).sum(axis=0)


def dispersed_genes(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """scGraph's genes, by Seurat's dispersion in 20 bins, from moments of values not logged."""
    bins = pd.cut(np.log1p(mean), 20, labels=False)
    with np.errstate(invalid="ignore", divide="ignore"):
        dispersion = pd.Series(np.log(variance / mean)).where(variance > 0)
    binned = dispersion.groupby(bins)
    scores = ((dispersion - binned.transform("mean")) / binned.transform("std")).fillna(1)
    return np.sort(scores[dispersion.notna()].nlargest(GENES, keep="all").index)
