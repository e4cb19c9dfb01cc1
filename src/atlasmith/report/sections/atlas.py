"""The atlas at a glance: UMAPs, what each dataset holds, and what marks each type."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import PercentFormatter

from atlasmith.report import drawing
from atlasmith.report.blocks import Block, Figure, Table, percent, shortened
from atlasmith.report.drawing import MAX_LEGEND, MAX_ROWS, WIDTH, finished, legend, panels, some_of
from atlasmith.report.results import Results

_MARKERS = "annotation/cell_type_markers.csv"


def cell_types(results: Results) -> Iterator[Block]:
    if results.is_mapping:
        return
    if column := results.type_column:
        yield _umap(results, column, "umap_cell_types", "The atlas by cell type.", numbered=True)
    caption = "The atlas by dataset. Datasets that share a cell type should overlap there."
    yield _umap(results, "dataset", "umap_datasets", caption)
    if not column:
        return
    yield composition(results, results.core, column, "composition")
    yield _type_table(results, column)
    if len(expression := results.table("annotation/marker_expression.csv")):
        yield _dot_plot(expression, results.types)


def _umap(results: Results, column: str, name: str, caption: str, numbered: bool = False) -> Figure:
    cells = drawing.sample_cells(results.core[column])
    points, values = results.umap[~results.is_query][cells], results.core[column].iloc[cells]
    colours = results.colours(column, results.core)
    canvas, (axes,) = panels(1, 1, 5.2, 4.6)
    size = drawing.dot_size(len(cells), 4.6)
    drawing.draw_cells(axes, points, size, c=drawing.painted(values, colours))
    if numbered:
        colours = _number(axes, points, values.astype(str).to_numpy(), colours)
    legend(canvas, colours, beside=True)
    return finished(canvas, name, caption)


def _number(
    axes: Axes, points: np.ndarray, values: np.ndarray, colours: dict[str, str]
) -> dict[str, str]:
    """Put a number on each group, so that colour is not the only cue. Returns the numbered key."""
    look: dict = {"ha": "center", "va": "center", "size": 8, "weight": "bold"}
    for number, name in enumerate(list(colours)[:MAX_LEGEND], 1):
        if len(own := points[values == name]):
            middle = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
            halo = [withStroke(linewidth=2, foreground="white")]
            axes.text(middle[0], middle[1], str(number), path_effects=halo, **look)
    return {f"{n} {name}": colour for n, (name, colour) in enumerate(colours.items(), 1)}


def composition(results: Results, cells: pd.DataFrame, column: str, name: str) -> Figure:
    counts = cells.groupby(["dataset", column], observed=True).size().unstack(fill_value=0)
    shown = counts.loc[counts.sum(axis=1).nlargest(MAX_ROWS).sort_index().index]
    colours = results.colours(column, cells)
    edges = shown[list(colours)].cumsum(axis=1).div(shown.sum(axis=1), axis=0)
    canvas, (axes,) = drawing.bar_chart(len(shown))
    for row, (stops, total) in enumerate(zip(edges.to_numpy(), shown.sum(axis=1), strict=True)):
        widths = np.diff(stops, prepend=0)
        spans = np.column_stack([stops - widths, widths])[widths > 0]
        paints = np.array(list(colours.values()))[widths > 0]
        axes.broken_barh(spans, (row - 0.38, 0.76), facecolors=paints)
        axes.text(1.01, row, f"{total:,}", va="center")
    drawing.name_rows(axes, shown.index)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend(canvas, colours)
    caption = "The cell types in each dataset, and its number of cells"
    return finished(canvas, name, caption + some_of(len(shown), len(counts), "datasets"))


def _type_table(results: Results, column: str) -> Table:
    types = results.core.groupby(results.core[column].astype(str).rename("cell_type"))
    table = types.size().to_frame("cells")
    table["share"] = percent(table["cells"] / len(results.core))
    table[["donors", "datasets"]] = types[["donor", "dataset"]].nunique()
    if len(markers := results.table(_MARKERS)):
        table["top_markers"] = gene_lists(markers, "cell_type")
        table["specific_markers"] = gene_lists(markers[markers["specific"]], "cell_type")
    note = (
        "Top markers are ranked by a t-test against all other cells. Specific ones are seen in at "
        "least 30% of the type's cells, and in at most 20% of the samples of every other type."
    )
    rows = table.sort_values("cells", ascending=False, kind="stable").reset_index()
    return Table("Cell types", rows, _MARKERS if len(markers) else None, note)


def gene_lists(markers: pd.DataFrame, by: str) -> pd.Series:
    return markers.groupby(by).head(5).groupby(by)["gene"].agg(", ".join)


def _dot_plot(expression: pd.DataFrame, order: list[str]) -> Figure:
    present = set(expression["cell_type"])
    types = pd.Index([name for name in order if name in present][:MAX_ROWS])
    dots = expression[expression["cell_type"].isin(types) & expression["marks"].isin(types)]
    genes = dots.drop_duplicates("gene")
    genes = genes.groupby("marks").head(1 if len(types) > 40 else 2)
    genes = pd.Index(
        genes["gene"].iloc[np.argsort(types.get_indexer(genes["marks"]), kind="stable")]
    )
    dots = dots[dots["gene"].isin(genes) & (dots["share"] > 0.02)]

    step = min(0.2, (WIDTH - 1.5) / max(len(genes), 1))
    canvas, (axes,) = panels(1, 1, 0.2 + step * len(genes), 0.1 + 0.17 * len(types))
    area = (72 * min(step, 0.17)) ** 2 * 0.85
    axes.scatter(
        genes.get_indexer(dots["gene"]),
        types.get_indexer(dots["cell_type"]),
        s=area * dots["share"],
        c=dots["mean"] / dots.groupby("gene")["mean"].transform("max"),
        cmap="Reds",
        vmin=-0.15,
        vmax=1,
        linewidths=0,
        rasterized=True,
    )
    drawing.name_rows(axes, types)
    names = [shortened(gene, 18) for gene in genes]
    axes.set_xticks(range(len(genes)), names, rotation=90, size=7.5, style="italic")
    axes.set_xlim(-0.8, len(genes) - 0.2)
    keys = [
        axes.scatter([], [], s=area * share, color="grey", linewidths=0) for share in (0.25, 0.5, 1)
    ]
    canvas.legend(
        keys, ["25%", "50%", "100% of cells"], ncols=3, loc="lower right", bbox_to_anchor=(1, 1)
    )
    caption = (
        "The clearest markers of each type. A dot's area is the share of cells that express the "
        "gene; the darker it is, the nearer their mean is to the highest of any type"
    )
    return finished(canvas, "markers", caption + some_of(len(types), len(present), "types"))
