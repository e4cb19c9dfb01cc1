"""Whether the cell cycle explains as much of each batch's variance as it did before."""

from importlib.resources import files

import numpy as np
import pandas as pd

from atlasmith.metrics.evidence import Evidence, NotApplicable
from atlasmith.metrics.output import leading_components
from atlasmith.numerics.matrices import groups
from atlasmith.numerics.regression import variance_explained


def cell_cycle(evidence: Evidence) -> float:
    before, features = evidence.before, evidence.output.features
    kept = []
    for batch, rows in enumerate(groups(evidence.cells.batches)):
        if was := before.cycle_variance[batch]:
            points = features.batch_pcs[batch] if features else evidence.embedding[rows]
            now = variance_explained(leading_components(points, evidence.seed), before.cycle[rows])
            kept.append(max(0, 1 - abs(now - was) / was))
    if not kept:
        raise NotApplicable("the human or mouse cell-cycle genes were not found")
    return np.mean(kept)


def phase_genes(genes: pd.DataFrame) -> list[np.ndarray]:
    """The rows of `genes` that mark S phase, and those that mark G2/M.

    A gene is found by a symbol or Ensembl id in the index or in any column. Mouse symbols are the
    human ones in another case.
    """
    with files("atlasmith.metrics").joinpath("data/cell_cycle.csv").open() as file:
        markers = pd.read_csv(file, comment="#", index_col="phase")
    names = pd.concat(
        pd.Series(column.astype(str).to_numpy(), dtype=str).str.upper()
        for column in (genes.index, *(genes[name] for name in genes))
    ).str.replace(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", regex=True)
    return [
        np.unique(names.index[names.isin(markers.loc[phase].stack().dropna())])
        for phase in ("S", "G2M")
    ]


def phase_weights(phases: list[np.ndarray], mean: np.ndarray) -> np.ndarray:
    """Genes by phases: a cell's values times these are its scores (Satija et al. 2015).

    A score is the markers' mean less that of random genes of like expression. The bins and the
    draws are scanpy's, so the scores are too.
    """
    weights = np.zeros((len(mean), 2), np.float32)
    draws = min(map(len, phases))
    bins = pd.Series(mean).rank(method="min").to_numpy() // max(1, round(len(mean) / 24))
    for column, markers in enumerate(phases if draws else []):
        random = np.random.RandomState(0)
        pools = [np.flatnonzero(bins == each) for each in np.unique(bins[markers])]
        drawn = [random.permutation(pool)[:draws] if len(pool) > draws else pool for pool in pools]
        controls = np.setdiff1d(np.concatenate(drawn), markers)
        weights[markers, column] = 1 / len(markers)
        weights[controls, column] = -1 / max(1, len(controls))
    return weights
