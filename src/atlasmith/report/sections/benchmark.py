"""The comparison of integration methods."""

from collections.abc import Iterator

import pandas as pd

from atlasmith.metrics.table import METRICS
from atlasmith.report import benchmark_figures as figures
from atlasmith.report.blocks import Block, Table, listed, percent, percentage
from atlasmith.report.results import Results, method_title

_RANKING, _METRICS = "benchmark/ranking.csv", "benchmark/metrics.csv"


def ranking_of(results: Results) -> pd.DataFrame:
    """The ranking, with a `title` that tells each output from the others."""
    table = results.table(_RANKING)
    if table.empty:
        return table
    runs = table[~table["control"]]
    titles = []
    for row in table.itertuples():
        details = {
            "output": row.output,
            "n_genes": "" if row.control else f"{row.n_genes:,.0f} genes",
            "scaled": "scaled" if row.scaled else "",
        }
        sisters = runs[runs["method"] == row.method]
        told = ", ".join(
            text for key, text in details.items() if text and sisters[key].nunique() > 1
        )
        titles.append(method_title(row.method) + (f" ({told})" if told else ""))
    return table.assign(title=titles)


def final_candidates(ranking: pd.DataFrame) -> pd.DataFrame:
    """The ranked outputs that could make an atlas, best first."""
    return ranking[(ranking["output"] == "embedding") & ranking["rank"].notna()]


def verdict(results: Results) -> tuple[str, list[str]]:
    """The recommendation in a few words, and how sure it is."""
    ranking = ranking_of(results)
    built = f"The atlas was built with {results.final_method}."
    if ranking.empty:
        return "No benchmark was run", [built]
    if not ranking["recommended"].any():
        why = "Methods can only be ranked on cell types: the data need labels, and several batches."
        if not (ranking["status"][~ranking["control"]] == "ok").any():
            why = "No method gave a result to score."
        return "No method is recommended", [why, built]
    best = ranking[ranking["recommended"]].iloc[0]
    rivals = ranking[ranking["tied"] & (ranking["method"] != best["method"])]
    rivals = rivals.drop_duplicates("method")["method"].map(method_title)
    if results.parameters.get("recommend_by") == "hlca_score":
        points = [f"It has the highest HLCA score, {best['hlca_score']:.2f}."]
    else:
        points = [f"It scores {best['score']:.2f} on cells whose labels no method was given."]
    if pd.notna(best["first_share"]):
        points.append(f"It comes first in {percentage(best['first_share'], 0)} of resamplings.")
    worst = pd.to_numeric(best.get("rank_without_one"), errors="coerce")
    if is_fragile := pd.notna(worst) and worst > 3:
        points.append(f"Its lead rests on one metric: without it, it ranks {worst:.0f}.")
    if len(rivals):
        points.append(f"These data cannot tell it from {listed(rivals)}.")
    if len(usable := final_candidates(ranking)) and usable["name"].iloc[0] != best["name"]:
        points.append(f"An atlas needs an embedding; the best is {usable['title'].iloc[0]}.")
    sureness = f"in a tie with {listed(rivals, 2) if len(rivals) < 3 else f'{len(rivals)} others'}"
    alone = "ahead on one metric" if is_fragile else "clear of the rest"
    return f"{best['title']}, {sureness if len(rivals) else alone}", [*points, built]


def benchmark(results: Results) -> Iterator[Block]:
    ranking = ranking_of(results)
    if ranking.empty:
        return
    headline, points = verdict(results)
    yield " ".join([f"{headline}.", *points])
    ok = ranking[ranking["status"] == "ok"]
    runs = ok[~ok["control"]]
    if ok["score"].notna().any():
        yield figures.scores(ok.dropna(subset="score"))
    yield _ranking_table(ok)
    failed = ranking.loc[ranking["status"] != "ok", ["title", "status", "reason"]]
    yield Table("Runs with no result", failed.rename(columns={"title": "method"}))

    metrics = results.table(_METRICS)
    metrics = metrics[metrics["cells"] == "all"].set_index("name").filter(list(METRICS))
    metrics = metrics.reindex(ok["name"]).dropna(axis=1, how="all")
    if len(runs) and not metrics.empty:
        yield figures.summary_table(runs, metrics)
    raw = metrics.rename(columns=lambda name: METRICS[name].title).round(3).reset_index(drop=True)
    raw.insert(0, "method", list(ok["title"]))
    note = "On all benchmark cells; higher is better. The file says why any is missing."
    yield Table("Raw metrics", raw, _METRICS, note, folded=True)

    umaps = results.texts.get("benchmark/umaps.csv")
    if umaps is not None and len(umaps):
        shown = ok[ok["name"].isin(umaps["name"])].drop_duplicates("method")
        yield from figures.umaps(
            umaps, shown.sort_values("control", ascending=False, kind="stable"), results
        )
    if len(runs):
        yield figures.costs(runs)
    yield results.shown("benchmark/cells.csv", "Cells in the benchmark", folded=True)


def _ranking_table(ranking: pd.DataFrame) -> Table:
    ranges = ranking[["rank_low", "rank_high"]].to_numpy()
    rows = pd.DataFrame(
        {
            "rank": ranking["rank"],
            "method": ranking["title"].mask(ranking["control"], ranking["title"] + " (control)"),
            **ranking[["score", "batch", "biology"]].round(3),
            "rank_range": [
                None if pd.isna(low) else f"{low:.0f}–{high:.0f}" for low, high in ranges
            ],
            "comes_first": percent(ranking["first_share"]),
            "ties_for_first": ranking["tied"],
            "HLCA score": ranking["hlca_score"].round(3),
            "HLCA rank": ranking["hlca_rank"],
        }
    )
    note = (
        "The score is 0.4 × batch + 0.6 × biology, on cells whose labels were withheld, scaled "
        "between fixed controls. The range holds a method's rank in 90% of resamplings. The HLCA "
        "score is the paper's: it depends on which methods ran, and favours those that saw labels."
    )
    return Table("Ranking", rows.dropna(axis=1, how="all"), _RANKING, note)
