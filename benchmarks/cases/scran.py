"""SCRAN pooling against R's scran."""

from pathlib import Path

import numpy as np
from harness import Case, PeerAbsent, load_cells, timed

from atlasmith.errors import InputError
from atlasmith.normalise.r_engine import r_factors, start_r
from atlasmith.normalise.scran import size_factors


def ours(data: Path) -> tuple[float, np.ndarray]:
    cells = load_cells(data)
    counts, clusters = cells.layers["counts"], cells.obs["cluster"].to_numpy()
    size_factors(counts[:50], np.zeros(50))
    return timed(size_factors, counts, clusters)


def theirs(data: Path) -> tuple[float, np.ndarray]:
    try:
        start_r()
    except InputError as error:
        raise PeerAbsent("install R and scran, then `make env-r`") from error
    cells = load_cells(data)
    seconds, factors = timed(r_factors, cells.layers["counts"], cells.obs["cluster"].to_numpy())
    return seconds, factors.values


def quality(data: Path, found: np.ndarray, expected: np.ndarray) -> str:
    return f"largest relative difference {np.abs(found / expected - 1).max():.0e}"


CASES = [Case("SCRAN pooling", "R scran", 30, ours, theirs, quality)]
