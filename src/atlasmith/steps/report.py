"""Publish every task's tables, and make the report and its figures from them."""

from pathlib import Path

from atlasmith.parameters.annotation import ReportSettings
from atlasmith.report.blocks import Figure
from atlasmith.report.contents import build_sections
from atlasmith.report.explorer import explorer_data
from atlasmith.report.page import render_page
from atlasmith.report.results import Results
from atlasmith.report.summary import summarise
from atlasmith.report.tables import join_tables, publish_table
from atlasmith.steps.outputs import result_path
from atlasmith.store import load


def report(settings: ReportSettings, cells: Path, tables: list[Path], out: Path) -> None:
    """`cells` is a cells.h5ad, and `tables` are the `tables` folders of the earlier tasks."""
    joined = join_tables(tables)
    for name, table in joined.items():
        publish_table(table, result_path(out, name))
    obs, var, umap, about = (
        load(cells, name) for name in ("obs", "var", "obsm/X_umap", "uns/atlasmith")
    )
    results = Results(obs, var, umap, about, joined)
    sections = build_sections(results)
    for section in sections:
        for block in section.blocks:
            if isinstance(block, Figure):
                result_path(out, block.file).write_text(block.svg, encoding="utf-8")
    page = render_page(settings.report_title, summarise(results), sections, explorer_data(results))
    result_path(out, "report.html").write_text(page, encoding="utf-8")
