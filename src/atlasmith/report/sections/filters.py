"""What was removed, by which rule, and the quality of what stayed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from atlasmith.report.blocks import Block, Figure, Table, heading, percent
from atlasmith.report.colours import BLUE, GREY, INK, colours_for
from atlasmith.report.drawing import (
    MAX_ROWS,
    bar_chart,
    finished,
    legend,
    name_rows,
    plain_numbers,
    some_of,
)
from atlasmith.report.results import Results

EXCLUDED = "excluded_condition"
_REASONS = {
    "no_counts": "no counts",
    "min_genes": "too few genes",
    "max_genes": "too many genes",
    "min_counts": "too few counts",
    "max_counts": "too many counts",
    "max_pct_mito": "high mitochondrial share",
    "small_pool": "in a small Seq-Well pool",
    "mito_intronic": "high mitochondrial and intronic shares",
    "low_quality_cluster": "in a low-quality Seq-Well cluster",
    "doublet": "likely doublets",
    "size_factor": "degenerate size factor",
    "drop_labels": "a label to drop",
    "no_counts_in_kept_genes": "no counts in the genes kept",
    "not_gene_expression": "not gene expression",
    "duplicates_summed": "summed with a duplicate",
    "recipe": "dropped by a recipe",
    "not_in_universe": "not in the gene list",
    "min_cells": "seen in too few cells",
    EXCLUDED: "donor has an excluded condition",
}
_MEASURES = {
    "total_counts": "Counts per cell",
    "n_genes": "Genes per cell",
    "pct_mito": "Mitochondrial counts (%)",
}


def reason(rule: str) -> str:
    return _REASONS.get(rule, rule.replace("_", " "))


def funnel(results: Results, unit: str) -> tuple[pd.Series, pd.DataFrame]:
    """The number that each study came with, and studies by rules: the number removed."""
    table = results.table("qc/filters.csv")
    if table.empty or not (table["unit"] == unit).any():
        return pd.Series(dtype=int), pd.DataFrame()
    table = table[table["unit"] == unit]
    read = table.groupby("study", sort=False)["before"].first()
    removed = table.pivot_table("removed", "study", "rule", "sum", fill_value=0, sort=False)
    return read, removed.loc[read.index, removed.any()]


def quality_control(results: Results) -> Iterator[Block]:
    for unit in ("cells", "genes"):
        read, removed = funnel(results, unit)
        if read.empty:
            continue
        kept = read - removed.sum(axis=1)
        if unit == "cells" and not removed.empty:
            yield _funnel_figure(read, kept, removed)
        columns = {
            f"{unit}_read": read,
            **{reason(rule): removed[rule] for rule in removed},
            f"{unit}_kept": kept,
            "share_kept": percent(kept / read),
        }
        note = "" if removed.empty else "Each counts under the first rule that removed it."
        rows = pd.DataFrame(columns).reset_index()
        yield Table(f"{heading(unit)} removed", rows, "qc/filters.csv", note)
    if measures := [name for name in _MEASURES if name in results.obs]:
        yield _quality_figure(results.processed, measures)


def _funnel_figure(read: pd.Series, kept: pd.Series, removed: pd.DataFrame) -> Figure:
    read = read.loc[(kept / read).nsmallest(MAX_ROWS).index]
    shares = removed.rename(columns=reason).assign(kept=kept).loc[read.index].div(read, axis=0)
    colours = {"kept": GREY} | colours_for(list(shares.columns[:-1]))
    canvas, (axes,) = bar_chart(len(read))
    left = np.zeros(len(read))
    for name, colour in colours.items():
        axes.barh(range(len(read)), shares[name], left=left, color=colour, height=0.7)
        left = left + shares[name].to_numpy()
    for row, study in enumerate(read.index):
        axes.text(1.01, row, f"{kept[study]:,} of {read[study]:,}", va="center")
    name_rows(axes, read.index)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend(canvas, colours)
    return finished(canvas, "qc_funnel", "What became of each study's cells, greatest loss first.")


def _quality_figure(cells: pd.DataFrame, measures: list[str]) -> Figure:
    datasets = cells.groupby("dataset", observed=True)
    largest = datasets.size().nlargest(MAX_ROWS).sort_index().index
    canvas, grid = bar_chart(len(largest), len(measures))
    for axes, name in zip(grid, measures, strict=True):
        spread = datasets[name].quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95])).unstack()
        low, lower, median, upper, high = spread.loc[largest].to_numpy(float).T
        rows = range(len(largest))
        axes.hlines(rows, low, high, color=BLUE, linewidth=1)
        axes.hlines(rows, lower, upper, color=BLUE, linewidth=7, alpha=0.55)
        axes.plot(median, rows, "|", color=INK, markersize=8, markeredgewidth=1.6)
        name_rows(axes, largest)
        axes.tick_params(labelleft=axes is grid[0])
        axes.set_title(_MEASURES[name])
        if name == "total_counts":
            axes.set_xscale("log")
            plain_numbers(axes.xaxis)
        else:
            axes.set_xlim(left=0)
            axes.locator_params("x", nbins=4)
    caption = "The cells that were kept: median, middle half, and 5th to 95th percentile"
    return finished(
        canvas, "qc_datasets", caption + some_of(len(largest), len(datasets), "datasets")
    )
