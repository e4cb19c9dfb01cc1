"""Replace size factors that deconvolution left at or below zero."""

import numpy as np


def repair(factors: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """Read the missing factors off the curve detected = A·f / (1 + B·f) of the other cells.

    A cell beyond the curve's plateau gets the largest factor; if no curve fits, the smallest.
    """
    good = factors > 0
    known = factors[good]
    curve = _fit_saturation(known[detected[good] > 0], detected[good & (detected > 0)])
    if curve is None:
        return np.where(good, factors, known.min())
    slope, bend = curve
    genes = np.maximum(detected, 1)
    with np.errstate(divide="ignore"):
        read_off = genes / (slope - bend * genes)
    return np.where(good, factors, np.where(slope > bend * genes, read_off, known.max()))


def _fit_saturation(f: np.ndarray, y: np.ndarray) -> tuple[float, float] | None:
    from scipy.optimize import least_squares

    if len(f) < 3 or not (low := f < np.median(f)).any():
        return None
    slope = (f[low] @ y[low]) / (f[low] @ f[low])
    under = np.flatnonzero(y < slope * f)
    if not len(under):
        return None
    top = under[np.argmax(y[under])]
    logs = np.log([slope, max(slope / y[top] - 1 / f[top], 1e-12)])

    def residuals(logs: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        fitted = logs[0] + np.log(f) - np.logaddexp(0, logs[1] + np.log(f))
        return np.sqrt(weights) * (np.log(y) - fitted)

    weights = np.ones(len(f))
    for _ in range(4):
        fit = least_squares(residuals, logs, args=(weights,))
        if not fit.success:
            return None
        errors = np.abs(residuals(fit.x))
        weights = (1 - np.minimum(errors / max(3 * np.median(errors), 1e-8), 1) ** 3) ** 3
    slope, bend = np.exp(fit.x)
    return (slope, bend) if np.isfinite(slope) and slope > 0 else None
