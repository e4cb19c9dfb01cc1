"""What a metric is given: one output, the cells, and results that metrics share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from atlasmith.metrics.cells import Cells
from atlasmith.metrics.graphs import fold_onto
from atlasmith.metrics.output import Output
from atlasmith.numerics.neighbours import connectivities, self_neighbours

if TYPE_CHECKING:
    from atlasmith.metrics.before import Before


class NotApplicable(Exception):
    """The metric means nothing here. The message is the reason that users see."""


@dataclass
class Evidence:
    output: Output
    cells: Cells
    unintegrated: "Before | None"
    seed: int = 0
    louvain: bool = False
    memo: dict[Callable, Any] = field(default_factory=dict)

    @property
    def embedding(self) -> np.ndarray:
        assert self.output.embedding is not None, 'the metric needs "coordinates"'
        return self.output.embedding

    @property
    def before(self) -> "Before":
        assert self.unintegrated is not None, 'the metric needs "expression"'
        return self.unintegrated

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """One search serves the 15-neighbour graph and kBET's 50."""
        return self_neighbours(self.embedding, 50)

    @cached_property
    def graph(self) -> sparse.csr_matrix:
        if self.output.graph is None:
            return connectivities(*(np.ascontiguousarray(part[:, :15]) for part in self.neighbours))
        graph = sparse.csr_matrix(self.output.graph, dtype=np.float32, copy=True)
        graph.eliminate_zeros()
        return graph

    @cached_property
    def labelled_graph(self) -> sparse.csr_matrix:
        """The graph among labelled cells, in which a path through unlabelled ones is an edge."""
        return fold_onto(self.graph, self.cells.labelled)

    @property
    def random(self) -> np.random.Generator:
        """A fresh generator, so that every output is graded on the same sampled cells."""
        return np.random.default_rng(self.seed)


def once[T](function: Callable[[Evidence], T]) -> Callable[[Evidence], T]:
    """Compute a result once an output, however many metrics ask for it."""

    @wraps(function)
    def remembered(evidence: Evidence) -> T:
        if function not in evidence.memo:
            evidence.memo[function] = function(evidence)
        return evidence.memo[function]

    return remembered


NEEDS: dict[str, tuple[Callable[[Evidence], object], str]] = {
    "batches": (lambda e: e.cells.batches.any(), "there is one batch"),
    "labels": (lambda e: len(e.cells.labelled), "no cell has a label"),
    "types": (lambda e: len(e.cells.census) > 1, "there is one label"),
    "isolated": (lambda e: len(e.cells.isolated), "every label is in every batch"),
    "pseudotime": (lambda e: e.cells.pseudotime is not None, "no pseudotime was given"),
    "coordinates": (lambda e: e.output.embedding is not None, "the output is a graph"),
    "features": (lambda e: e.output.features, "the output is not corrected expression"),
    "expression": (lambda e: e.unintegrated, "there is no expression matrix"),
}
