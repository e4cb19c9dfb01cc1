import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.linear_model import LinearRegression

from atlasmith.annotate.clusters import nested_clusters, parent
from atlasmith.annotate.consensus import check_labels
from atlasmith.annotate.covariates import covariate_variance
from atlasmith.annotate.entropy import describe_clusters, donor_entropy_limit
from atlasmith.annotate.markers import GroupSums, Pseudobulks, cluster_markers
from atlasmith.numerics.pca import pca
from atlasmith.vocabulary import UNLABELLED

seeds = st.integers(0, 1000)


@given(seeds, st.integers(1, 200))
def test_clusters_nest(seed, n):
    points = np.random.default_rng(seed).normal(size=(n, 2))
    clusters = nested_clusters(points, neighbours=6).astype(str)
    for level in (2, 3, 4):
        assert clusters[f"leiden_{level}"].map(parent).equals(clusters[f"leiden_{level - 1}"])
    sizes = clusters.groupby("leiden_1")["leiden_2"].agg(["size", "nunique"])
    assert (sizes.loc[sizes["size"] < 50, "nunique"] == 1).all()


@given(seeds)
def test_entropies_are_scipys(seed):
    random = np.random.default_rng(seed)
    obs = pd.DataFrame({name: random.choice(list("abc"), 90) for name in ("donor", "dataset")})
    obs["label"] = random.choice(["x", "y", UNLABELLED], 90, p=[0.5, 0.3, 0.2])
    clusters = pd.Series(pd.Categorical(random.choice(["0", "1"], 90)))
    for row in describe_clusters(clusters, obs).itertuples():
        cells = obs[clusters == row.cluster]
        labels = cells["label"][cells["label"] != UNLABELLED].value_counts()
        assert row.label_entropy == pytest.approx(stats.entropy(labels))
        assert row.top_label_share == pytest.approx(labels.max() / labels.sum())
        assert row.donor_entropy == pytest.approx(stats.entropy(cells["donor"].value_counts()))


def test_flags_and_the_papers_donor_limit():
    assert donor_entropy_limit(107) == pytest.approx(0.43, abs=0.005)
    obs = pd.DataFrame(
        {
            "label": ["x"] * 7 + ["y"] * 3 + ["x"] * 9 + ["y"] + ["x"] + [UNLABELLED] * 9,
            "donor": list("ab") * 5 + ["a"] * 10 + list("ab") * 5,
            "dataset": "d",
            "label_level_2": ["1_x", "z"] * 15,
            "label_depth": [1, 2] * 15,
        }
    )
    table = describe_clusters(pd.Series(pd.Categorical(np.repeat(list("012"), 10))), obs)
    assert list(table["labels_disagree"]) == [True, False, False]
    assert list(table["one_donor"]) == [False, True, False]
    assert list(table["label_entropy"].isna()) == [False, False, True]
    assert list(table["label_level_2_entropy"]) == [0, 0, 0]


@given(seeds, st.integers(1, 80))
def test_streamed_markers_are_scipys_t_tests(seed, block):
    random = np.random.default_rng(seed)
    values = np.log1p(random.poisson(1, (80, 12))).astype(np.float32)
    groups, studies = np.arange(80) % 4, random.integers(2, size=80)
    measured = np.ones((12, 2))
    measured[0, 1] = values[studies == 1, 0] = 0
    sums = GroupSums(groups, studies, measured)
    for cells in np.split(np.arange(80), range(block, 80, block)):
        sums.add(cells, sparse.csr_matrix(values[cells]))
    table = cluster_markers(sums.sums, ["0.0", "0.1", "1.0", "1.1"], pd.RangeIndex(12), 12)

    for cluster, against, inside, outside in (
        ("0", "all", groups < 2, groups >= 2),
        ("1.0", "all", groups == 2, groups != 2),
        ("1.0", "sisters", groups == 2, groups == 3),
    ):
        tests = [
            stats.ttest_ind(gene[inside & has], gene[outside & has], equal_var=False)
            for gene, has in zip(values.T.astype(float), measured[:, studies] > 0, strict=True)
        ]
        t, p = np.array(tests).T
        rows = table[(table["cluster"] == cluster) & (table["against"] == against)]
        assert set(np.flatnonzero(t > 1e-9)) <= set(rows["gene"])
        assert rows["t"].is_monotonic_decreasing
        np.testing.assert_allclose(rows["t"], t[rows["gene"]], atol=1e-9)
        adjusted = stats.false_discovery_control(p)
        np.testing.assert_allclose(rows["adjusted_p"], adjusted[rows["gene"]], atol=1e-7)


