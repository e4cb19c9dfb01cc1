import random

import igraph
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from atlasmith.numerics.leiden import leiden, leiden_sweep
from atlasmith.numerics.neighbours import neighbour_graph


@pytest.fixture(scope="module")
def graph():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 1.2, (12, 6))
    return neighbour_graph(centres[rng.integers(12, size=2000)] + rng.normal(size=(2000, 6)))


@pytest.mark.parametrize("louvain", [False, True])
@pytest.mark.parametrize("resolution", [0.1, 0.5, 1, 2])
def test_modularity_is_as_high_as_igraphs(graph, resolution, louvain):
    network = igraph.Graph.Weighted_Adjacency(sparse.triu(graph).tocsr(), mode="upper")
    random.seed(0)

    def theirs():
        if louvain:
            return network.community_multilevel("weight", resolution=resolution)
        return network.community_leiden("modularity", "weight", resolution, n_iterations=2)

    def quality(clusterings):
        return np.mean([network.modularity(each, "weight", resolution) for each in clusterings])

    ours = [leiden(graph, resolution, seed, louvain).tolist() for seed in range(5)]
    assert quality(ours) >= quality([theirs() for _ in range(5)]) - 0.003


def test_a_sweep_on_two_threads_equals_single_runs(graph, monkeypatch):
    single = [leiden(graph, resolution, 3) for resolution in (0.2, 1, 2)]
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    assert np.array_equal(leiden_sweep(graph, (0.2, 1, 2), 3), single)


@given(st.integers(1, 60), st.floats(0, 0.3), st.floats(0.01, 5), st.integers(0, 99))
def test_clusters_are_connected_and_numbered_by_size(n, density, resolution, seed):
    graph = sparse.random(n, n, density, "csr", rng=seed)  # with loops, lone cells, one-way edges
    clusters = leiden(graph, resolution, seed)
    sizes = np.bincount(clusters)
    assert sizes.all() and (np.diff(sizes) <= 0).all()
    for rows in (clusters == each for each in range(len(sizes))):
        assert connected_components(graph[rows][:, rows], directed=False)[0] == 1
