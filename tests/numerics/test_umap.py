import numba
import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness
from support.integration import neighbours, overlap, recorded

from atlasmith.numerics.neighbours import neighbour_graph
from atlasmith.numerics.umap import umap


def test_keeps_neighbourhoods_as_well_as_umap_learn():
    points, digits = load_digits(return_X_y=True)

    def quality(layout):
        near = neighbours(layout)
        same_digit = (digits[near] == digits[:, None]).mean()
        trust = trustworthiness(points, layout, n_neighbors=15)
        return np.array([trust, same_digit, overlap(near, neighbours(points))])

    ours, theirs = quality(umap(neighbour_graph(points), points)), quality(recorded("digits_umap"))
    assert (ours > theirs - 0.02).all()


def test_the_seed_decides_the_layout_and_threads_do_not(monkeypatch):
    points = np.random.default_rng(0).normal(size=(4200, 3))
    graph, layouts = neighbour_graph(points, 4), []
    for threads, seed in [(1, 0), (2, 0), (1, 1)]:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        layouts.append(umap(graph, points, seed))
    assert np.array_equal(layouts[0], layouts[1]) and not np.array_equal(layouts[0], layouts[2])


@pytest.mark.parametrize("shape", [(1, 3), (2, 3), (40, 1), (40, 3)])
def test_few_or_identical_cells_get_finite_places(shape):
    layout = umap(neighbour_graph(np.ones(shape)), np.ones(shape))
    assert layout.shape == (shape[0], 2) and np.isfinite(layout).all()
