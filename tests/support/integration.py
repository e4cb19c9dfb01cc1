"""Inputs for the integration methods, and measures of agreement between their outputs."""

from functools import cache
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from atlasmith.methods.contract import MethodInput

PEERS = Path(__file__).parent.parent / "methods" / "peers"


def recorded(name):
    """An array that `PEERS / "record.py"` saved."""
    return np.load(PEERS / "recorded.npz")[name]


@cache
def reference_input(shared):
    """What the original programs were given: log values of 2,000 genes in 1,824 lung cells."""
    adata = anndata.read_h5ad(shared / "reference" / "input.h5ad")
    counts = sparse.csr_matrix(adata.X)[:, adata.var["hvg"].to_numpy()]
    values = (sparse.diags(1 / adata.obs["size_factor"].to_numpy()) @ counts).log1p()
    values.sort_indices()
    batches, labels = (
        pd.factorize(adata.obs[key].astype(str), sort=True)[0] for key in ("batch", "label")
    )
    return MethodInput(values.astype(np.float32), counts, batches, labels)


def planted(sizes=(150, 120, 90), n_genes=120, n_types=3, shift=0.7, seed=0):
    """Cell types in interleaved batches, each batch with its own factor on every gene."""
    rng = np.random.default_rng(seed)
    batches = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    labels = rng.integers(n_types, size=len(batches))
    types = rng.normal(0, 1, (n_types, n_genes))
    effects = rng.normal(0, shift, (len(sizes), n_genes))
    counts = sparse.csr_matrix(rng.poisson(np.exp(types[labels] + effects[batches])))
    return MethodInput(counts.astype(np.float32).log1p(), counts.astype(np.int32), batches, labels)


def neighbours(points, k=15):
    return NearestNeighbors(n_neighbors=k).fit(points).kneighbors(return_distance=False)


def overlap(first, second):
    """The mean share of entries that two lists of neighbours have in common."""
    return np.mean([len(set(a) & set(b)) / len(a) for a, b in zip(first, second, strict=True)])


def edge_jaccard(first, second):
    return (first > 0).multiply(second > 0).nnz / ((first > 0) + (second > 0)).nnz
