"""Put the sections, the scripts and their data into one file that needs no network."""

import base64
import gzip
import json
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import jinja2

from atlasmith.report.blocks import Figure, Section, Table
from atlasmith.report.summary import Summary

MAX_BYTES = 9_500_000


def render_page(title: str, summary: Summary, sections: list[Section], cells: Any) -> str:
    """If all of it would not fit in MAX_BYTES, the largest blocks give way to links."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("atlasmith.report", "data"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["svg_address"] = _svg_address
    macros: Any = templates.get_template("page.html").module
    drawers = {Table: macros.table, Figure: macros.figure, str: macros.paragraph}
    plotly = _packed((files("plotly") / "package_data" / "plotly.min.js").read_bytes())
    data = _packed(json.dumps(cells, separators=(",", ":")).encode())

    drawn = [[drawers[type(block)](block) for block in section.blocks] for section in sections]
    largest_last = sorted(
        (len(html), i, j)
        for i, parts in enumerate(drawn)
        for j, html in enumerate(parts)
        if not isinstance(sections[i].blocks[j], str)
    )
    while True:
        page = macros.page(title, summary, list(zip(sections, drawn, strict=True)), plotly, data)
        if len(page.encode()) <= MAX_BYTES or not largest_last:
            return str(page)
        _, i, j = largest_last.pop()
        drawn[i][j] = macros.omitted(sections[i].blocks[j])


def _packed(content: bytes) -> str:
    """Compressed text holds no `<`, so nothing in it can end the element that carries it."""
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def _svg_address(svg: str) -> str:
    return "data:image/svg+xml," + quote(svg, safe=" +/=:;,()")
