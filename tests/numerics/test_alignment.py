import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from atlasmith.numerics import alignment
from atlasmith.numerics.alignment import Strength, align
from atlasmith.numerics.matrices import even_sample
from atlasmith.numerics.search import search_other_batches

STRENGTH = Strength(ridge=3, ridge_growth=0.4, trusted=0.6)


def two_studies(n=1800):
    """Three types. The second study lies apart, and each of its types in a way of its own."""
    random = np.random.default_rng(0)
    types, studies = np.arange(n) % 3, np.arange(n) // 3 % 2
    points = random.normal(size=(n, 20)) + 14 * np.eye(20)[types]
    points[studies == 1] += (8 * np.eye(20)[10] + 3 * np.eye(20)[11 + types])[studies == 1]
    return points.astype(np.float32), types, studies


def share_alike(points, values):
    return (values[NearestNeighbors(n_neighbors=10).fit(points).kneighbors()[1].T] == values).mean()


@pytest.mark.parametrize("donors", [1, 4])
def test_studies_mix_and_types_do_not_even_where_the_batches_are_donors(donors):
    points, types, studies = two_studies()
    batches = studies * donors + np.random.default_rng(1).integers(donors, size=len(points))
    aligned = align(points, batches, STRENGTH)
    assert share_alike(points, studies) > 0.99 and share_alike(aligned, studies) < 0.7
    assert share_alike(aligned, types) == 1


def test_cells_outside_the_fitted_sample_move_too(monkeypatch):
    monkeypatch.setattr(alignment, "FITTED_CELLS", 900)
    points, _, studies = two_studies()
    assert share_alike(align(points, studies, STRENGTH), studies) < 0.8


def test_a_type_of_one_batch_stays_apart():
    points, types, studies = two_studies()
    kept = (types != 2) | (studies == 1)
    assert share_alike(align(points[kept], studies[kept], STRENGTH), types[kept]) > 0.995


def test_batches_that_share_no_label_do_not_move():
    points, _, studies = two_studies(300)
    for labels in (studies, np.full(300, -1)):
        assert np.array_equal(align(points, studies, STRENGTH, labels=labels), points)


@given(st.integers(0, 1000), st.integers(2, 40), st.integers(1, 8), st.booleans())
def test_any_few_cells_stay_finite(seed, n, n_batches, identical):
    random = np.random.default_rng(seed)
    points = random.normal(size=(n, 3)).astype(np.float32) * (not identical)
    aligned = align(points, random.integers(n_batches, size=n), STRENGTH)
    assert aligned.shape == points.shape and np.isfinite(aligned).all()


def test_the_shifts_are_scikit_learns_ridge_regression():
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(60, 4)).astype(np.float32), random.random(200)
    design = sparse.random(60, 15, 0.3, "csr", np.float32, rng=0)
    left, right = random.integers(60, size=(2, 200))
    shifts = alignment._fit(points, design, (left, right), weights, np.full(15, 2.0))
    rows, gaps = (design[left] - design[right]).toarray(), points[left] - points[right]
    expected = Ridge(2, fit_intercept=False).fit(rows, gaps, weights).coef_.T
    np.testing.assert_allclose(shifts, expected, atol=5e-3)


@given(st.integers(0, 1000), st.integers(2, 80))
def test_neighbours_in_other_batches_are_the_nearest_there(seed, n):
    random = np.random.default_rng(seed)
    points, batches = random.normal(size=(n, 5)).astype(np.float32), random.integers(3, size=n)
    distances = np.where(batches[:, None] == batches, np.inf, cdist(points, points))
    found = search_other_batches(points, batches, 6)
    for cell, row in enumerate(distances):
        expected = np.sort(row[np.isfinite(row)])[:6]
        np.testing.assert_allclose(np.sort(row[found[cell][found[cell] >= 0]]), expected, atol=1e-3)


def test_an_even_sample_keeps_small_groups_whole():
    codes = np.repeat([0, 1, 2], [5, 100, 1000])
    rows = even_sample(codes, 105, np.random.default_rng(0))
    assert list(np.bincount(codes[rows])) == [5, 50, 50] and (np.diff(rows) > 0).all()
