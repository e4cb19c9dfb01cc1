"""Scrublet on each sample of a study that asks for it."""

import logging

import numpy as np
import pandas as pd

from atlasmith.harmonise.columns import listing
from atlasmith.inputs.row import Row
from atlasmith.inputs.study_counts import StudyCounts
from atlasmith.parameters.studies import PrepareSettings
from atlasmith.recipes.recipe_columns import sample_thresholds
from atlasmith.recipes.removals import Removals, row_values
from atlasmith.recipes.scrublet import choose_threshold, doublet_scores, scrublet_genes

log = logging.getLogger(__name__)

MIN_CELLS = 30
MIN_DETECTABLE = 0.1
"""A threshold that catches fewer of the simulated doublets is probably too high."""
MAX_EXCESS = 3
"""A sample with this many times the expected rate probably has too low a threshold."""

COLUMNS = "study sample cells threshold doublets rate detectable status".split()  # noqa: SIM905
_EDGES = np.linspace(0, 1, 41)


def find_doublets(
    cells: pd.DataFrame,
    rows: list[Row],
    counts: StudyCounts,
    removals: Removals,
    settings: PrepareSettings,
) -> dict[str, pd.DataFrame]:
    """Add `doublet_score` and `predicted_doublet`, missing where unscored; return the tables."""
    study = rows[0].study
    action = row_values(cells, rows, "doublets")
    given = sample_thresholds(cells, rows)
    scores, thresholds = np.full((2, len(cells)), np.nan)
    removable = np.zeros(len(cells), bool)
    summaries, histograms = [], []
    asked = np.flatnonzero(action.notna() & removals.kept)
    for sample, positions in cells.iloc[asked].groupby("sample", observed=True).indices.items():
        own = asked[positions]
        summary = {"study": study, "sample": sample, "cells": len(own), "status": "too few cells"}
        summaries.append(summary)
        if len(own) < MIN_CELLS or not len(genes := scrublet_genes(counts.sample(own))):
            continue
        scores[own], simulated = doublet_scores(
            counts.take(own, genes), settings.expected_doublet_rate, settings.seed
        )
        histograms.append(_histogram(scores[own], simulated).assign(study=study, sample=sample))
        stated = given.iloc[own].dropna()
        threshold = stated.iloc[0] if len(stated) else choose_threshold(scores[own], simulated)
        if threshold is None:
            summary["status"] = "no threshold"
            continue
        thresholds[own] = threshold
        flagged, detectable = scores[own] > threshold, np.mean(simulated > threshold)
        odd = (
            detectable < MIN_DETECTABLE
            or flagged.mean() > MAX_EXCESS * settings.expected_doublet_rate
        )
        summary |= {"threshold": threshold, "doublets": flagged.sum(), "rate": flagged.mean()}
        summary["detectable"] = detectable
        summary["status"] = "given" if len(stated) else "odd rate" if odd else "ok"
        removable[own] = bool(len(stated)) or not odd
    cells["doublet_score"] = scores
    cells["predicted_doublet"] = pd.arrays.BooleanArray(scores > thresholds, np.isnan(thresholds))
    if action.eq("remove").any():
        removals.remove("doublet", action.eq("remove") & removable & (scores > thresholds))
    table = pd.DataFrame(summaries, columns=COLUMNS).astype({"doublets": "Int64"})
    if len(doubtful := table[table["status"].isin(["no threshold", "odd rate"])]):
        log.warning(
            f"{study}: the doublet threshold is doubtful for {listing(doubtful['sample'])}, so no "
            "cell there is removed as a doublet. See the histograms, and set doublet_threshold."
        )
    tables = {"qc/doublets.csv": table}
    if histograms:
        order = ["study", "sample", "score", "observed", "simulated"]
        tables["qc/doublet_histogram.csv"] = pd.concat(histograms)[order]
    return tables


def _histogram(observed: np.ndarray, simulated: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "score": ((_EDGES[:-1] + _EDGES[1:]) / 2).round(4),
            "observed": np.histogram(observed, _EDGES)[0],
            "simulated": np.histogram(simulated, _EDGES)[0],
        }
    )
