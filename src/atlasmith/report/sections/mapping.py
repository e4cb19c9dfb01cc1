"""Cells that were mapped onto the atlas: new studies, or donors kept out of its core."""

from collections.abc import Iterator

import pandas as pd

from atlasmith.report import drawing
from atlasmith.report.blocks import Block, Figure, Table, counted, percent
from atlasmith.report.drawing import finished, legend, panels
from atlasmith.report.results import Results
from atlasmith.report.sections.atlas import composition
from atlasmith.vocabulary import UNKNOWN


def has_predictions(results: Results) -> bool:
    return bool(results.types and len(results.query))


def mapped_cells(results: Results) -> Iterator[Block]:
    query = results.query
    if query.empty:
        return
    if not results.is_mapping:
        yield (
            f"{counted(len(query), 'cell')} of donors kept out of the core were mapped onto the "
            "finished atlas. They do not count towards its cells, types, clusters or markers."
        )
    predicted = has_predictions(results)
    yield _on_reference(results, "predicted_label" if predicted else "study", predicted)
    yield results.shown("mapping/studies.csv", "Mapped studies")
    if not predicted:
        return
    yield composition(results, query, "predicted_label", "query_composition")
    types = query.groupby("predicted_label", observed=True)["uncertainty"]
    table = types.agg(cells="size", median_uncertainty="median").round(2).reset_index()
    yield Table("Predicted labels", table.sort_values("cells", ascending=False, kind="stable"))
    levels = query.filter(regex=r"^predicted_label_level_\d+$")
    rows = {"level": [name.rpartition("_")[2] for name in levels]}
    rows["named"] = list(percent((levels != UNKNOWN).mean()))
    note = "A cell that is unknown at a fine level often has a sure name at a coarser one."
    yield Table("Cells named at each level", pd.DataFrame(rows), note=note)
    if "original_label" in query:
        yield _against_authors(query)


def _on_reference(results: Results, column: str, with_uncertainty: bool) -> Figure:
    reference = results.umap[~results.is_query][drawing.sample_cells(results.core["dataset"])]
    cells = drawing.sample_cells(results.query[column])
    points, query = results.umap[results.is_query][cells], results.query.iloc[cells]
    colours = results.colours(column, results.query)
    canvas, grid = panels(1 + with_uncertainty, 2, 4.4, 4)
    size = drawing.dot_size(max(len(points), len(reference) // 4), 4)
    for axes in grid:
        drawing.draw_cells(axes, reference, drawing.dot_size(len(reference), 4), color="#e6e9ed")
    drawing.draw_cells(grid[0], points, size, c=drawing.painted(query[column], colours))
    grid[0].set_title(column.replace("_", " ").capitalize())
    if with_uncertainty:
        shades = drawing.draw_cells(grid[1], points, size, c=query["uncertainty"], vmin=0, vmax=1)
        grid[1].set_title("Uncertainty")
        drawing.colour_bar(grid[1], shades, "")
    legend(canvas, colours)
    return finished(canvas, "query_umap", "The mapped cells, on the atlas's own UMAP (grey).")


def _against_authors(query: pd.DataFrame) -> Table:
    pairs = query.groupby(["original_label", "predicted_label"], observed=True).size()
    totals = pairs.groupby("original_label", observed=True).transform("sum")
    rows = pd.DataFrame({"cells": pairs, "share_of_original": percent(pairs / totals)})
    rows = rows[pairs >= 0.05 * totals].sort_values("cells", ascending=False, kind="stable")
    note = "The studies' own labels play no part in mapping. Shares under 5% are left out."
    return Table("Against the studies' own labels", rows.reset_index(), note=note)
