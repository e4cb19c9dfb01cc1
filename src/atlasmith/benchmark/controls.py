"""Fixed references that set the scale of `score`, whichever methods are compared."""

from collections.abc import Iterator

import numpy as np

from atlasmith.methods.table import BASELINE

CONTROLS = (BASELINE, "shuffled", "perfect")


def controls(
    pcs: np.ndarray | None, labels: np.ndarray, seed: int
) -> Iterator[tuple[str, np.ndarray]]:
    """The unintegrated components; those dealt out to other cells; and one round island a label."""
    random = np.random.default_rng(seed)
    centres = random.normal(0, 20, (labels.max() + 2, 16))
    perfect = (centres[labels] + random.normal(size=(len(labels), 16))).astype(np.float32)
    if pcs is not None:
        yield BASELINE, pcs
    yield "shuffled", random.permutation(perfect if pcs is None else pcs)
    if (labels >= 0).any():
        yield "perfect", perfect
