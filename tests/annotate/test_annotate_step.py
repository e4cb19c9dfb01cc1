import numpy as np
import pytest
from scipy import sparse
from support.annotated import TYPES, made_up, run_annotate

from atlasmith.vocabulary import UNLABELLED


@pytest.mark.parametrize("samples_from", ["sample", "study"])
def test_planted_types_markers_and_covariate_are_found(tmp_path, samples_from):
    obs, counts, embedding = made_up()
    obs["sample"] = obs[samples_from]
    added, table = run_annotate(tmp_path, obs, counts, embedding)

    assert list(added.index) == list(obs.index)
    assert (obs.groupby(added["leiden_1"])["label"].nunique() == 1).all()
    assert list(added["consensus_label"]) == list(obs["label"])
    assert table("mislabelled").empty
    clusters = table("clusters")
    assert list(clusters.groupby("level")["cells"].sum()) == [len(obs)] * 4
    assert not clusters["labels_disagree"].any()

    markers = table("cell_type_markers")
    expected = dict(zip(TYPES, ["G0", "G1", "G2"], strict=True))
    for best in (markers[markers["rank"] == 1], markers[markers["specific"]]):
        assert best[["cell_type", "gene"]].to_numpy().tolist() == [*map(list, expected.items())]
    first = table("cluster_markers").query("level == 1 and rank == 1").merge(clusters, on="cluster")
    assert dict(zip(first["top_label"], first["gene"], strict=True)) == expected

    variance = table("covariates").set_index(["cell_type", "covariate"])["variance_explained"]
    assert variance["alpha", "age"] > 0.7 > variance["beta", "age"]
    assert variance["alpha", "sex"] < 0.2


def test_a_wrong_label_is_found_although_the_final_model_has_learned_it(tmp_path):
    obs, counts, embedding = made_up()
    obs.loc["cell0", "label"] = "beta"
    obs.loc["cell3", "label"] = UNLABELLED
    learned = embedding.copy()
    learned[0] = embedding[1]
    predicted = obs["label"].replace(UNLABELLED, "alpha")
    added, table = run_annotate(
        tmp_path, obs, counts, embedding, predicted=predicted, learned=learned
    )
    assert list(added.index[added["mislabelled"]]) == ["cell0"]
    assert list(added.loc[["cell0", "cell3"], "consensus_label"]) == ["alpha", "alpha"]
    listed = table("mislabelled")[["cell", "label", "consensus_label"]]
    assert listed.to_numpy().tolist() == [["cell0", "beta", "alpha"]]


def test_a_gene_that_a_study_lacks_does_not_mark_the_other_studys_cells(tmp_path):
    obs, counts, embedding = made_up()
    obs["study"] = np.where((obs["label"] == "alpha") | (obs["donor"] == "000"), "one", "two")
    counts = counts.toarray()
    counts[:, 5] = np.where(obs["study"] == "one", 9, 0)
    counts = sparse.csr_matrix(counts)
    _, table = run_annotate(tmp_path, obs, counts, embedding, unmeasured=[("G5", "two")])
    assert not (table("cell_type_markers").query("gene == 'G5'")["t"] > 1).any()


@pytest.mark.parametrize("n", [2, 12, 300])
@pytest.mark.parametrize("label", [UNLABELLED, "alpha"])
def test_one_donor_with_one_label_or_none(tmp_path, n, label):
    obs, counts, embedding = made_up(n)
    obs[["study", "dataset", "donor", "sample"]] = "NA"
    obs["label"] = label
    added, table = run_annotate(tmp_path, obs, counts, embedding)
    assert ("consensus_label" in added) == (label != UNLABELLED)
    assert added["leiden_4"].notna().all()
    assert not table("clusters")[["labels_disagree", "one_donor"]].any(axis=None)
    assert table("covariates").empty
