"""What a side-by-side case is, and the data that all cases share."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd

type Contender = Callable[[Path], tuple[float, Any]]
"""From the path of the data to (seconds, result). It runs in a process of its own."""


class PeerAbsent(Exception):
    """The peer is not installed. The message says how to get it."""


@dataclass(frozen=True)
class Case:
    name: str
    peer: str
    target: float
    """How many times faster than the peer ours is meant to be."""
    ours: Contender
    theirs: Contender
    quality: Callable[[Path, Any, Any], str]
    """From the data, our result and the peer's, to a figure in words."""


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def load_cells(path: Path, variable_only: bool = False) -> anndata.AnnData:
    """`X` holds log values and `layers["counts"]` raw counts.

    `obs` has `batch`, `label`, `cluster` and `size_factor`; `var` has `highly_variable`.
    """
    from atlasmith.normalise.cells import log_values

    cells = anndata.read_h5ad(path)
    if variable_only:
        cells = cells[:, cells.var["highly_variable"]].copy()
    cells.layers["counts"] = cells.X
    cells.X = log_values(cells.X, cells.obs["size_factor"].to_numpy())
    return cells


def write_cells(samplesheet: Path, path: Path, **parameters: Any) -> None:
    """Take studies through the pipeline's first steps, to the file that `load_cells` reads."""
    import atlasmith
    from atlasmith.normalise.precluster import precluster
    from atlasmith.store import CountFile

    options = {"benchmark": "none", "final_method": "harmony"} | parameters
    atlas = atlasmith.build(samplesheet, path.parent / "atlas", **options) / "atlas.h5ad"
    counts = CountFile(atlas, "layers/counts")
    obs = counts.obs[["dataset", "label", "size_factor"]].rename(columns={"dataset": "batch"})
    obs["cluster"] = precluster(counts, 0).astype(np.int32)
    anndata.AnnData(counts.take(), obs, counts.var).write_h5ad(path)


def measure(contender: Contender, data: Path) -> tuple[float, float, Any]:
    """Seconds, peak memory in GB with the loaded data, and the result."""
    # A spawned process would start with this one's peak as its own.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_run, contender, data).result()


def _run(contender: Contender, data: Path) -> tuple[float, float, Any]:
    seconds, result = contender(data)
    peak = max(map(peak_gigabytes, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)))
    return seconds, peak, result


def peak_gigabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def markdown(table: pd.DataFrame) -> str:
    """A table of numbers, with its index as the first column."""
    rows = [[table.index.name, *table], ["---", *["--:"] * table.shape[1]]]
    rows += [
        [name, *("" if np.isnan(value) else f"{value:g}" for value in row)]
        for name, row in table.iterrows()
    ]
    return "\n".join(map(markdown_row, rows))


def markdown_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
