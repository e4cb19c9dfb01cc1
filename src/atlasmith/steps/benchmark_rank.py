"""Grade the controls, rank every output against them, and pick the best for the final model."""

import json
import logging
from pathlib import Path

import pandas as pd

from atlasmith.benchmark.controls import controls
from atlasmith.benchmark.grid import plan_runs, plan_views
from atlasmith.benchmark.handover import SKIPPED, Outcome, get
from atlasmith.benchmark.ranking import ranking_table
from atlasmith.benchmark.rows import Rows, graded_rows, metrics_table, run_row
from atlasmith.benchmark.umaps import COLUMNS, small_umap
from atlasmith.harmonise.columns import listing
from atlasmith.methods.table import BASELINE
from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.output import Output
from atlasmith.parameters.benchmark import RankSettings
from atlasmith.steps.outputs import write_table

log = logging.getLogger(__name__)

KILLED = "its task was killed, most likely for lack of memory or time"


def benchmark_rank(
    settings: RankSettings,
    scored: list[Path],
    subset: Path,
    out: Path,
    reasons: dict[str, str] | None = None,
) -> None:
    """out/best.json names the best output that is an embedding; its values are null if none is.

    `reasons` says, by run, why a task left no folder.
    """
    results = {name: rest for name, *rest in (get(folder, "scored") for folder in scored)}
    rows: Rows = []
    umaps: list[pd.DataFrame] = []
    for run in plan_runs(settings):
        lost = Outcome(run=run, status="failed", reason=(reasons or {}).get(run.name, KILLED))
        graded, layouts = results.get(run.name) or ([run_row(lost, k) for k in run.outputs], [])
        rows += graded
        umaps += layouts
    if not (subset / SKIPPED).exists():
        graded, layout = _grade_controls(settings, subset)
        rows += graded
        umaps.append(layout)
    metrics = metrics_table(rows)
    ranking = ranking_table(metrics, settings.recommend_by)
    _warn(ranking)
    write_table(out, "benchmark/metrics.csv", metrics)
    write_table(out, "benchmark/ranking.csv", ranking)
    write_table(out, "benchmark/umaps.csv", pd.concat(umaps or [pd.DataFrame(columns=COLUMNS)]))
    usable = ranking[(ranking["output"] == "embedding") & ranking["rank"].notna()]
    keys = ["method", "n_genes", "scaled"]
    best = usable[keys].to_dict("records")[0] if len(usable) else dict.fromkeys(keys)
    (out / "best.json").write_text(json.dumps(best))


def _grade_controls(settings: RankSettings, subset: Path) -> tuple[Rows, pd.DataFrame]:
    cells, before, view = get(subset, "cells"), get(subset, "before"), plan_views(settings)[0]
    rows = []
    for name, points in controls(get(subset, "pcs"), cells.labels, settings.seed):
        evidence = Evidence(Output(points), cells, before, settings.seed, settings.louvain)
        about = {"name": name, "method": name, "output": "embedding", **view.model_dump()}
        rows += graded_rows(evidence, control=True, **about)
        if name == BASELINE:
            layout = small_umap(name, evidence, get(subset, "shown"))
    return rows, layout


def _warn(ranking: pd.DataFrame) -> None:
    if len(failed := ranking["name"][ranking["status"] == "failed"]):
        log.warning("The benchmark has no result for %s; its table says why.", listing(failed))
    best = ranking["score"][~ranking["control"]].max()
    if (ranking["score"][ranking["name"] == BASELINE] >= best).any():
        log.warning(
            "No method scored above the unintegrated data. Check that it needs integrating."
        )
