"""A quick look at a count file, for checking a samplesheet before any heavy work."""

from dataclasses import dataclass

import pandas as pd

from atlasmith.inputs.counts import open_counts
from atlasmith.inputs.row import Row


@dataclass(frozen=True)
class Probe:
    row: Row
    slot: str
    shape: tuple[int, int]
    cells: pd.DataFrame
    features: pd.DataFrame


def probe(row: Row) -> Probe:
    """A file's tables. Raises InputError unless a sample of its values is raw counts."""
    source = open_counts(row)
    return Probe(row, source.slot, source.shape, source.cells, source.features)
