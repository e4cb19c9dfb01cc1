"""Which rule removed each cell, and the thresholds of the samplesheet."""

import logging

import numpy as np
import pandas as pd

from atlasmith.inputs.row import Row

log = logging.getLogger(__name__)

THRESHOLDS = {
    "min_genes": ("n_genes", np.less),
    "max_genes": ("n_genes", np.greater),
    "min_counts": ("total_counts", np.less),
    "max_counts": ("total_counts", np.greater),
    "max_pct_mito": ("pct_mito", np.greater),
}


class Removals:
    """Rules in the order that they apply. A cell counts against the first that removes it."""

    def __init__(self, n_cells: int) -> None:
        self.rules: list[str] = []
        self._codes = np.zeros(n_cells, int)

    @property
    def kept(self) -> np.ndarray:
        return self._codes == 0

    def remove(self, rule: str, cells: np.ndarray | pd.Series) -> None:
        self.rules.append(rule)
        self._codes[self.kept & np.asarray(cells, bool)] = len(self.rules)

    def column(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self._codes, ["", *self.rules])


def row_values(cells: pd.DataFrame, rows: list[Row], name: str) -> pd.Series:
    """For each cell, what its row of the samplesheet gives in a column."""
    return cells["part"].astype("str").map({row.key: getattr(row, name) for row in rows})


def apply_thresholds(
    removals: Removals, cells: pd.DataFrame, rows: list[Row], min_genes: int
) -> None:
    for rule, (column, beyond) in THRESHOLDS.items():
        limits = row_values(cells, rows, rule).astype(float)
        if rule == "min_genes":
            limits = limits.fillna(min_genes)
        if limits.notna().any():
            removals.remove(rule, beyond(cells[column], limits))
    for row in rows:
        if row.max_pct_mito is not None and not cells["pct_mito"][cells["part"] == row.key].any():
            log.warning(f"{row.place}: no mitochondrial counts, so max_pct_mito removes nothing.")
