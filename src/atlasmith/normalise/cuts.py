"""Find cells whose size factor would blow their counts up."""

import numpy as np
import pandas as pd


def degenerate(
    factors: np.ndarray, totals: np.ndarray, datasets: np.ndarray, rule: str
) -> np.ndarray:
    """`fixed` is the paper's rule. `relative` judges a cell against its own dataset's medians."""
    cells = pd.DataFrame({"factor": factors, "total": totals / factors})
    if rule == "fixed":
        return ((cells["factor"] < 0.01) | (cells["total"] > 1e5)).to_numpy()
    relative = cells / cells.groupby(datasets).transform("median")
    return ((relative["factor"] < 0.01) & (relative["total"] > 10)).to_numpy()
