"""One output of an integration, reduced to what the metrics need."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from atlasmith.methods.contract import Integration
from atlasmith.numerics.matrices import Matrix, groups, moments
from atlasmith.numerics.pca import pca


@dataclass(frozen=True)
class Features:
    """What is kept of corrected expression. `mean` and `variance` are batches by genes."""

    genes: np.ndarray | None
    """Its columns' positions among the unintegrated genes, if known."""
    mean: np.ndarray
    """Zero where no cell of the batch has a positive value."""
    variance: np.ndarray
    batch_pcs: list[np.ndarray]


@dataclass(frozen=True)
class Output:
    embedding: np.ndarray | None = None
    """For corrected features, their 50 principal components."""
    graph: sparse.csr_matrix | None = None
    features: Features | None = None


def reduce_output(
    integration: Integration, kind: str, batches: np.ndarray, genes: np.ndarray | None, seed: int
) -> Output:
    """The integration's "features", "embedding" or "graph". A graph that it has is kept."""
    if kind == "graph":
        return Output(graph=integration.graph)
    if kind == "embedding":
        return Output(np.asarray(integration.embedding, np.float32), integration.graph)
    assert integration.features is not None
    mean, variance, batch_pcs = zip(
        *(_summarise(integration.features[rows], seed) for rows in groups(batches)), strict=True
    )
    features = Features(genes, np.array(mean), np.array(variance), list(batch_pcs))
    return Output(pca(integration.features, seed=seed).scores, integration.graph, features)


def leading_components(embedding: np.ndarray, seed: int) -> np.ndarray:
    """Up to 50 components. Regression does not see a rotation, so a narrow embedding needs none."""
    return embedding if embedding.shape[1] <= 50 else pca(embedding, seed=seed).scores


def _summarise(values: Matrix, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    mean, variance = moments(values)
    expressed = np.asarray((values > 0).sum(axis=0)).ravel() > 0
    return mean * expressed, variance, pca(values, seed=seed).scores
