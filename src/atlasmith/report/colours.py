"""Colours for categories, each as far as it can be from those before it (Glasbey et al. 2007)."""

from collections.abc import Sequence
from functools import cache
from itertools import cycle

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from atlasmith.vocabulary import UNKNOWN, UNLABELLED

BLUE, ORANGE, GREEN, RED = "#2a6fbb", "#f08a24", "#2f9e6e", "#d1344b"
GREY, INK = "#d3d7dc", "#1d2733"

_FIRST = (BLUE, ORANGE, GREEN, RED, "#9a6bd6", "#58c4e6", "#8a5a2b", "#f28cc2", "#b5cc3a")
_RESERVED = {UNLABELLED: GREY, UNKNOWN: INK}
_DISTINCT = 128


def colours_for(names: Sequence[str]) -> dict[str, str]:
    """Grey is for cells with no label, and black for those too uncertain to name."""
    palette = cycle(_palette())
    return {name: _RESERVED.get(name) or next(palette) for name in names}


@cache
def _palette() -> list[str]:
    grid = np.indices((18, 18, 18)).reshape(3, -1).T * (240 / 17 / 255)
    lab = _oklab(grid)
    chroma = np.hypot(lab[:, 1], lab[:, 2])
    # Neither so pale that it is lost on white, nor near grey or black, nor glaring.
    usable = (lab[:, 0] > 0.42) & (lab[:, 0] < 0.88) & (chroma > 0.05) & (chroma < 0.2)
    grid, lab = grid[usable], lab[usable]
    taken = _oklab(np.array([to_rgb(colour) for colour in (*_FIRST, GREY, INK)]))
    gaps = np.linalg.norm(lab[:, None] - taken, axis=2).min(axis=1)
    palette = list(_FIRST)
    while len(palette) < _DISTINCT:
        farthest = gaps.argmax()
        palette.append(to_hex(grid[farthest]))
        gaps = np.minimum(gaps, np.linalg.norm(lab - lab[farthest], axis=1))
    return palette


def _oklab(rgb: np.ndarray) -> np.ndarray:
    """Ottosson's Oklab, in which distance follows perceived difference."""
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
    axes = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
    return np.cbrt(linear @ np.transpose(cones)) @ np.transpose(axes)
