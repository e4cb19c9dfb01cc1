"""The figures' common look, and the UMAP panels that several of them hold."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from atlasmith.report.blocks import Figure, shortened
from atlasmith.report.colours import GREY, INK

WIDTH = 10.0
"""Inches across the page."""

MAX_POINTS = 50_000
MAX_LEGEND = 64
MAX_ROWS = 70
MAX_PANELS = 48

_STYLE = {
    "axes.edgecolor": "#8993a0",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "legend.frameon": False,
    "savefig.bbox": "tight",
    "savefig.dpi": 200,
    "savefig.pad_inches": 0.2,  # the viewer's font may be wider
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "atlasmith",  # the same figure gives the same file
    "text.color": INK,
    "text.parse_math": False,  # a label may hold dollar signs
}


@contextmanager
def style() -> Iterator[None]:
    """Every figure is drawn inside this, whatever the user's own matplotlib settings are."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw it
        yield


def panels(
    n: int, columns: int, width: float, height: float, gap: tuple[float, float] = (0.25, 0.25)
) -> tuple[Canvas, list[Axes]]:
    """A grid of n panels, with sizes in inches. Labels go outside, and the figure grows to them."""
    columns = min(columns, n)
    rows = -(-n // columns)
    canvas = Canvas(((width + gap[0]) * columns - gap[0], (height + gap[1]) * rows - gap[1]))
    canvas.subplots_adjust(0, 0, 1, 1, gap[0] / width, gap[1] / height)
    return canvas, [canvas.add_subplot(rows, columns, place + 1) for place in range(n)]


def bar_chart(n_rows: int, n_panels: int = 1) -> tuple[Canvas, list[Axes]]:
    """Panels side by side, with room on the page for the names of their rows."""
    return panels(n_panels, n_panels, (WIDTH - 2.8) / n_panels, 0.1 + 0.25 * n_rows, (0.35, 0))


def finished(canvas: Canvas, name: str, caption: str) -> Figure:
    text = io.StringIO()
    canvas.savefig(text, format="svg", metadata={"Date": None})
    return Figure(name, caption, text.getvalue())


def name_rows(axes: Axes, names: pd.Index | pd.Series | list[str]) -> None:
    """Label rows 0, 1, 2... from the top."""
    axes.set_yticks(range(len(names)), [shortened(str(name)) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def plain_numbers(axis: Axis) -> None:
    """Mark a logarithmic axis 0.1, 1, 10k, in place of powers of ten."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,)))
    axis.set_major_formatter(lambda x, _: EngFormatter(sep="")(x) if x >= 1 else f"{x:g}")
    axis.set_minor_formatter(NullFormatter())


def some_of(shown: int, total: int, plural: str) -> str:
    """The end of a caption, which owns up to anything left out."""
    return f"; {shown} of {total:,} {plural} are shown." if shown < total else "."


def legend(canvas: Canvas, colours: dict[str, str], columns: int = 4, beside: bool = False) -> None:
    """A key under the figure, or beside it. The figure grows to hold it."""
    shown = dict(list(colours.items())[:MAX_LEGEND])
    dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in shown.values()]
    more = f"The first {len(shown)} of {len(colours):,}" if len(shown) < len(colours) else None
    below = (0.5, -0.45 / canvas.get_figheight())
    place = {"loc": "upper center", "bbox_to_anchor": below, "ncols": columns}
    if beside:
        place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "ncols": 1 + (len(shown) > 30)}
    names = [shortened(name, 36) for name in shown]
    canvas.legend(dots, names, title=more, handletextpad=0, columnspacing=0.5, **place)


def colour_bar(axes: Axes, shades: ScalarMappable, title: str) -> None:
    width, height = np.array(axes.bbox.size) / axes.figure.dpi
    length = min(1, 1.6 / height)
    inset = axes.inset_axes((1 + 0.2 / width, 0.5 - length / 2, 0.13 / width, length))
    axes.figure.colorbar(shades, inset, label=title).outline.set_visible(False)


def sample_cells(groups: pd.Series, most: int = MAX_POINTS) -> np.ndarray:
    """Positions of up to that many cells in random order, with some of every small group."""
    order = np.random.default_rng(0).permutation(len(groups))
    codes = pd.Series(pd.factorize(groups)[0][order])
    ensured = codes.groupby(codes).cumcount() < min(100, most // (2 * codes.nunique()))
    return order[np.sort(np.argsort(~ensured.to_numpy(), kind="stable")[:most])]


def dot_size(n: int, inches: float) -> float:
    """An area at which n points neither vanish nor hide each other."""
    return float(np.clip(55 * inches / np.sqrt(n + 1) * inches / 3, 0.5, 16))


def painted(values: pd.Series, colours: dict[str, str]) -> np.ndarray:
    """Each value's colour; grey where it has none."""
    codes = pd.Index(list(colours)).get_indexer(values.astype(str))
    return to_rgba_array([*colours.values(), GREY])[codes]


def draw_cells(axes: Axes, points: np.ndarray, size: float, **look: Any) -> ScalarMappable:
    """Points on a UMAP, whose axes have no units."""
    axes.set_axis_off()
    x, y = points.T
    # Soft edges cannot be seen on small dots, and their shades would multiply the file's size.
    return axes.scatter(x, y, s=size, lw=0, rasterized=True, antialiased=size > 4, **look)
