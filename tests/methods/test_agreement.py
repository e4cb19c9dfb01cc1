"""Each reimplementation against the original program."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from scipy.spatial.distance import cdist
from support.integration import (
    PEERS,
    edge_jaccard,
    neighbours,
    overlap,
    planted,
    recorded,
    reference_input,
)

from atlasmith.methods import scanorama, scanorama_forest
from atlasmith.methods.api import run_method
from atlasmith.methods.cca import cca_anchors
from atlasmith.methods.contract import MethodInput
from atlasmith.methods.rpca import rpca_anchors
from atlasmith.methods.scanorama_components import rough_pca
from atlasmith.numerics.matrices import groups, unit_rows
from atlasmith.numerics.pca import pca


def recorded_input():
    values = sparse.csr_matrix(np.log1p(recorded("counts").astype(np.float32)))
    return MethodInput(values, None, recorded("batches"), np.full(values.shape[0], -1))


def assert_same_anchors(found, expected, share):
    """Each is a mapping from pairs of cells to scores."""
    common = found.keys() & expected.keys()
    assert len(common) / len(found.keys() | expected.keys()) > share
    assert np.mean([abs(found[pair] - expected[pair]) for pair in common]) < 0.02


def by_pair(pairs, scores):
    return dict(zip(map(frozenset, np.asarray(pairs).tolist()), scores, strict=True))


@pytest.mark.parametrize(
    ("method", "file"), [("fastmnn", "fastmnn"), ("rpca", "rpca_seurat3"), ("combat", "combat")]
)
def test_neighbours_are_the_original_programs(shared, method, file):
    result = run_method(method, reference_input(shared))
    points = pca(result.features).scores if result.embedding is None else result.embedding
    expected = np.load(shared / "reference" / f"{file}.npz")["embedding"]
    assert overlap(neighbours(points), neighbours(expected)) >= 0.98


def test_conos_edges_and_weights(shared):
    graph = run_method("conos", reference_input(shared)).graph
    expected = sparse.load_npz(shared / "reference" / "conos.npz")
    assert edge_jaccard(graph, expected) >= 0.98
    assert abs(graph - expected).sum() < 0.01 * expected.sum()


def test_rpca_anchors_are_seurats(shared):
    data, saved = reference_input(shared), np.load(shared / "reference" / "intermediates.npz")
    found = {}
    for anchors in rpca_anchors(data.values, groups(data.batches), 0).values():
        found |= by_pair(anchors.pairs, anchors.scores)
    expected = by_pair(saved["rpca_seurat3_anchors"], saved["rpca_seurat3_anchor_scores"])
    assert_same_anchors(found, expected, 0.98)


def test_cca_anchors_are_seurats(shared):
    data, saved = reference_input(shared), pd.read_csv(PEERS / "cca_anchors.csv")
    left, right = groups(data.batches)[4:6]
    found = cca_anchors(data.values, [left, right], 0)[0, 1]
    expected = by_pair(
        np.column_stack([left[saved["left"]], right[saved["right"]]]), saved["score"]
    )
    assert_same_anchors(by_pair(found.pairs, found.scores), expected, 0.98)


def test_combat_is_scanpys():
    import scanpy

    data = planted()
    values = data.values.toarray()
    # No gene is zero throughout: that would end scanpy's iteration early, on a NaN.
    values[data.batches == 1, 1] = 0
    adata = AnnData(values.astype(float))
    adata.obs["batch"] = pd.Categorical(data.batches)
    found = run_method("combat", MethodInput(values, None, data.batches, data.labels)).features
    np.testing.assert_allclose(found, scanpy.pp.combat(adata, inplace=False), atol=1e-4)


def test_bbknn_is_the_packages():
    graph = run_method("bbknn", recorded_input()).graph
    np.testing.assert_allclose(graph.toarray(), recorded("bbknn"), atol=1e-3)


def test_scanorama_is_the_packages_with_exact_neighbours(monkeypatch):
    monkeypatch.setattr(scanorama_forest, "LEAF_CELLS", 10_000)
    result, expected = run_method("scanorama", recorded_input()), recorded("scanorama_embedding")
    np.testing.assert_allclose(np.abs(result.embedding), np.abs(expected), atol=1e-3)
    np.testing.assert_allclose(result.features, recorded("scanorama_features"), atol=1e-3)


def test_scanoramas_rough_components_are_the_packages_at_the_same_seed():
    fit, expected = rough_pca(recorded_input().values, 10, 3), recorded("scanorama_components")
    np.testing.assert_allclose(np.abs(fit.scores), np.abs(expected), atol=2e-3)
    np.testing.assert_allclose(fit.loadings.T @ fit.loadings, np.eye(10), atol=1e-5)


@pytest.mark.parametrize("n_genes", [20, 300])
def test_scanorama_joins_batches_with_rough_components(n_genes):
    data = planted((1400, 1200), n_genes)
    before = (data.batches[neighbours(data.values)] != data.batches[:, None]).mean()
    result = run_method("scanorama", data)
    for points in (result.embedding, result.features):
        found = neighbours(points)
        assert (data.labels[found] == data.labels[:, None]).mean() > 0.99
        assert (data.batches[found] != data.batches[:, None]).mean() > 0.2 > before


@pytest.mark.parametrize(("n_genes", "error"), [(80, 1e-3), (400, 0.3)])
def test_scanorama_features_through_components(monkeypatch, n_genes, error):
    data = planted((200, 150, 150), n_genes, shift=0.5)
    exact = run_method("scanorama", data).features
    monkeypatch.setattr(scanorama, "EXACT_CELLS", 0)
    quick = run_method("scanorama", data).features
    correction = exact - unit_rows(data.values).toarray()
    assert np.linalg.norm(quick - exact) < error * np.linalg.norm(correction)


@pytest.mark.parametrize("n_reference", [0, 7, 100, 3000])
def test_scanoramas_forest_gives_distinct_near_cells_and_is_exact_within_one_leaf(n_reference):
    points = np.random.default_rng(0).normal(size=(200 + n_reference, 10)).astype(np.float32)
    query, reference = points[:200], points[200:]
    found = scanorama_forest.forest_neighbours(query, reference, 20, seed=0)
    exact = cdist(query, reference, "cityblock").argsort(axis=1)[:, :20]
    assert (found[:, n_reference:] == -1).all()
    found = found[:, :n_reference]
    if n_reference <= scanorama_forest.LEAF_CELLS:
        np.testing.assert_array_equal(found, exact)
    else:
        assert np.diff(np.sort(found)).all() and overlap(found, exact) > 0.5
