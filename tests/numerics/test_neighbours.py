import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from support.integration import overlap, planted

from atlasmith.numerics import search
from atlasmith.numerics.cosine import mutual_cosine_neighbours
from atlasmith.numerics.matrices import above_floor
from atlasmith.numerics.neighbours import (
    mutual_neighbours,
    nearest,
    neighbour_graph,
    self_neighbours,
)
from atlasmith.numerics.vote import fill_labels

sizes, seeds = st.integers(1, 150), st.integers(0, 99)


def mutual_by_brute_force(distances, k):
    forward, backward = (distances.argsort(axis).argsort(axis) < k for axis in (1, 0))
    return set(zip(*np.nonzero(forward & backward), strict=True))


@given(sizes, sizes, st.integers(1, 30), st.sampled_from([0, 1000]), seeds)
def test_nearest_is_exact_even_far_from_the_origin(n, m, k, offset, seed):
    points = (np.random.default_rng(seed).normal(size=(n + m, 6)) + offset).astype(np.float32)
    found, distances = nearest(points[:n], points[n:], k)
    exact = cdist(points[:n], points[n:])
    np.testing.assert_allclose(distances, np.sort(exact)[:, :k], rtol=1e-4)
    np.testing.assert_allclose(distances, np.take_along_axis(exact, found, 1), rtol=1e-4)


@given(sizes, sizes, st.integers(1, 20), seeds)
def test_mutual_neighbours_by_distance_and_by_cosine(n, m, k, seed):
    left, right = np.split(np.random.default_rng(seed).normal(size=(n + m, 12)).astype("f4"), [n])
    pairs = set(zip(*mutual_neighbours(left, right, k), strict=True))
    assert pairs == mutual_by_brute_force(cdist(left, right), k)
    i, j, similarity = mutual_cosine_neighbours(above_floor(left), above_floor(right), k)
    cosine = cdist(left, right, "cosine")
    assert set(zip(i, j, strict=True)) == mutual_by_brute_force(cosine, k)
    np.testing.assert_allclose(similarity, 1 - cosine[i, j], atol=1e-4)


@pytest.mark.parametrize("exact_cells", [10**6, 100])
def test_identical_cells_keep_their_zero_distance_neighbours(monkeypatch, exact_cells):
    monkeypatch.setattr(search, "EXACT_CELLS", exact_cells)
    points = np.repeat(np.random.default_rng(0).normal(size=(3, 5)), 500, axis=0)
    found, distances = self_neighbours(points, 15)
    assert (found[:, 0] == np.arange(1500)).all() and not distances.any()
    assert all(len(set(row)) == 15 for row in found)
    graph = neighbour_graph(points)
    assert (graph.getnnz(axis=1) >= 14).all() and not graph.diagonal().any()


def test_recall_beyond_the_exact_size():
    rng = np.random.default_rng(0)
    points = (
        rng.normal(size=(40_000, 20)) + rng.normal(0, 1.5, (8, 20))[rng.integers(8, size=40_000)]
    )
    query = points[:300] + 0.1
    assert len(points) > search.EXACT_CELLS
    assert overlap(nearest(query, points, 15)[0], cdist(query, points).argsort()[:, :15]) > 0.99


def test_threads_do_not_change_the_result(monkeypatch):
    points, graphs = planted((900, 700)).values.toarray(), []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        graphs.append(neighbour_graph(points))
    assert (graphs[0] != graphs[1]).nnz == 0


@pytest.mark.parametrize("name", ["pca", "fastmnn"])
def test_graph_is_scanpys(shared, name):
    points = np.load(shared / "reference" / f"{name}.npz")["embedding"]
    expected = sparse.load_npz(shared / "reference" / f"graph_{name}.npz")
    assert abs(neighbour_graph(points) - expected).max() < 1e-4


def test_non_finite_points_are_refused():
    with pytest.raises(ValueError, match="finite"):
        self_neighbours(np.array([[0.0], [np.nan]]), 2)


def test_unlabelled_cells_take_their_neighbours_vote():
    truth = np.repeat([0, 1, 2], [60, 60, 6])
    points = truth[:, None] * 10 + np.random.default_rng(0).normal(size=(126, 2))
    labels = np.where(np.arange(126) % 2, -1, truth)
    assert (fill_labels(points, labels) == truth).all()
    assert (fill_labels(points, np.full(126, -1)) == -1).all()
