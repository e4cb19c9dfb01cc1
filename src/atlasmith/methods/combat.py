"""ComBat (Johnson et al. 2007) with no covariates, as in scanpy, from per-batch moments alone."""

import numpy as np

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.numerics.matrices import dense, groups, moments

TOLERANCE = 1e-6
MAX_ROUNDS = 200


def combat(data: MethodInput) -> Integration:
    batches = groups(data.batches)
    if len(batches) == 1:
        return Integration(features=dense(data.values))
    sizes = np.array([len(rows) for rows in batches])
    means, variances = np.stack([moments(data.values[rows]) for rows in batches], axis=1)
    grand = sizes @ means / sizes.sum()
    spread = np.sqrt((sizes - 1) @ variances / sizes.sum())
    unit = np.where(spread > 0, spread, np.inf)
    features = np.empty(data.values.shape, np.float32)
    for rows, mean, variance in zip(batches, means, variances, strict=True):
        gamma, delta = _shrink((mean - grand) / unit, variance / unit**2, len(rows))
        block = dense(data.values[rows])
        block -= (grand + gamma * spread).astype(np.float32)
        block *= np.where(spread > 0, delta**-0.5, 0).astype(np.float32)
        block += grand.astype(np.float32)
        features[rows] = block
    return Integration(features=features)


def _shrink(mean: np.ndarray, variance: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """One batch's empirical Bayes location and squared scale for each standardised gene."""
    prior_mean, prior_variance = mean.mean(), mean.var()

    def location(delta: np.ndarray) -> np.ndarray:
        return (n * prior_variance * mean + delta * prior_mean) / (n * prior_variance + delta)

    m, s2 = variance.mean(), variance.var(ddof=min(1, len(variance) - 1))
    if s2 == 0:
        # One cell, or identical ones, say nothing of scale: as in sva, only shift them.
        return location(np.ones_like(mean)), np.ones_like(mean)
    # The inverse-gamma prior, by the method of moments.
    a, b = 2 + m**2 / s2, m + m**3 / s2
    delta = np.full_like(variance, m)
    for _ in range(MAX_ROUNDS):
        squares = (n - 1) * variance + n * (mean - location(delta)) ** 2
        before, delta = delta, (squares / 2 + b) / (n / 2 + a - 1)
        if np.allclose(delta, before, rtol=TOLERANCE, atol=0):
            break
    return location(delta), delta
