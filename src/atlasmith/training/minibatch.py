"""Sparse counts as the networks see them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse

_LEFT_OUT = -1e4
"""A logit that gives a gene no share. It is finite, since a study may lack all of the genes."""


class Measured(NamedTuple):
    """Which of the model's genes could have been counted in each cell."""

    genes: np.ndarray
    """Studies by genes."""
    studies: np.ndarray
    """Each cell's row of `genes`."""

    @classmethod
    def of(cls, table: pd.DataFrame, studies: pd.Series) -> "Measured":
        """From an atlas's `varm["measured"]` and `obs["study"]`."""
        return cls(table.to_numpy(bool).T.copy(), table.columns.get_indexer(studies))


class TrainingCells:
    """Counts on the model's genes, with batch codes and label codes (-1 for none)."""

    def __init__(
        self,
        counts: sparse.csr_matrix,
        batches: np.ndarray,
        labels: np.ndarray,
        device: torch.device,
        measured: Measured | None = None,
    ) -> None:
        self.counts = counts.astype(np.float32, copy=False)
        self.batches = batches.astype(np.int64)
        self.labels = labels.astype(np.int64)
        self.device = device
        self.measured = None if measured is None or measured.genes.all() else measured
        self.fused = device.type == "cpu"
        """Whether to use the sparse CPU kernels, or plain torch on a dense copy of the rows."""

    def __len__(self) -> int:
        return self.counts.shape[0]

    def take(self, rows: np.ndarray) -> "Minibatch":
        return Minibatch(self, rows)

    def split(self, rows: np.ndarray, size: int) -> list["Minibatch"]:
        """Minibatches of nearly equal size, so that the last is never a single cell."""
        return [self.take(part) for part in np.array_split(rows, -(-len(rows) // size))]

    def listed_share(self) -> np.ndarray:
        """For each gene, the share of cells in which it was measured."""
        if self.measured is None:
            return np.ones(self.counts.shape[1])
        genes, studies = self.measured
        return np.bincount(studies, minlength=len(genes)) @ genes / len(self)

    @cached_property
    def study_logits(self) -> torch.Tensor:
        assert self.measured is not None
        return torch.tensor(np.float32(_LEFT_OUT) * ~self.measured.genes, device=self.device)


@dataclass(frozen=True)
class Minibatch:
    """Some rows of a count matrix, which is never copied."""

    cells: TrainingCells
    rows: np.ndarray
    shown: float = 1.0
    """The chance that the encoder is shown a count. The decoder is judged on all of them."""
    seed: int = 0
    """It decides which are shown."""

    def head(self, n: int) -> "Minibatch":
        return replace(self, rows=self.rows[:n])

    @cached_property
    def batches(self) -> torch.Tensor:
        return self.of(self.cells.batches)[:, None]

    @cached_property
    def dense(self) -> torch.Tensor:
        return torch.from_numpy(self.cells.counts[self.rows].toarray()).to(self.cells.device)

    def of(self, values: np.ndarray) -> torch.Tensor:
        """These cells' rows of an array that has one for every cell."""
        return torch.from_numpy(values[self.rows]).to(self.cells.device)

    def among_measured(self, logits: torch.Tensor) -> torch.Tensor:
        """Logits that share each cell's counts among the genes that its study measured."""
        if self.cells.measured is None:
            return logits
        return logits + self.cells.study_logits[self.of(self.cells.measured.studies)]
