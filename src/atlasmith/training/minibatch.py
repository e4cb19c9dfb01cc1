"""Sparse counts as the networks see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse


@dataclass(frozen=True)
class Minibatch:
    """Some rows of a count matrix, which is never copied."""

    counts: sparse.csr_matrix
    all_batches: np.ndarray
    rows: np.ndarray
    device: torch.device
    fused: bool
    """Whether to use the sparse CPU kernels, or plain torch on a dense copy of the rows."""

    @cached_property
    def batches(self) -> torch.Tensor:
        return torch.from_numpy(self.all_batches[self.rows, None]).to(self.device)

    @cached_property
    def dense(self) -> torch.Tensor:
        return torch.from_numpy(self.counts[self.rows].toarray()).to(self.device)


class TrainingCells:
    """Counts on the model's genes, with batch codes and label codes (-1 for none)."""

    def __init__(
        self,
        counts: sparse.csr_matrix,
        batches: np.ndarray,
        labels: np.ndarray,
        device: torch.device,
    ) -> None:
        self.counts = counts.astype(np.float32, copy=False)
        self.batches = batches.astype(np.int64)
        self.labels = labels.astype(np.int64)
        self.device = device
        self.fused = device.type == "cpu"

    def __len__(self) -> int:
        return self.counts.shape[0]

    def take(self, rows: np.ndarray) -> Minibatch:
        return Minibatch(self.counts, self.batches, rows, self.device, self.fused)

    def split(self, rows: np.ndarray, size: int) -> list[Minibatch]:
        """Minibatches of nearly equal size, so that the last is never a single cell."""
        return [self.take(part) for part in np.array_split(rows, -(-len(rows) // size))]
