"""SCRAN size factors for the merged counts, and the cut of cells with degenerate ones."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from atlasmith.errors import InputError
from atlasmith.normalise.cuts import degenerate, second_opinion
from atlasmith.normalise.precluster import precluster
from atlasmith.normalise.r_engine import r_factors
from atlasmith.normalise.scran import pooled_factors
from atlasmith.parameters.core import NormaliseSettings
from atlasmith.steps.outputs import write_table
from atlasmith.store import CountFile, save

log = logging.getLogger(__name__)


def normalise(settings: NormaliseSettings, merged: Path, out: Path) -> None:
    """Write out/factors.h5: the `rows` that stay, their `size_factor` and `repaired` flag."""
    counts = CountFile(merged / "counts.h5ad")
    if settings.scran_engine == "r" and counts.indptr[-1] >= 2**31:
        raise InputError("R cannot hold a matrix of 2^31 entries. Leave out --scran_engine r.")
    clusters = precluster(counts, settings.seed, settings.louvain)
    log.info("Pooling %s cells in %d clusters", f"{len(clusters):,}", clusters.max() + 1)
    if settings.scran_engine == "r":
        factors, repaired, totals = r_factors(counts.take(), clusters)
    else:
        factors, repaired, totals = pooled_factors(counts.take, clusters)
    datasets = counts.obs["dataset"].cat.codes.to_numpy()
    removed = degenerate(factors, totals, datasets, settings.size_factor_cuts)
    if settings.size_factor_cuts == "relative":
        factors, repaired = second_opinion(counts, factors, removed, datasets), repaired | removed
        removed = removed & degenerate(factors, totals, datasets, "relative")
    if removed.all():
        raise InputError(
            "The paper's size-factor cuts remove every cell: they were set for UMI counts, and "
            "these libraries are far deeper. Use --size_factor_cuts relative."
        )
    if removed.mean() > 0.01:
        log.warning("The size-factor cuts removed %d of %d cells.", removed.sum(), len(removed))
    if n_repaired := (repaired & ~removed).sum():
        log.warning(
            "Pooling gave no usable size factor for %d of the cells, so theirs follow from the "
            "genes they express. They are marked size_factor_repaired.",
            n_repaired,
        )
    rows = np.flatnonzero(~removed)
    save(out / "factors.h5", rows=rows, size_factor=factors[rows], repaired=repaired[rows])
    by_study = pd.Series(removed).groupby(counts.obs["study"].to_numpy(), sort=False)
    table = by_study.agg(before="size", removed="sum").rename_axis("study").reset_index()
    table.insert(1, "unit", "cells")
    table.insert(2, "rule", "size_factor")
    write_table(out, "qc/filters.csv", table.assign(after=table["before"] - table["removed"]))
