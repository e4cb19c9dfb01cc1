"""What is known about the cells, whichever integration is graded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Cells:
    """Batches and labels are codes from 0, with none unused."""

    batches: np.ndarray
    labels: np.ndarray
    """-1 where a cell has no label."""
    held_out: np.ndarray | None = None
    """True for the cells whose labels supervised methods were not given."""
    pseudotime: np.ndarray | None = None
    """NaN for a cell that is not on the trajectory."""

    def __len__(self) -> int:
        return len(self.batches)

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @cached_property
    def census(self) -> np.ndarray:
        """Cell counts, labels by batches."""
        counts = np.zeros((self.labels.max() + 1, self.batches.max() + 1), np.int64)
        np.add.at(counts, (self.labels[self.labelled], self.batches[self.labelled]), 1)
        return counts

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The cells of each label."""
        return [np.flatnonzero(self.labels == label) for label in range(len(self.census))]

    @cached_property
    def spread(self) -> np.ndarray:
        """The number of batches that each label is in."""
        return np.count_nonzero(self.census, axis=1)

    @cached_property
    def isolated(self) -> np.ndarray:
        return self.most_isolated(np.arange(len(self.census)))

    def most_isolated(self, labels: np.ndarray) -> np.ndarray:
        """Those in the fewest batches; none if each is in every batch that has labels."""
        most, spread = self.census.any(axis=0).sum(), self.spread[labels]
        return labels[(spread == spread.min(initial=most)) & (spread < most)]

    @cached_property
    def mixable(self) -> np.ndarray:
        """The labels whose mixing can be judged: 10 cells or more, in several batches."""
        return np.flatnonzero((self.spread > 1) & (self.census.sum(axis=1) >= 10))
