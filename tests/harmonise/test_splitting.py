from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from support.studies import HLCA, run_studies, typed_counts, write_study

from atlasmith.harmonise.split_test import arrangements, split_test
from atlasmith.numerics.pca import pca


def chemistry_study(seed, effect, n_samples=10, n_cells=40, n_genes=300):
    """Samples differ in their mix of types and gene by gene; odd ones also in chemistry."""
    random = np.random.default_rng(seed)
    samples = np.repeat(np.arange(n_samples), n_cells)
    types = np.concatenate(
        [random.choice(3, n_cells, p=random.dirichlet([10] * 3)) for _ in range(n_samples)]
    )
    own = random.lognormal(0, 0.15, (n_samples, n_genes))
    own[1::2] *= random.lognormal(0, effect, n_genes)
    return typed_counts(types, n_genes, 3000, seed, own[samples]), samples


@given(st.lists(st.integers(1, 2), min_size=1, max_size=3))
def test_arrangements_are_the_distinct_permutations(sizes):
    expected = sorted(set(permutations(np.repeat(range(len(sizes)), sizes))))
    assert sorted(map(tuple, arrangements(np.array(sizes)))) == expected


def test_score_and_p_match_regression_on_every_permutation():
    random = np.random.default_rng(0)
    samples, values = np.sort(random.integers(0, 6, 90)), np.array([0, 0, 0, 1, 1, 2])
    scores = random.normal(size=(90, 4)) + random.normal(size=(6, 4))[samples]

    def explained(dealt):
        design = np.eye(3)[np.array(dealt)[samples]]
        return (
            LinearRegression().fit(design, scores).predict(design).var(0).sum()
            / scores.var(0).sum()
        )

    null = np.array([explained(dealt) for dealt in set(permutations(values))])
    test = split_test(scores, samples, values)
    assert test.score == pytest.approx(explained(values))
    assert np.sort(test.shuffled) == pytest.approx(np.sort(null))
    assert test.p == pytest.approx(np.mean(null >= explained(values) - 1e-12))
    assert test.z == pytest.approx((explained(values) - null.mean()) / null.std())


@pytest.mark.parametrize(("effect", "low", "high"), [(0.3, 0.9, 1), (0, 0, 0.1)])
def test_planted_effects_are_split_and_null_ones_are_not(effect, low, high):
    splits = []
    for seed in range(100):
        counts, samples = chemistry_study(seed, effect, n_cells=25, n_genes=120)
        totals = counts.sum(axis=1, keepdims=True)
        scores = pca(counts / totals * np.median(totals)).scores
        splits.append(split_test(scores, samples, np.arange(10) % 2).splits)
    print(effect, np.mean(splits))
    assert low <= np.mean(splits) <= high


@pytest.mark.parametrize(
    ("values", "by_z", "testable"),
    [("01", True, False), ("0011", True, True), ("000111", False, False), ("0001111", False, True)],
)
def test_too_few_samples_are_untestable(values, by_z, testable):
    samples = np.repeat(np.arange(len(values)), 5)
    scores = np.random.default_rng(0).normal(size=(len(samples), 3))
    test = split_test(scores, samples, np.array([*map(int, values)]), by_z=by_z)
    assert (test.splits is not None) == testable


def test_the_result_is_the_dataset(tmp_path, caplog):
    sheet = ["study,path,sample_key,split_key,split"]
    for name, n_samples, order in (
        ("A", 10, ""),
        ("B", 10, "never"),
        ("C", 2, ""),
        ("D", 2, "always"),
    ):
        counts, samples = chemistry_study(0, 0.4, n_samples)
        columns = {"library": samples, "chemistry": np.where(samples % 2, "v3", "v2")}
        write_study(tmp_path / f"{name}.h5ad", counts, **columns, site=samples // 2 % 2)
        sheet.append(f"{name},{name}.h5ad,library,chemistry{';site' * (name == 'A')},{order}")
    result = run_studies(tmp_path, *sheet)
    assert set(result.cells["dataset"]) == {"A_v2", "A_v3", "B", "C", "D_v2", "D_v3"}
    assert result.tables["split_tests"][["result", "decision"]].to_numpy().tolist() == [
        ["effect", "split"],
        ["no effect", "whole"],
        ["effect", "whole"],
        ["untestable", "whole"],
        ["untestable", "split"],
    ]
    assert result.tables["split_shuffles"]["study"].eq("B").sum() == 252
    assert caplog.text.count("too few to test") == 1

    result = run_studies(tmp_path, "study,path,sample_key", "A,A.h5ad,library", **HLCA)
    test = result.tables["split_tests"].iloc[0]
    assert (test["covariate"], test["shuffles"], test["decision"]) == ("platform", 10, "split")


def test_genes_that_only_some_files_list_are_no_effect(tmp_path):
    counts, samples = chemistry_study(1, 0, n_samples=8, n_genes=400)
    sheet = ["study,path,split_key,kit"]
    for n in range(8):
        write_study(tmp_path / f"{n}.h5ad", counts[samples == n, : 300 if n % 2 else 400])
        sheet.append(f"A,{n}.h5ad,kit,v{n % 2}")
    assert run_studies(tmp_path, *sheet).tables["split_tests"]["result"].tolist() == ["no effect"]
