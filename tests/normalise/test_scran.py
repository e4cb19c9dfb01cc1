import anndata
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse

import atlasmith
from atlasmith.errors import InputError
from atlasmith.normalise.cuts import degenerate
from atlasmith.normalise.precluster import absorb_small
from atlasmith.normalise.r_engine import r_factors, start_r
from atlasmith.normalise.repair import repair
from atlasmith.normalise.scran import pooled_factors


def simulate(seed, n_cells, n_genes=300, depth=1.0):
    random = np.random.default_rng(seed)
    truth = random.lognormal(0, 0.5, n_cells)
    counts = random.poisson(depth * truth[:, None] * random.lognormal(0, 1, n_genes))
    counts[:, 0] += 1
    return counts, truth


def by_least_squares(counts):
    """One cluster's factors, from the explicit linear system."""
    totals = counts.sum(axis=1)
    shares = counts / totals[:, None]
    average = shares.mean(axis=0) * totals.mean()
    kept, n = average >= 0.1, len(counts)
    order = np.argsort(totals, kind="stable")
    ring = np.r_[order[::2], order[1::2][::-1]]
    rows, right = list(0.001 * np.eye(n)), [0.001 / average[kept].sum()] * n
    for size in range(21, min(n, 101) + 1, 5):
        for start in range(n):
            pool = np.roll(ring, -start)[:size]
            rows.append(np.isin(np.arange(n), pool))
            right.append(np.median(shares[pool].sum(axis=0)[kept] / average[kept]))
    factors = np.linalg.lstsq(np.array(rows, float), right)[0] * totals
    return factors / factors.mean()


@pytest.fixture
def r():
    try:
        start_r()
    except InputError:
        pytest.skip("R, scran or rpy2 is absent")


@given(st.integers(0, 1000), st.integers(1, 70), st.sampled_from([299, 300]))
@example(0, 260, 300)
def test_factors_solve_the_pooling_equations(seed, n_cells, n_genes):
    counts, _ = simulate(seed, n_cells, n_genes, depth=3)
    expected = by_least_squares(counts)
    if (expected > 0).all():
        found = atlasmith.size_factors(counts, np.zeros(n_cells))
        np.testing.assert_allclose(found, expected, rtol=1e-6)


@given(st.integers(0, 1000), st.integers(1, 90), st.sampled_from([0.002, 0.05, 1]))
def test_factors_are_positive_and_centred_however_sparse(seed, n_cells, depth):
    counts, _ = simulate(seed, n_cells, depth=depth)
    clusters = np.random.default_rng(seed).choice(3, n_cells, p=[0.9, 0.08, 0.02])
    factors = atlasmith.size_factors(sparse.coo_matrix(counts), clusters)
    assert np.isfinite(factors).all() and (factors > 0).all()
    assert factors.mean() == pytest.approx(1)


def test_factors_see_through_a_change_of_composition():
    counts, truth = simulate(0, 400, 1000, depth=3)
    counts[200:, :100] *= 20
    ratio = atlasmith.size_factors(counts, np.repeat(["a", "b"], 200)) / truth
    assert ratio[200:].mean() / ratio[:200].mean() == pytest.approx(1, abs=0.03)


def test_factors_are_those_of_r_on_lung(shared):
    lung = anndata.read_h5ad(shared / "reference/input.h5ad")
    clusters = lung.obs["scran_cluster"].to_numpy()
    found = atlasmith.size_factors(lung.X, clusters)
    np.testing.assert_allclose(found, lung.obs["size_factor"], rtol=1e-6)
    split = pooled_factors(lambda rows: lung.X[rows], clusters, max_cells=200).values
    expected = np.load(shared / "reference/intermediates.npz")["size_factor_max200"]
    np.testing.assert_allclose(split, expected, rtol=1e-6)


def test_the_r_engine_agrees_with_ours(r):
    counts, _ = simulate(1, 300)
    counts[:150, 1:5] = 0
    clusters = np.repeat([0, 1], 150)
    expected = r_factors(sparse.csr_matrix(counts), clusters).values
    np.testing.assert_allclose(atlasmith.size_factors(counts, clusters), expected, rtol=1e-6)


def test_repaired_factors_are_flagged_and_close_to_those_of_r(r):
    counts, _ = simulate(2, 300, 600, depth=0.5)
    counts[:25, 1] += 20_000
    matrix, clusters = sparse.csr_matrix(counts), np.zeros(300, int)
    ours = pooled_factors(lambda rows: matrix[rows], clusters)
    assert ours.repaired.any()
    np.testing.assert_allclose(ours.values, r_factors(matrix, clusters).values, rtol=0.01)


def test_repair_reads_factors_off_the_saturation_curve():
    truth = np.linspace(0.1, 4, 60)
    detected = 900 * truth / (1 + 0.5 * truth)
    broken = np.where(np.isin(np.arange(60), [3, 40]), -1, truth)
    np.testing.assert_allclose(repair(broken, detected), truth, rtol=1e-3)
    detected[3] = 5000
    assert repair(broken, detected)[3] == truth.max()
    assert list(repair(np.array([2.0, 0, 1]), np.array([9, 5, 7]))) == [2, 1, 1]


@pytest.mark.parametrize(
    ("counts", "clusters", "message"),
    [
        ([[1, 2], [0, 0]], [0, 0], "Row 1 has no counts"),
        ([[1, 2], [3, -1]], [0, 0], "negative"),
        ([[1, 2], [3, 4]], [0], "one cluster a cell"),
    ],
)
def test_bad_counts_are_refused(counts, clusters, message):
    with pytest.raises(InputError, match=message):
        atlasmith.size_factors(np.array(counts), clusters)


def test_a_cluster_too_small_to_pool_joins_its_nearest():
    clusters = np.repeat([0, 1, 2, 3, 4], [200, 200, 60, 60, 2])
    merged = absorb_small(clusters, np.array([0.0, 10, 20, 21, 9])[clusters, None])
    assert list(merged) == list(np.array([0, 1, 2, 2, 1])[clusters])


def test_relative_cuts_spare_a_deep_dataset_that_the_papers_would_delete():
    factors = np.array([1, 1, 1, 0.001, 0.001, 50, 50, 50])
    totals = np.array([2e5, 2e5, 2e5, 2e5, 200, 1e7, 1e7, 1e7])
    datasets = np.repeat([0, 1], [5, 3])
    assert list(np.flatnonzero(degenerate(factors, totals, datasets, "relative"))) == [3]
    assert degenerate(factors, totals, datasets, "fixed").all()
