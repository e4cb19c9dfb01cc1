import numpy as np
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from support.integration import planted

from atlasmith.variable_genes.vst import standardised_variance, vst_genes


def test_matches_scanpy():
    import scanpy

    counts = planted(n_genes=600).counts
    expected = scanpy.pp.highly_variable_genes(
        AnnData(counts.astype(np.float32)), flavor="seurat_v3", n_top_genes=100, inplace=False
    )
    np.testing.assert_allclose(standardised_variance(counts), expected["variances_norm"], 1e-4)
    assert set(vst_genes(counts, 100)) == set(np.flatnonzero(expected["highly_variable"]))


@given(st.integers(1, 600), st.integers(1, 3000), st.floats(-10, 0), st.integers(0, 99))
def test_rare_and_absent_genes_never_break_the_fit(n_cells, n_genes, level, seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(level, 2, n_genes), (n_cells, n_genes))
    varies = np.ptp(counts, axis=0) > 0
    chosen = vst_genes(counts, 200)
    assert len(chosen) == min(200, varies.sum()) and varies[chosen].all()


@pytest.mark.parametrize("level", [-6, -1])
def test_finds_markers_among_poisson_genes(level):
    rng = np.random.default_rng(0)
    means = rng.lognormal(level, 2, 3000) * np.ones((300, 1))
    means[:, :20] = np.where(np.arange(300)[:, None] < 30, 6, 0.02)
    assert set(vst_genes(rng.poisson(means), 20)) == set(range(20))
