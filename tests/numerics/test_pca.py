import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from support.integration import planted, reference_input

from atlasmith.numerics import pca as module
from atlasmith.numerics.matrices import above_floor, moments, product, transposed_product
from atlasmith.numerics.pca import pca, streamed_pca
from atlasmith.numerics.scaling import scale, scale_by_batch, sparse_scale


def random_matrix(n, genes, seed):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.gamma(1, 1, genes), (n, genes)).astype(np.float32)


matrices = st.builds(random_matrix, st.integers(2, 60), st.integers(1, 60), st.integers(0, 99))
layouts = st.sampled_from([np.asarray, sparse.csr_matrix])


@given(matrices, layouts)
def test_any_shape_has_the_variances_of_an_svd(values, layout):
    fit = pca(layout(values), 10)
    k = min(10, len(values) - 1, values.shape[1])
    singular = np.linalg.svd(values - values.mean(axis=0), compute_uv=False)
    np.testing.assert_allclose(fit.variance, singular[:k] ** 2 / (len(values) - 1), 1e-3, 1e-4)
    np.testing.assert_allclose(fit.loadings.T @ fit.loadings, np.eye(k), atol=1e-4)
    np.testing.assert_allclose(fit.project(values), fit.scores, atol=1e-4)


def test_matches_exact_components_of_lung_cells(shared):
    expected = np.load(shared / "reference" / "pca.npz")["embedding"]
    found = pca(reference_input(shared).values).scores
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=0.02)


@pytest.mark.parametrize("layout", [sparse.csr_matrix.toarray, sparse.csr_matrix])
def test_lanczos_captures_the_variance(monkeypatch, layout):
    monkeypatch.setattr(module, "EXACT_CELLS", 10)
    monkeypatch.setattr(module, "EXACT_GENES", 10)
    values = planted((900, 600), n_genes=900, n_types=12).values
    exact = PCA(50, svd_solver="full").fit(values.toarray()).explained_variance_
    found = pca(layout(values)).variance
    assert found.sum() > 0.995 * exact.sum()
    np.testing.assert_allclose(found[:10], exact[:10], rtol=1e-4)


@pytest.mark.parametrize(("tolerance", "share"), [(module.FINE, 0.9999), (module.COARSE, 0.995)])
def test_lanczos_finds_more_equal_components_than_its_block_is_wide(tolerance, share):
    rng = np.random.default_rng(0)
    types = np.kron(np.eye(60), np.ones((45, 10)))
    values = rng.poisson(0.2 + 3 * types).astype(np.float32)
    exact = PCA(59, svd_solver="full").fit(values).explained_variance_
    assert len(values) > module.EXACT_CELLS and values.shape[1] > module.EXACT_GENES
    found = pca(sparse.csr_matrix(values), 59, tolerance=tolerance).variance
    assert found.sum() > share * exact.sum()


@pytest.mark.parametrize("rank", [0, 3])
def test_lanczos_on_fewer_dimensions_than_asked(monkeypatch, rank):
    monkeypatch.setattr(module, "EXACT_CELLS", 10)
    monkeypatch.setattr(module, "EXACT_GENES", 10)
    values = random_matrix(200, rank, 0) @ random_matrix(rank, 300, 1)
    fit = pca(values, 20)
    assert fit.variance.sum() == pytest.approx(values.var(axis=0, ddof=1).sum(), rel=1e-3)


def test_streaming_fits_a_sample_and_projects_every_cell(monkeypatch):
    monkeypatch.setattr(module, "FITTED_CELLS", 600)
    values = planted((1200, 800), n_types=6).values

    def blocks(rows):
        chosen = values if rows is None else values[rows]
        return (chosen[start : start + 250] for start in range(0, chosen.shape[0], 250))

    found, exact = streamed_pca(blocks, 2000, 5), pca(values, 5)
    assert found.variance.sum() > 0.99 * exact.variance.sum()
    assert np.corrcoef(pdist(found.scores), pdist(exact.scores))[0, 1] > 0.99


@given(matrices, layouts)
def test_moments_and_products_match_numpy(values, layout):
    mean, variance = moments(layout(values))
    np.testing.assert_allclose(mean, values.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(variance, values.var(axis=0, ddof=1), atol=1e-4)
    np.testing.assert_allclose(product(layout(values), values.T), values @ values.T)
    np.testing.assert_allclose(transposed_product(layout(values), values), values.T @ values)


@given(matrices, layouts)
def test_sparse_z_scores_are_the_dense_ones(values, layout):
    matrix, centre = sparse_scale(layout(values), 1.5)
    np.testing.assert_allclose(matrix.toarray() - centre, scale(values, 1.5), atol=1e-5)
    excess, floor = above_floor(scale(values))
    np.testing.assert_allclose(excess.toarray() + floor, scale(values), atol=1e-5)
    assert excess.nnz <= np.count_nonzero(values)


def test_scaling_by_batch_keeps_order_and_zeroes_constant_genes():
    values, batches = np.random.default_rng(0).random((41, 5)), np.append(np.arange(40) % 2, 7)
    values[batches == 1, 0] = 0.3
    scaled = scale_by_batch(sparse.csr_matrix(values), batches)
    first = values[batches == 0]
    expected = (first - first.mean(axis=0)) / first.std(axis=0, ddof=1)
    np.testing.assert_allclose(scaled[batches == 0], expected, atol=1e-5)
    assert not scaled[batches == 1, 0].any() and not scaled[-1].any()
