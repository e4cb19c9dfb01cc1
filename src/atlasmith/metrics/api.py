"""`atlasmith.score`: every metric of one integration."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from atlasmith.errors import InputError
from atlasmith.methods.contract import Integration
from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.from_anndata import checked, read_before, read_cells
from atlasmith.metrics.grade import grade
from atlasmith.metrics.output import reduce_output
from atlasmith.metrics.table import METRICS


def score(
    adata: AnnData,
    integration: Integration | np.ndarray | sparse.csr_matrix,
    batch_key: str = "batch",
    label_key: str | None = None,
    output: str | None = None,
    pseudotime_key: str | None = None,
    seed: int = 0,
) -> pd.Series:
    """The raw metrics, by name. One that does not apply is NaN; `.attrs["missing"]` says why.

    `adata.X` holds the unintegrated log values, best on all genes. `integration` is a method's
    result, or a bare embedding or sparse graph. Of a result with several, `output` picks
    "embedding", "features" or "graph"; by default the first of those. Corrected features are taken
    to be the genes of `adata`, or those marked `highly_variable`.
    """
    if isinstance(integration, np.ndarray | pd.DataFrame):
        integration = Integration(embedding=np.asarray(integration))
    elif sparse.issparse(integration):
        integration = Integration(graph=integration)
    parts: dict[str, Any] = {
        kind: checked(f"The {kind}", kind, values, adata.n_obs)
        for kind in ("embedding", "features", "graph")
        if (values := getattr(integration, kind, None)) is not None
    }
    kind = output or next(iter(parts), "embedding, features or graph")
    if kind not in parts:
        raise InputError(f"The integration has no {kind}.")
    cells = read_cells(adata.obs, batch_key, label_key, pseudotime_key)
    genes = _feature_genes(adata.var, parts[kind].shape[1])
    reduced = reduce_output(Integration(**parts), kind, cells.batches, genes, seed)
    grades = grade(Evidence(reduced, cells, read_before(adata.X, adata.var, cells, seed), seed))
    values = pd.Series(grades.values, index=list(METRICS), dtype=float)
    values.attrs["missing"] = grades.missing
    return values


def _feature_genes(var: pd.DataFrame, width: int) -> np.ndarray | None:
    options = np.arange(len(var)), np.flatnonzero(var.get("highly_variable", []))
    return next((genes for genes in options if len(genes) == width), None)
