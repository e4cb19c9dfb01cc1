"""Does a covariate explain more of a study's variance than it would if dealt to other samples?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import factorial, prod

import numpy as np

from atlasmith.numerics.regression import group_means

ALPHA = 0.05
MIN_Z = 1.5


@dataclass(frozen=True)
class SplitTest:
    score: float
    """The share of the components' variance that the covariate explains."""
    shuffled: np.ndarray
    p: float
    z: float
    splits: bool | None
    """None where the samples are too few for any effect to pass."""


def split_test(
    scores: np.ndarray,
    samples: np.ndarray,
    values: np.ndarray,
    n_shuffles: int = 1000,
    by_z: bool = False,
    seed: int = 0,
) -> SplitTest:
    """`samples` numbers each cell's sample from 0, and `values` each sample's covariate."""
    centred = scores - scores.mean(axis=0, dtype=np.float64)
    total = np.vdot(centred, centred) or 1.0
    n_cells = np.bincount(samples)
    sums = group_means(centred, samples) * n_cells[:, None]

    def explained(dealt: np.ndarray) -> float:
        """The fit of a one-hot regression is each group's mean, so sums per sample are enough."""
        members = dealt == np.arange(values.max() + 1)[:, None]
        return float(((members @ sums) ** 2).sum(axis=1) @ (1 / (members @ n_cells)) / total)

    sizes = np.bincount(values)
    n_distinct = factorial(len(values)) // prod(factorial(size) for size in sizes)
    exhaustive = n_distinct <= n_shuffles and not by_z
    random = np.random.default_rng(seed)
    shuffles = (
        arrangements(sizes)
        if exhaustive
        else (random.permutation(values) for _ in range(n_shuffles))
    )
    score, shuffled = explained(values), np.array([explained(dealt) for dealt in shuffles])
    # Random shuffles may miss the real arrangement, so it is added (Phipson and Smyth 2010).
    real = 0 if exhaustive else 1
    p = (real + np.sum(shuffled >= score * (1 - 1e-9))) / (real + len(shuffled))
    spread = shuffled.std()
    z = (score - shuffled.mean()) / spread if spread > 1e-9 * score else np.nan
    if by_z:
        return SplitTest(score, shuffled, p, z, None if np.isnan(z) else bool(z > MIN_Z))
    # Groups of one size can trade names without changing the score.
    ties = prod(factorial(n) for n in np.bincount(sizes))
    testable = max(ties / n_distinct, real / (1 + n_shuffles)) < ALPHA
    return SplitTest(score, shuffled, p, z, bool(p < ALPHA) if testable else None)


def arrangements(sizes: np.ndarray) -> Iterator[np.ndarray]:
    """Every distinct sequence that holds the value i `sizes[i]` times."""
    if len(sizes) == 1:
        yield np.zeros(sizes[0], int)
        return
    for others in arrangements(sizes[1:]):
        for places in combinations(range(sizes.sum()), len(others)):
            dealt = np.zeros(sizes.sum(), int)
            dealt[list(places)] = others + 1
            yield dealt
