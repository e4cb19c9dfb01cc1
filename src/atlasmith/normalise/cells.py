"""The merged counts seen through their size factors."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.store import CountFile, load


def log_values(counts: sparse.csr_matrix, factors: np.ndarray) -> sparse.csr_matrix:
    """log(1 + count / factor) in float32, sharing the counts' index arrays."""
    data = np.repeat((1 / factors).astype(np.float32), np.diff(counts.indptr))
    np.multiply(data, counts.data, out=data, dtype=np.float32, casting="unsafe")
    np.log1p(data, out=data)
    return sparse.csr_matrix((data, counts.indices, counts.indptr), shape=counts.shape)


class NormalisedCells:
    """The cells that passed the size-factor cuts. `cells` are ascending positions among those."""

    def __init__(self, merged: Path, normalised: Path) -> None:
        self.file = CountFile(merged / "counts.h5ad")
        self.rows: np.ndarray = load(normalised / "factors.h5", "rows")
        self.factors: np.ndarray = load(normalised / "factors.h5", "size_factor")
        self._repaired: np.ndarray = load(normalised / "factors.h5", "repaired")

    @cached_property
    def obs(self) -> pd.DataFrame:
        obs = self.file.obs.iloc[self.rows]
        for name in obs.select_dtypes("category"):
            obs[name] = obs[name].cat.remove_unused_categories()
        return obs.assign(size_factor=self.factors, size_factor_repaired=self._repaired)

    @property
    def var(self) -> pd.DataFrame:
        return self.file.var

    @cached_property
    def measured(self) -> pd.DataFrame:
        """Genes by studies: whether the study lists the gene."""
        return load(self.file.path, "varm/measured")

    def listed(self, batches: np.ndarray, cells: np.ndarray | None = None) -> np.ndarray:
        """Batches by genes: the share of the batch's cells whose study lists the gene."""
        studies = self.obs["study"] if cells is None else self.obs["study"].iloc[cells]
        columns = self.measured.columns.get_indexer(studies)
        members = np.zeros((batches.max() + 1, self.measured.shape[1]))
        np.add.at(members, (batches, columns), 1)
        sizes = np.maximum(members.sum(axis=1, keepdims=True), 1)
        return members @ self.measured.to_numpy(float).T / sizes

    def counts(
        self, cells: np.ndarray | None = None, genes: np.ndarray | None = None
    ) -> sparse.csr_matrix:
        return self.file.take(self.rows if cells is None else self.rows[cells], genes)

    def count_blocks(
        self, cells: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, sparse.csr_matrix]]:
        """Yield (positions, their counts on all genes)."""
        for rows, block in self.file.blocks(self.rows if cells is None else self.rows[cells]):
            yield np.searchsorted(self.rows, rows), block

    def log_blocks(
        self, cells: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, sparse.csr_matrix]]:
        """Yield (positions, their log values on all genes)."""
        for positions, block in self.count_blocks(cells):
            yield positions, log_values(block, self.factors[positions])
