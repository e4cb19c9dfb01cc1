"""From a user's cell table, matrix and embeddings to what the metrics take."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.errors import InputError
from atlasmith.harmonise.columns import listing
from atlasmith.methods.from_anndata import MAX_LOG_VALUE, batch_codes, label_codes
from atlasmith.metrics.before import Before, measure_before
from atlasmith.metrics.cells import Cells
from atlasmith.normalise.cells import log_values
from atlasmith.numerics.matrices import Matrix, all_finite, as_matrix, dense
from atlasmith.numerics.threads import spans

log = logging.getLogger(__name__)

MIN_CELLS = 10
MAX_GROUPS = 5_000
"""More batches or labels than this means that the wrong column was named."""


def read_cells(
    obs: pd.DataFrame,
    batch_key: str,
    label_key: str | None,
    pseudotime_key: str | None = None,
    held_out_key: str | None = None,
) -> Cells:
    if len(obs) < MIN_CELLS:
        raise InputError(f"There are {len(obs)} cells; scoring needs at least {MIN_CELLS}.")
    batches, labels = batch_codes(obs, batch_key), label_codes(obs, label_key)
    for key, codes in ((batch_key, batches), (label_key, labels)):
        if codes.max() >= min(MAX_GROUPS, len(obs) - 1):
            raise InputError(
                f"obs[{key!r}] has {codes.max() + 1:,} different values, too many for batches or "
                "cell types. Name another column."
            )
    held_out = None
    if held_out_key is not None:
        flags = _column(obs, held_out_key, "held_out_key").astype(str).str.lower()
        held_out = flags.isin(["true", "1", "1.0"]).to_numpy() & (labels >= 0)
        if not flags.isin(["true", "false", "1", "0", "1.0", "0.0"]).all() or not held_out.any():
            raise InputError(
                f"held_out_key: obs[{held_out_key!r}] must be true or false for every cell, and "
                "true for some labelled ones."
            )
    return Cells(batches, labels, held_out, read_pseudotime(obs, pseudotime_key))


def read_pseudotime(obs: pd.DataFrame, key: str | None) -> np.ndarray | None:
    if key is None:
        return None
    column = _column(obs, key, "pseudotime_key").astype(object)
    try:
        column = pd.to_numeric(column)
    except ValueError as error:
        raise InputError(f"pseudotime_key: {key!r} must hold numbers or blanks. {error}") from None
    return column.to_numpy(float, na_value=np.nan)


def read_before(matrix: Any, genes: pd.DataFrame, cells: Cells, seed: int) -> Before | None:
    """From a matrix in memory or on disk. Counts are scaled to 10,000 a cell and logged."""
    if matrix is None or matrix.shape[1] < 2:
        return None
    if getattr(matrix, "format", "csr") != "csr":
        matrix = (matrix.to_memory() if hasattr(matrix, "to_memory") else matrix).tocsr()
    spaced = np.unique(np.linspace(0, len(cells) - 1, 500, dtype=int))
    some = sparse.csr_matrix(as_matrix(matrix[spaced])).data
    unlogged = some.min(initial=0) >= 0 and (
        some.max(initial=0) > MAX_LOG_VALUE or (some == np.rint(some)).all()
    )
    if unlogged:
        log.info("X is not logged: the unintegrated data is log(1 + counts per 10,000)")

    def blocks(rows: np.ndarray | None) -> Iterator[sparse.csr_matrix]:
        for part in spans(len(cells) if rows is None else len(rows), 2048):
            block = sparse.csr_matrix(as_matrix(matrix[part if rows is None else rows[part]]))
            if not all_finite(block):
                raise InputError("X holds NaN or infinite values. Remove those cells or genes.")
            if unlogged:
                block = log_values(block, np.maximum(block @ np.ones(block.shape[1]), 1e-9) / 1e4)
            yield block

    return measure_before(blocks, cells, genes, seed)


def checked(name: str, kind: str, values: Any, n_cells: int) -> Matrix:
    """A user's embedding, features or graph as float32, if it has a finite row for every cell."""
    try:
        values = as_matrix(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only.") from None
    width = n_cells if kind == "graph" else max(values.shape[-1:], default=0) or 1
    if values.shape != (n_cells, width):
        raise InputError(
            f"{name} has shape {values.shape}, but must have a row for each of {n_cells:,} cells."
        )
    if not all_finite(values):
        raise InputError(f"{name} holds NaN or infinite values. Remove those cells, or refit it.")
    if kind == "graph" and (values := sparse.csr_matrix(values)).data.min(initial=0) < 0:
        raise InputError(f"{name} has negative weights. Give a graph of connectivities.")
    return dense(values) if kind == "embedding" else values


def _column(obs: pd.DataFrame, key: str, parameter: str) -> pd.Series:
    if key not in obs:
        raise InputError(f"{parameter}: no cell column is {key!r}. There are: {listing(obs)}.")
    return obs[key]
