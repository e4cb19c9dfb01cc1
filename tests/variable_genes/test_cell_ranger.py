import anndata
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from atlasmith.normalise.cells import log_values
from atlasmith.variable_genes.cell_ranger import (
    GeneMoments,
    normalised_dispersion,
    select_variable,
)

IDS = np.array([f"g{number:03}" for number in range(400)])


def values(seed, n_cells=200):
    random = np.random.default_rng(seed)
    rates = random.lognormal(0, 1, 400) * random.gamma(2, 0.5, (n_cells, 400))
    return np.log1p(random.poisson(rates) / random.uniform(0.5, 2, (n_cells, 1)))


def moments(matrix, batches):
    result = GeneMoments(batches.max() + 1, matrix.shape[1])
    for part in np.array_split(np.arange(len(batches)), 3):
        result.add(matrix[part], batches[part])
    return result


@given(st.integers(0, 1000))
def test_streamed_moments_are_numpys(seed):
    matrix, batches = values(seed, 30), np.arange(30) % 2
    found = moments(matrix, batches)
    np.testing.assert_allclose(found.mean[1], matrix[1::2].mean(axis=0))
    np.testing.assert_allclose(found.variance[1], matrix[1::2].var(axis=0, ddof=1), atol=1e-12)


def test_genes_are_scanpys():
    import scanpy

    matrix, batches = values(0), np.arange(200) % 3
    cells = anndata.AnnData(sparse.csr_matrix(matrix))
    cells.obs["batch"] = batches.astype(str)
    scanpy.pp.highly_variable_genes(cells, flavor="cell_ranger", n_top_genes=50, batch_key="batch")
    chosen = select_variable(moments(matrix, batches), 50, IDS)
    assert set(chosen) == set(np.flatnonzero(cells.var["highly_variable"]))


def test_genes_are_scibs_on_lung(shared):
    lung = anndata.read_h5ad(shared / "reference/input.h5ad")
    logs = log_values(lung.X, lung.obs["size_factor"].to_numpy())
    chosen = select_variable(
        moments(logs, lung.obs["batch"].cat.codes.to_numpy()), 2000, lung.var_names
    )
    assert set(chosen) == set(np.flatnonzero(lung.var["hvg"]))


@pytest.mark.parametrize("size", [1, 29])
def test_a_tiny_batch_has_no_vote(size):
    matrix, batches = values(1), np.repeat([0, 1], [200 - size, size])
    alone = select_variable(moments(matrix[:-size], batches[:-size]), 50, IDS)
    assert list(select_variable(moments(matrix, batches), 50, IDS)) == list(alone)


def test_unexpressed_genes_and_tied_means_are_harmless():
    matrix = np.zeros((100, 400))
    matrix[np.arange(200) % 100, np.arange(200)] = 1
    matrix[:, :40] = values(2, 100)[:, :40]
    found = moments(matrix, np.zeros(100, int))
    scores = normalised_dispersion(found.mean[0], found.variance[0])
    assert np.isfinite(scores[:200]).all() and np.isnan(scores[200:]).all()
    assert set(select_variable(found, 300, IDS)) == set(range(200))


def test_the_marker_of_a_type_that_a_study_lacks_is_kept_if_half_of_the_cells_list_it():
    matrix, batches = np.vstack([values(seed, 60) for seed in range(3)]), np.repeat([0, 1, 2], 60)
    matrix[:, :2] = 5 * (np.arange(180) % 6 == 0)[:, None]
    listed = np.ones((3, 400))
    listed[2, 0] = listed[1:, 1] = 0
    chosen = select_variable(moments(matrix * listed[batches], batches), 20, IDS, listed)
    assert 0 in chosen and 1 not in chosen


def test_three_votes_of_four_beat_two_of_two():
    matrix, batches = np.vstack([values(seed, 60) for seed in range(4)]), np.arange(240) // 60
    matrix[:, :2] = 5 * (np.arange(240) % 6 == 0)[:, None]
    matrix[batches == 3, 1] = 1
    listed = np.ones((4, 400))
    listed[2:, 0] = 0
    chosen = list(select_variable(moments(matrix * listed[batches], batches), 20, IDS, listed))
    assert chosen.index(1) < chosen.index(0)
