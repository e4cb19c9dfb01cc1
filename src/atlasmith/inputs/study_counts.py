"""The counts of a study's files, streamed as one matrix over the union of their genes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.inputs.regroup import regroup
from atlasmith.store import CountFile


class StudyCounts:
    """`rows` are ascending cells of the study, and `genes` positions in `symbols`."""

    def __init__(self, parts: list[Path]) -> None:
        self.files = [CountFile(part / "counts.h5ad") for part in parts]
        self.starts = np.cumsum([0, *(file.shape[0] for file in self.files)])
        listed = [file.var["symbol"].astype("str") for file in self.files]
        self.symbols = pd.Index(pd.concat(listed).unique())
        self.positions = [self.symbols.get_indexer(symbols) for symbols in listed]
        n_files = np.bincount(np.concatenate([np.unique(p) for p in self.positions]))
        self.in_every_file = np.flatnonzero(n_files == len(parts))

    def blocks(
        self, rows: np.ndarray, genes: np.ndarray | None = None
    ) -> Iterator[sparse.csr_matrix]:
        genes = np.arange(len(self.symbols)) if genes is None else genes
        column = np.full(len(self.symbols), -1)
        column[genes] = np.arange(len(genes))
        own_rows = np.split(rows, np.searchsorted(rows, self.starts[1:-1]))
        for number, file in enumerate(self.files):
            for _, block in file.blocks(own_rows[number] - self.starts[number]):
                yield regroup(block, column[self.positions[number]], len(genes))

    def take(self, rows: np.ndarray, genes: np.ndarray | None = None) -> sparse.csr_matrix:
        return sparse.vstack(list(self.blocks(rows, genes)), format="csr")

    def sample(self, rows: np.ndarray, genes: np.ndarray | None = None) -> sparse.csr_matrix:
        """At most 20,000 evenly spaced rows: enough to choose genes on, in bounded memory."""
        return self.take(rows[:: -(-len(rows) // 20_000)], genes)
