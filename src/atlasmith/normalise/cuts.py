"""Find cells whose size factor would blow their counts up."""

import numpy as np
import pandas as pd

from atlasmith.normalise.repair import repair
from atlasmith.normalise.scran import MIN_MEAN
from atlasmith.store import CountFile
from atlasmith.variable_genes.cell_ranger import GeneMoments


def degenerate(
    factors: np.ndarray, totals: np.ndarray, datasets: np.ndarray, rule: str
) -> np.ndarray:
    """`fixed` is the paper's rule. `relative` judges a cell against its own dataset's medians."""
    cells = pd.DataFrame({"factor": factors, "total": totals / factors})
    if rule == "fixed":
        return ((cells["factor"] < 0.01) | (cells["total"] > 1e5)).to_numpy()
    relative = cells / cells.groupby(datasets).transform("median")
    return ((relative["factor"] < 0.01) & (relative["total"] > 10)).to_numpy()


def second_opinion(
    counts: CountFile, factors: np.ndarray, suspect: np.ndarray, datasets: np.ndarray
) -> np.ndarray:
    """The factors, with the suspects' read off the genes that they detect, if that gives more.

    Pooling's noise can put a poor but real cell's factor just above zero as easily as below it.
    How detection grows with depth depends on the technology, so each dataset has its own curve.
    """
    factors = factors.copy()
    for dataset in np.unique(datasets[suspect]):
        rows = np.flatnonzero(datasets == dataset)
        moments = GeneMoments(1, counts.shape[1])
        for part, block in counts.blocks(rows):
            moments.add(block, np.zeros_like(part))
        common = moments.mean[0] >= MIN_MEAN
        detected = np.concatenate([block.sign() @ common for _, block in counts.blocks(rows)])
        estimates = repair(np.where(suspect[rows], 0, factors[rows]), detected)
        factors[rows] = np.maximum(factors[rows], estimates)
    return factors
