"""Doubtful labels, clusters, and the variance that covariates explain."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from atlasmith.report import drawing
from atlasmith.report.blocks import Block, Figure, Table, counted, listed, percent, shortened
from atlasmith.report.colours import BLUE, ORANGE, RED
from atlasmith.report.drawing import MAX_ROWS, finished, panels, some_of
from atlasmith.report.results import Results
from atlasmith.report.sections.atlas import gene_lists
from atlasmith.vocabulary import UNLABELLED

JUDGED_LEVEL = 3
"""The level of clusters at which the HLCA judged entropies."""

_CLUSTERS = "annotation/clusters.csv"
_PAIRS = "annotation/label_pairs.csv"
_MISLABELLED = "annotation/mislabelled.csv"


def label_checks(results: Results) -> Iterator[Block]:
    if _MISLABELLED not in results.texts:
        return
    flagged, labels = results.table(_MISLABELLED), results.core["label"].astype(str)
    labelled = int((labels != UNLABELLED).sum())
    yield (
        f"Likely mislabelled: {len(flagged):,} of {counted(labelled, 'labelled cell')}. In an "
        "embedding that never saw a label, such a cell's neighbours hardly ever share its label, "
        "and agree on another. That other label is its consensus_label; label is never changed."
    )
    if len(alike := indistinct_labels(results)):
        note = (
            "Without labels, a cell's neighbours do not say which of the two it has: an AUC of 0.5 "
            "is chance. The atlas was taught the labels and may still draw them apart, which is no "
            "evidence. They may be one type under two names, or differ too finely to be seen."
        )
        rows = alike.drop(columns=["overlap", "indistinct"]).round(2)
        yield Table("Labels that cannot be told apart", rows, _PAIRS, note)
    pairs = flagged.groupby(["label", "consensus_label"]).size().reset_index(name="cells")
    pairs["share_of_label"] = percent(pairs["cells"] / pairs["label"].map(labels.value_counts()))
    note = (
        "A large share of one label points not to wrong cells, but to a wrong label map or to two "
        "types that the embedding does not tell apart, as after too few epochs."
    )
    rows = pairs.sort_values("cells", ascending=False, kind="stable")
    yield Table("Suggested changes", rows, note=note)
    yield results.shown(_MISLABELLED, "Likely mislabelled cells", folded=True)


def indistinct_labels(results: Results) -> pd.DataFrame:
    table = results.table(_PAIRS)
    return table[table["indistinct"]] if len(table) else table


def judged_clusters(results: Results) -> pd.DataFrame:
    table = results.table(_CLUSTERS)
    return table[table["level"] == JUDGED_LEVEL] if len(table) else table


def clustered_embedding(results: Results) -> str:
    if results.parameters.get("cluster_on") == "unsupervised":
        return "the embedding that saw no labels"
    return "the integrated embedding"


def clusters(results: Results) -> Iterator[Block]:
    table = judged_clusters(results)
    if table.empty:
        return
    sizes = results.table(_CLUSTERS).groupby("level").size()
    yield (
        f"Nested Leiden clustering of {clustered_embedding(results)} gives {listed(sizes)} "
        f"clusters at levels 1 to {len(sizes)}; cluster 0.4.1 lies inside 0.4. "
        f"Level {JUDGED_LEVEL} is shown here. A "
        "cluster is flagged when its labels are more mixed than 75:25, or when about 95% of it "
        "comes from one donor."
    )
    if table["label_entropy"].notna().any():
        yield _entropy_figure(table)
    rows = table[["cluster", "cells"]].copy()
    rows["flags"] = [
        ", ".join(np.array(["labels disagree", "one donor"])[flags])
        for flags in table[["labels_disagree", "one_donor"]].to_numpy()
    ]
    for name in ("label", "donor"):
        if table[f"{name}_entropy"].notna().any():
            shares = table[f"top_{name}_share"].map(" ({:.0%})".format, na_action="ignore")
            rows[f"top_{name}"] = table[f"top_{name}"] + shares
            rows[f"{name}_entropy"] = table[f"{name}_entropy"].round(2)
    if len(markers := results.table("annotation/cluster_markers.csv")):
        against_all = gene_lists(markers[markers["against"] == "all"], "cluster")
        rows["markers"] = rows["cluster"].map(against_all)
    rows = rows.sort_values("flags", key=lambda flags: flags == "", kind="stable")
    yield Table(f"Clusters at level {JUDGED_LEVEL}, flagged ones first", rows, _CLUSTERS)


def _entropy_figure(table: pd.DataFrame) -> Figure:
    colours = {"not flagged": BLUE, "labels disagree": ORANGE, "one donor": RED}
    flags = np.select([table["one_donor"], table["labels_disagree"]], [RED, ORANGE], BLUE)
    canvas, (axes,) = panels(1, 1, 5.2, 2.8)
    areas = 12 + 300 * table["cells"] / table["cells"].max()
    x, y = table["donor_entropy"], table["label_entropy"]
    axes.scatter(x, y, s=areas, c=flags, alpha=0.7, linewidths=0)
    for row in table[table["labels_disagree"]].nlargest(10, "label_entropy").itertuples():
        place = (row.donor_entropy, row.label_entropy)
        axes.annotate(row.cluster, place, (6, 4), textcoords="offset points", size=7.5)
    axes.set(xlabel="Donor entropy", ylabel="Label entropy")
    axes.margins(0.08)
    drawing.legend(canvas, colours, beside=True)
    caption = "A sound cluster has many donors and one label: bottom right. Area follows size."
    return finished(canvas, "cluster_entropy", caption)


def covariates(results: Results) -> Iterator[Block]:
    table = results.table("annotation/covariates.csv")
    if table.empty:
        return
    # The adjusted R², since with few samples any covariate explains much.
    table["excess"] = (table["variance_explained"] - table["by_chance"]) / (1 - table["by_chance"])
    everything = table.pivot(index="cell_type", columns="covariate", values="excess")
    strongest = everything.mean().nlargest(24).index
    grid = everything.loc[everything.count(axis=1).nlargest(MAX_ROWS).sort_index().index, strongest]
    canvas, (axes,) = panels(1, 1, 0.3 * grid.shape[1], 0.24 * len(grid))
    look: dict = {"cmap": "Blues", "vmin": 0, "vmax": 1, "edgecolors": "white", "linewidth": 1}
    edges = [np.arange(n + 1) - 0.5 for n in grid.shape[::-1]]
    mesh = axes.pcolormesh(*edges, grid, **look)
    axes.plot(*np.nonzero(grid.isna().to_numpy())[::-1], "x", color="#aab3bf", markersize=3)
    drawing.name_rows(axes, grid.index)
    names = [shortened(name, 26) for name in grid]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.spines[:].set_visible(False)
    drawing.colour_bar(axes, mesh, "Adjusted R²")
    caption = (
        "The variation between samples that each covariate explains within a cell type, beyond "
        "chance; × where it cannot be tested. Each is tested alone, so covariates that go "
        "together share the credit"
    )
    yield finished(canvas, "covariates", caption + some_of(grid.size, everything.size, "pairs"))
    yield results.shown("annotation/covariates.csv", "Variance explained", folded=True)
