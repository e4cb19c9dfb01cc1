"""Principal component regression: how much of the variance one covariate explains."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse


def variance_explained(scores: np.ndarray, covariate: ArrayLike) -> float:
    """Σ var(fitted) / Σ var(component), from a linear fit of each column with an intercept.

    A floating-point covariate, of one or more columns, is a quantity. Any other (text, categories,
    integer codes, booleans) names groups. Leave out missing values first. Constant scores give 0.
    """
    centred = scores - scores.mean(axis=0, dtype=np.float64)
    total = np.vdot(centred, centred)
    if total == 0:
        return 0.0
    values = np.asarray(covariate)
    if values.dtype.kind == "f" and not isinstance(
        getattr(covariate, "dtype", None), pd.CategoricalDtype
    ):
        design = values.reshape(len(values), -1).astype(np.float64)
        design -= design[0]  # exactly zero where the covariate is constant
        design -= design.mean(axis=0)
        fitted = design @ np.linalg.lstsq(design, centred)[0]
        return float(np.vdot(fitted, fitted) / total)
    groups = pd.factorize(values)[0]
    return float((group_means(centred, groups) ** 2).sum(axis=1) @ np.bincount(groups) / total)


def group_means(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """One row for each code from 0 to the largest; zeros where a code is unused."""
    weights = 1 / np.bincount(groups)[groups]
    return sparse.csr_matrix((weights, (groups, np.arange(len(groups))))) @ points