def test_specific_genes_follow_the_pseudobulk_rule():
    types, samples = np.repeat([0, 1], 50), np.tile(np.repeat(np.arange(5), 10), 2)
    values = np.zeros((100, 3))
    values[:50:2, :2] = values[:50:5, 2] = 1  # the last is in too few of the type's cells
    values[50, 0] = values[[50, 60], 1] = 1  # in one, and in two, of the other's five samples
    bulks = Pseudobulks(types, samples, np.zeros(100, int), np.ones((3, 1)))
    bulks.add(np.arange(100), sparse.csr_matrix(values))
    assert bulks.specific().tolist() == [[True, False, False], [False] * 3]


def test_covariate_variance_is_a_regression_on_sample_means():
    random = np.random.default_rng(0)
    samples = pd.Series(np.r_[np.repeat(np.arange(8), 20), [8] * 5])
    ages = np.r_[np.nan, random.integers(20, 80, 8)]
    embedding = random.normal(size=(165, 4))
    covariates = pd.DataFrame({"age": ages[samples], "donor": samples.astype(str), "organ": "lung"})
    table = covariate_variance(embedding, pd.Series(["t"] * 165), samples, covariates)

    means = embedding[20:160].reshape(7, 20, 4).mean(axis=1)
    fitted = LinearRegression().fit(ages[1:8, None], means).predict(ages[1:8, None])
    explained = pytest.approx(fitted.var(0).sum() / means.var(0).sum())
    assert table.to_numpy().tolist() == [["t", "age", 7, explained, 1 / 6]]


def test_a_rare_type_inside_a_common_one_keeps_its_label():
    points = np.random.default_rng(0).normal(size=(300, 5))
    points[:2] = points[0] + [[0], [0.2]]
    check = check_labels(points, np.r_[1, 1, 2, np.zeros(297, int)])
    assert not check.mislabelled.any()


@pytest.mark.parametrize(
    "files",
    [
        {
            "lung/travaglini2020": "cell_ontology_type",
            "lung/tabula_sapiens2022": "cell_ontology_class",
        },
        dict.fromkeys(["pancreas/baron2016", "pancreas/segerstolpe2016"], "true_cell_label"),
        dict.fromkeys(["mixology/sc_celseq2", "mixology/sc_celseq2_5cl_p3"], "cell_line_demuxlet"),
    ],
)
def test_swapped_labels_are_flagged_in_real_data(shared, files):
    studies = [anndata.read_h5ad(shared / f"{name}.h5ad") for name in files]
    truth = pd.factorize(
        np.concatenate([study.obs[key] for study, key in zip(studies, files.values(), strict=True)])
    )[0]
    counts = anndata.concat(studies, index_unique="-").X
    values = sparse.csr_matrix(counts.multiply(1e4 / counts.sum(axis=1))).log1p()
    spread = values.power(2).mean(axis=0).A1 - values.mean(axis=0).A1 ** 2
    points = pca(values[:, np.argsort(-spread)[:2000]].astype(np.float32), 30).scores

    random = np.random.default_rng(0)
    swapped = random.permutation(len(truth)) < 0.05 * len(truth)
    shift = random.integers(1, truth.max() + 1, len(truth))
    flagged = check_labels(points, (truth + shift * swapped) % (truth.max() + 1)).mislabelled
    assert flagged[swapped].mean() >= 0.7
    assert flagged[~swapped].mean() <= 0.05
