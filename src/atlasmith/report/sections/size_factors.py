"""SCRAN's size factors against library sizes."""

from collections.abc import Iterator

from atlasmith.report.blocks import Block
from atlasmith.report.drawing import (
    dot_size,
    finished,
    legend,
    painted,
    panels,
    plain_numbers,
    sample_cells,
)
from atlasmith.report.results import Results


def size_factors(results: Results) -> Iterator[Block]:
    if results.is_mapping or "size_factor" not in results.obs:
        return
    cells = results.core.iloc[sample_cells(results.core["dataset"], 20_000)]
    colours = results.colours("dataset", results.core)
    canvas, (axes,) = panels(1, 1, 5.4, 3.3)
    axes.scatter(
        cells["total_counts"],
        cells["size_factor"],
        s=dot_size(len(cells), 4),
        c=painted(cells["dataset"], colours),
        linewidths=0,
        rasterized=True,
    )
    axes.set(xscale="log", yscale="log", xlabel="Total counts", ylabel="Size factor")
    plain_numbers(axes.xaxis)
    plain_numbers(axes.yaxis)
    legend(canvas, colours, beside=True)
    yield finished(
        canvas,
        "size_factors",
        "Size factors should rise in step with total counts. Cells below the main band are "
        "dominated by a few genes, which pooling corrects for.",
    )
