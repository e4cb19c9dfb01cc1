"""The values of scib 1.1.7, and of the other metrics' own packages, on 1,824 lung cells."""

import anndata
import numpy as np
import pytest
from support.scoring import lung

import atlasmith
from atlasmith.methods.api import integrate
from atlasmith.metrics import clustering, lisi
from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.grade import grade
from atlasmith.metrics.output import Output
from atlasmith.metrics.table import HLCA

OURS = {"pcr": "pcr_batch", "batch_asw": "asw_batch", "label_asw": "asw_label"}
LEIDEN_NOISE = {"nmi": 0.02, "isolated_f1": 0.02, "ari": 0.06}
OUTPUTS = ["pca", "fastmnn", "rpca_seurat3", "rpca_seurat4", "conos"]


def assert_agrees(values, scib, tolerances):
    expected = {OURS.get(name, name): value for name, value in scib.items()}
    for name in HLCA:
        wanted = np.nan if expected[name] is None else expected[name]
        close = pytest.approx(wanted, abs=tolerances.get(name, 1e-4), nan_ok=True)
        assert values.get(name, np.nan) == close, name


@pytest.mark.parametrize("name", OUTPUTS)
def test_given_the_same_graph_and_clusterings(shared, name):
    data = lung(shared)
    evidence = Evidence(data.outputs[name], data.cells, data.before)
    evidence.memo[clustering.clusterings.__wrapped__] = data.steps[f"leiden_{name}"].T
    assert_agrees(grade(evidence, HLCA).values, data.scib[name], {})
    expected = [data.steps[f"{kind}_{name}"] for kind in ("ilisi", "clisi")]
    np.testing.assert_allclose(lisi.cell_lisi(evidence), expected, atol=1e-3)


@pytest.mark.parametrize("name", OUTPUTS)
def test_with_our_graph_and_clusterings(shared, name):
    data = lung(shared)
    output = data.outputs[name]
    output = output if output.embedding is None else Output(output.embedding)
    values = grade(Evidence(output, data.cells, data.before), HLCA).values
    assert_agrees(values, data.scib[name], LEIDEN_NOISE | {"ilisi": 1e-3})


def test_corrected_features_through_the_python_interface(shared):
    data = lung(shared)
    genes = data.adata.var["hvg"].to_numpy()
    adata = anndata.AnnData(data.adata.X, data.adata.obs, {"highly_variable": genes})
    adata.var_names = data.adata.var_names
    features = integrate(adata[:, genes].copy(), "combat").features
    result = atlasmith.Integration(features=features, graph=data.outputs["combat"].graph)
    values = atlasmith.score(adata, result, batch_key="batch", label_key="label")
    assert_agrees(values, data.scib["combat"], LEIDEN_NOISE)


def test_cell_cycle_scores_are_scanpys(shared):
    data = lung(shared)
    expected = np.column_stack([data.steps["s_score"], data.steps["g2m_score"]])
    np.testing.assert_allclose(data.before.cycle, expected, atol=1e-5)


@pytest.mark.parametrize("name", [*OUTPUTS, "combat"])
def test_kbet_against_r(shared, name):
    data = lung(shared)
    value = grade(Evidence(data.outputs[name], data.cells, None), ["kbet"]).values["kbet"]
    # Here scib drops stray cells from a label's graph, and then misnumbers the others' neighbours.
    tolerance = 0.06 if name == "rpca_seurat3" else 0.01
    assert value == pytest.approx(data.scib[name]["kbet"], abs=tolerance)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # From scib-metrics 0.6.1 `bras`, and scgraph-eval 0.1.2 "Corr-Weighted", with defaults.
        ("pca", {"bras": 0.614222, "scgraph": 0.889182}),
        ("fastmnn", {"bras": 0.743158, "scgraph": 0.873703}),
    ],
)
def test_bras_and_scgraph_against_their_packages(shared, name, expected):
    data = lung(shared)
    values = grade(Evidence(data.outputs[name], data.cells, data.before), expected).values
    assert values == pytest.approx(expected, abs=1e-4)
