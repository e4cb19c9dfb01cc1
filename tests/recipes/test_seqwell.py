import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from support.studies import run_studies, typed_counts, write_study

from atlasmith.errors import InputError
from atlasmith.recipes.seqwell_clusters import shared_genes, shared_neighbour_graph

HEADER = "study,path,sample_key,recipe,pool_key,intronic_key,drop_clusters,label_key"
GENES = ["MT-RNR1", "MT-RNR2", "MT-CO1", "RARE", *(f"GENE{n}" for n in range(4, 600))]
TYPES = np.arange(660) % 4
"""Type 3 is debris. The last 60 cells are a small pool."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seqwell")
    library = np.minimum(np.arange(660) // 300, 2)
    effect = np.random.default_rng(0).lognormal(0, 0.5, (3, 600))[library]
    counts = typed_counts(TYPES, 600, np.where(TYPES == 3, 700, 2500), effect=effect)
    counts[:, :2], counts[:, 2], counts[:, 3] = 400, np.where(TYPES == 3, 15, 15), 0
    counts[:4, 3] = counts[600:, 3] = 1
    intronic = np.full(660, 0.1)
    counts[[0, 1], 2], intronic[[1, 2]] = 500, 0.5
    counts[4, 150:] = 0
    write_study(folder / "a.h5ad", counts, GENES, library=library, intronic=intronic, kind=TYPES)
    return folder


def run(folder, drop="", **parameters):
    return run_studies(
        folder, HEADER, f"A,a.h5ad,library,seqwell,library,intronic,{drop},kind", **parameters
    )


def test_the_recipe_proposes_a_cluster_and_removes_it_only_when_asked(folder, caplog):
    result = run(folder)
    removed = result.cells["removed_by"].to_numpy()
    assert list(removed[:5]) == ["", "mito_intronic", "", "", "min_genes"]
    assert set(removed[600:]) == {"small_pool"}
    assert set(removed[5:600]) == {""}
    assert list(result.uns["A"]["dropped_genes"]) == ["MT-RNR1", "MT-RNR2", "RARE"]
    assert result.tables["seqwell_rule"]["kept"].tolist() == [598, 596]
    assert "still in the atlas" in caplog.text
    table = result.tables["seqwell_clusters"].query("proposed")
    ((proposed, label),) = table[["cluster", "commonest_label"]].to_numpy()
    assert label == 3

    for drop in ("proposed", proposed):
        cells = run(folder, drop).cells
        gone, kept = cells["removed_by"] == "low_quality_cluster", cells["removed_by"] == ""
        assert np.mean((gone == (TYPES == 3))[:600]) > 0.98
        assert adjusted_rand_score(cells["seqwell_cluster"][kept], TYPES[kept]) > 0.95


def test_the_keep_rule_has_a_switch(folder):
    removed_by = run(folder, seqwell_keep="and").cells["removed_by"]
    assert list(removed_by.iloc[:4]) == [*["mito_intronic"] * 3, ""]


def test_a_cluster_that_does_not_exist_is_an_error(folder):
    with pytest.raises(InputError, match="drop_clusters names 40"):
        run(folder, 40)


def test_no_cluster_of_a_sound_study_is_proposed(tmp_path):
    write_study(tmp_path / "a.h5ad", typed_counts(TYPES[:200], 600), intronic=[10] * 200)
    result = run_studies(tmp_path, HEADER, "A,a.h5ad,,seqwell,,intronic,proposed")
    assert set(result.cells["removed_by"]) == {""}


def test_genes_are_chosen_by_votes_and_then_by_rank():
    assert list(shared_genes([np.array([5, 1, 2]), np.array([7, 3, 2])], 3)) == [2, 5, 7]


def test_the_graph_holds_jaccard_indices():
    points = np.random.default_rng(0).normal(size=(120, 3))
    near = cdist(points, points).argsort(axis=1).argsort(axis=1) < 20
    expected = 1 - cdist(near, near, "jaccard") - np.eye(120)
    expected[expected < 1 / 15] = 0
    assert shared_neighbour_graph(points).toarray() == pytest.approx(expected, abs=1e-6)
