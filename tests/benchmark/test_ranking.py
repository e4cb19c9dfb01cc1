import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scoring import lung, made_up

from atlasmith import rank
from atlasmith.benchmark.controls import controls
from atlasmith.benchmark.ranking import ranking_table
from atlasmith.benchmark.rows import graded_rows, metrics_table
from atlasmith.benchmark.sampling import withhold
from atlasmith.metrics.cells import Cells
from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.from_anndata import read_before, read_cells
from atlasmith.metrics.output import Output
from atlasmith.metrics.table import SCORED


def test_the_papers_35_scores(shared):
    path = shared / "hlca" / "metrics_scgen_added.csv"
    raw = pd.read_csv(path, index_col=0, usecols=range(15))
    published = pd.read_csv(shared / "hlca" / "lung_atlas_fixed_summary_scores.csv").dropna(
        subset="Overall Score"
    )
    ranked = rank(raw)
    assert ranked.index.equals(raw.index) and ranked["score"].isna().all()
    ours = ranked.dropna(subset="hlca_score").sort_values("hlca_rank")
    theirs = published.sort_values("Overall Score", ascending=False)
    assert len(ours) == 35 and ours.index[0].endswith("unscaled/hvg/scanvi_embed")
    np.testing.assert_allclose(
        ours[["hlca_score", "hlca_batch", "hlca_biology"]],
        theirs[["Overall Score", "Batch Correction", "Bio conservation"]],
        atol=1e-12,
    )


def table(error=0.0, **levels):
    levels |= {"shuffled": 0.0, "unintegrated": 0.4, "perfect": 1.0}
    rows = {name: np.broadcast_to(level, len(SCORED)) for name, level in levels.items()}
    metrics = pd.DataFrame(rows, index=SCORED).T
    return metrics.assign(**{f"{name}_sd": error for name in SCORED})


@given(st.integers(0, 999))
def test_a_score_does_not_depend_on_the_other_methods(seed):
    a, b, c = np.random.default_rng(seed).random((3, len(SCORED)))
    alone, together = rank(table(a=a)), rank(table(a=a, b=b, c=c))
    assert alone.loc["a", "score"] == together.loc["a", "score"]
    rivals = together.loc[["a", "b", "c"]]
    assert (rivals["rank_low"] <= rivals["rank"]).all()
    assert (rivals["rank"] <= rivals["rank_high"]).all()
    assert rivals["first_share"].sum() == pytest.approx(1)
    assert together.loc[["shuffled", "perfect"], "score"].tolist() == [0, 1]
    assert together["rank"].drop(rivals.index).isna().all()


def test_leaders_tie_when_noise_or_weights_could_swap_them():
    def tied(**arguments):
        ranked = rank(table(**arguments))
        return list(ranked.index[ranked["tied"].fillna(False)])

    assert tied(a=0.8, b=0.77, c=0.5) == ["a"]
    assert tied(a=0.8, b=0.77, c=0.5, error=0.05) == ["a", "b"]
    assert tied(a=0.8, b=0.795, c=0.5) == ["a", "b"]
    lopsided = [{"graph_connectivity": 1, "cilisi": 0.5}.get(name, 0.8) for name in SCORED]
    assert tied(a=0.8, b=lopsided) == ["a", "b"]
    assert rank(table(a=0.8, b=lopsided)).loc["a", "rank_without_one"] == 2


def test_an_output_that_lacks_a_metric_of_the_score_gets_no_score():
    metrics = table(a=0.9, b=0.5)
    metrics.loc["a", "cilisi"] = np.nan
    assert rank(metrics)["rank"].dropna().to_dict() == {"b": 1}


def cheats_against(honest, unintegrated, cells, before):
    """The ranking of an honest embedding and of three that deserve less."""
    random = np.random.default_rng(0)
    held = withhold(cells.batches, cells.labels, cells.batches, 0.25, random)
    cells = Cells(cells.batches, cells.labels, held)
    first, second = np.argsort(-np.bincount(cells.labels))[:2]
    merged = honest.copy()
    merged[cells.labels == first] += honest[cells.labels == second].mean(axis=0)
    merged[cells.labels == first] -= honest[cells.labels == first].mean(axis=0)
    references = dict(controls(unintegrated, cells.labels, 0))
    islands = references["perfect"]

    def evidence(points):
        return Evidence(Output(np.float32(points)), cells, before)

    def memorising(otherwise):
        """Perfect on the labels that it is given; other cells land as `otherwise` has them."""
        return evidence(islands), evidence(np.where(held[:, None], otherwise, islands))

    entries = {
        "honest": [evidence(honest)],
        "scrambled": [evidence(random.permutation(honest))],
        "merged": [evidence(merged)],
        "memorises, then guesses": memorising(random.permutation(islands)),
        "memorises, then leaves be": memorising(unintegrated[:, :16]),
    } | {name: [evidence(points)] for name, points in references.items()}
    rows = [
        row
        for name, fits in entries.items()
        for row in graded_rows(*fits, name=name, control=name in references)
    ]
    return ranking_table(metrics_table(rows)).query("not control").set_index("name")


def assert_honesty_wins(ranking):
    assert list(ranking.index[ranking["recommended"]]) == ["honest"]
    assert (ranking["score"].drop("honest") < ranking.loc["honest", "score"] - 0.02).all()
    assert ranking["hlca_score"].idxmax().startswith("memorises")


def test_cheats_rank_below_an_honest_integration():
    adata = made_up(1200)
    cells = read_cells(adata.obs, "batch", "label")
    before = read_before(adata.X, adata.var, cells, 0)
    assert_honesty_wins(cheats_against(adata.obsm["X_honest"], before.pcs, cells, before))


def test_cheats_rank_below_fastmnn_on_lung(shared):
    data = lung(shared)
    honest, unintegrated = (data.outputs[name].embedding for name in ("fastmnn", "pca"))
    ranking = cheats_against(honest, unintegrated, data.cells, data.before)
    assert_honesty_wins(ranking)
