"""How well an embedding serves cells whose labels were withheld. The neighbours are scikit-learn's.

`obs` has each cell's `truth`, and whether it is `withheld` and `malignant`.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from atlasmith.vocabulary import UNLABELLED

NEIGHBOURS = 10
RARE = 0.002
"""A type with no more than this share of the cells is rare: about 0.1%."""
MANY_CELLS, MOST_ASKED = 100_000, 500
"""Among many cells, only so many of each type are asked for their neighbours."""


def grade(points: np.ndarray, obs: pd.DataFrame) -> dict[str, float]:
    typed = (obs["truth"] != UNLABELLED).to_numpy()
    points, obs = points[typed], obs[typed]
    truth, withheld = obs["truth"].to_numpy(str), obs["withheld"].to_numpy()
    grades = _transfer(points, truth, withheld) | {"mixing": _mixing(points, truth, withheld)}
    if obs["malignant"].any():
        grades["twins apart"] = _twins_apart(points, truth, obs["malignant"].to_numpy())
    return grades


def own_neighbours(points: np.ndarray, members: np.ndarray) -> float:
    """The share of the members' nearest neighbours that are members."""
    search = NearestNeighbors(n_neighbors=NEIGHBOURS + 1).fit(points)
    return members[search.kneighbors(points[members], return_distance=False)[:, 1:]].mean()


def _transfer(points: np.ndarray, truth: np.ndarray, withheld: np.ndarray) -> dict[str, float]:
    """The vote of the nearest labelled cells, for withheld cells of a type that those have."""
    sizes = pd.crosstab(truth, withheld)
    known = sizes.index[sizes.min(axis=1) > 0]
    asked = np.concatenate(
        [_some(np.flatnonzero(withheld & (truth == name)), len(truth)) for name in known]
    )
    vote = KNeighborsClassifier(NEIGHBOURS, weights="distance")
    guess = vote.fit(points[~withheld], truth[~withheld]).predict(points[asked])
    right = pd.Series(guess == truth[asked]).groupby(truth[asked])
    weights = (sizes[True] / right.size())[truth[asked]].to_numpy()
    judged = sizes.index[sizes.min(axis=1) >= 5]
    grades = {
        "accuracy": np.average(guess == truth[asked], weights=weights),
        "macro F1": f1_score(
            truth[asked], guess, labels=judged, average="macro", sample_weight=weights
        ),
    }
    if len(rare := judged[sizes.sum(axis=1)[judged] <= RARE * len(truth)]):
        grades["rare recall"] = right.mean()[rare].mean()
    return grades


def _mixing(points: np.ndarray, truth: np.ndarray, withheld: np.ndarray) -> float:
    """Within a type, the share of neighbours from the other side, over that by chance."""
    sizes, ratios = pd.crosstab(truth, withheld), []
    for name in sizes.index[sizes.min(axis=1) >= 15]:
        own, side = points[truth == name], withheld[truth == name]
        asked = _some(np.arange(len(own)), len(truth))
        search = NearestNeighbors(n_neighbors=NEIGHBOURS + 1).fit(own)
        near = search.kneighbors(own[asked], return_distance=False)[:, 1:]
        ratios.append((side[near] != side[asked, None]).mean() / (2 * side.var()))
    return np.mean(ratios)


def _twins_apart(points: np.ndarray, truth: np.ndarray, malignant: np.ndarray) -> float:
    """Within a type, the share of neighbours that are malignant or normal as the cell is.

    Both kinds count alike, so 0.5 is no distinction.
    """
    shares = []
    for name in np.unique(truth[malignant]):
        own, kind = points[truth == name], malignant[truth == name]
        shares += [own_neighbours(own, kind), own_neighbours(own, ~kind)]
    return np.mean(shares)


def _some(rows: np.ndarray, n_cells: int) -> np.ndarray:
    if n_cells <= MANY_CELLS or len(rows) <= MOST_ASKED:
        return rows
    return np.random.default_rng(0).choice(rows, MOST_ASKED, replace=False)
