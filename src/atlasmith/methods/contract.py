"""What every integration method takes and gives."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class MethodInput:
    """Cells by variable genes. Batches and labels are codes, in the sorted order of their names."""

    values: sparse.csr_matrix | np.ndarray
    """Log-normalised float32 values; dense when scaled."""
    counts: sparse.csr_matrix | None
    batches: np.ndarray
    labels: np.ndarray
    """-1 where a cell has no label."""
    seed: int = 0
    max_epochs: int | None = None
    device: str = "cpu"
    pcs: np.ndarray | None = None
    """The 50 principal components of `values`, where they are already known."""
    start: dict[str, np.ndarray] | None = None
    """The `state` of the method that this one continues, where that has already run."""


@dataclass(frozen=True)
class Integration:
    """A method's result, with one row a cell in the input's order."""

    embedding: np.ndarray | None = None
    graph: sparse.csr_matrix | None = None
    features: np.ndarray | None = None
    state: dict[str, np.ndarray] | None = None
    """Trained weights that another method can continue from."""
