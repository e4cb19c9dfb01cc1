import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from support.integration import planted

import atlasmith
from atlasmith import InputError, Integration
from atlasmith.methods.api import OutputError, check_output, run_method
from atlasmith.methods.from_anndata import label_codes
from atlasmith.methods.table import METHODS


def cells(sizes=(60, 50)):
    data = planted(sizes)
    adata = AnnData(data.values, layers={"counts": data.counts})
    adata.obs["study"] = np.array(["a", "b", "c"])[data.batches]
    adata.obs["type"] = np.array(["T", "B", "unknown"])[data.labels]
    return adata


@pytest.mark.parametrize("name", METHODS)
def test_every_method_gives_its_outputs_for_every_cell(name, caplog):
    adata = cells((60, 50, 1))
    result = atlasmith.integrate(adata, name, batch_key="study", label_key="type", max_epochs=1)
    for kind in ("embedding", "features", "graph"):
        output = getattr(result, kind)
        assert output.shape[0] == 111 if kind in METHODS[name].outputs else output is None
    assert "unreliable: " in caplog.text and list(adata.obs) == ["study", "type"]


@pytest.mark.parametrize("layout", [sparse.csc_array, sparse.csr_array, lambda x: x.toarray()])
def test_storage_and_category_order_do_not_matter(layout):
    adata = cells()
    adata.X = layout(adata.X.astype(np.float64))
    adata.obs["study"] = pd.Categorical(adata.obs["study"], ["unused", "b", "a"])
    found = atlasmith.integrate(adata[:], "fastMNN", batch_key="study").embedding
    np.testing.assert_allclose(found, run_method("fastmnn", planted((60, 50))).embedding, atol=1e-3)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_blank_nan_and_unknown_words_are_unlabelled(dtype):
    labels = pd.Series(["T", "", " ", None, np.nan, "Unknown", "unlabeled", "NA", "B"], dtype=dtype)
    assert label_codes(labels.to_frame("type"), "type").tolist() == [1, *[-1] * 7, 0]


@pytest.mark.parametrize(
    ("method", "options", "spoil", "message"),
    [
        ("liger", {}, None, "Choose from"),
        ("combat", {"batch_key": "donor"}, None, "no column 'donor'.*study"),
        ("scgen", {}, None, "needs cell labels"),
        ("scgen", {"label_key": "type", "max_epochs": 0}, None, "max_epochs"),
        ("combat", {}, lambda a: a.obs.update(pd.Series({"3": ""}, name="study")), "such as '3'"),
        ("combat", {}, lambda a: a.X.data.put(0, np.nan), "NaN"),
        ("combat", {}, lambda a: setattr(a, "X", a.layers["counts"] * 10), "raw counts"),
        ("scvi", {}, lambda a: a.layers.pop("counts"), "needs raw counts"),
        ("scvi", {}, lambda a: a.layers.update(counts=a.X), "whole"),
    ],
)
def test_bad_input_is_named(method, options, spoil, message):
    adata = cells()
    if spoil:
        spoil(adata)
    with pytest.raises(InputError, match=message):
        atlasmith.integrate(adata, method, **{"batch_key": "study"} | options)


@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("harmony", Integration(embedding=np.ones((4, 10))), "shape"),
        ("harmony", Integration(embedding=np.ones((9, 4))), "shape"),
        ("harmony", Integration(embedding=np.ones(10)), "shape"),
        ("harmony", Integration(embedding=np.ones((10, 0))), "shape"),
        ("combat", Integration(features=np.full((10, 6), np.nan)), "NaN"),
        ("combat", Integration(features=np.ones((10, 5))), "shape"),
        ("bbknn", Integration(graph=sparse.eye(10, format="csr") * np.inf), "infinite"),
        ("fastmnn", Integration(features=np.ones((10, 6))), "no embedding"),
    ],
)
def test_a_faulty_output_is_rejected(method, result, message):
    with pytest.raises(OutputError, match=message):
        check_output(METHODS[method], result, (10, 6))
