import hashlib
import shutil
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from support.atlases import QUICK, TYPES, make_study, write_studies
from support.public_data import saved, shared_sheet

import atlasmith
from atlasmith.errors import InputError

FORMAT_1 = Path(__file__).parent / "format_1"


def digest(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """Two studies on the saved atlas. One has the name and barcodes of a reference study."""
    folder, before = tmp_path_factory.mktemp("map"), digest(FORMAT_1)
    east = make_study(3, types=(*TYPES, "novel"))
    studies = {"east": east[:, ::-1][:, :560].copy(), "north": make_study(4, 129)}
    sheet = write_studies(folder, studies)
    results = atlasmith.map_query(
        FORMAT_1, sheet, folder / "out", max_epochs=10, extended_atlas=True
    )
    assert digest(FORMAT_1) == before
    return studies, results, anndata.read_h5ad(results / "query.h5ad")


def test_a_format_1_atlas_and_model_open_whole():
    import scvi

    atlas = anndata.read_h5ad(FORMAT_1 / "atlas.h5ad")
    assert atlas.uns["atlasmith"]["format_version"] == 1
    embedding = scvi.model.SCANVI.load(str(FORMAT_1 / "model")).get_latent_representation()
    np.testing.assert_allclose(embedding, atlas.obsm["X_integrated"], atol=1e-4)


def test_known_types_get_their_label_at_every_level(mapped):
    obs = mapped[2].obs.query("original_label != 'novel'")
    assert (obs["predicted_label"].astype(str) == obs["original_label"].astype(str)).mean() > 0.95
    lineage = np.where(obs["original_label"] == "macrophage", "immune", "epithelial")
    assert (obs["predicted_label_level_1"] == lineage).mean() > 0.95
    assert (obs["uncertainty_level_1"] <= obs["uncertainty_level_2"] + 1e-6).all()


def test_a_new_type_keeps_its_own_label_and_is_mostly_unknown(mapped):
    novel = mapped[2].obs.query("original_label == 'novel'")
    assert len(novel) == 37 and (novel["predicted_label"] == "unknown").mean() > 0.5


def test_counts_are_the_querys_and_log_values_are_on_the_references_scale(mapped):
    studies, _, query = mapped
    for name, study in studies.items():
        own = query[query.obs["study"] == name]
        expected = study.to_df().reindex(own.obs["barcode"], columns=own.var_names, fill_value=0)
        np.testing.assert_array_equal(own.layers["counts"].toarray(), expected)
    reference = anndata.read_h5ad(FORMAT_1 / "atlas.h5ad")
    assert query[query.obs["study"] == "north"].X.mean() == pytest.approx(
        reference.X.mean(), rel=0.15
    )


def test_the_extended_atlas_holds_the_reference_unmoved(mapped):
    _, results, query = mapped
    both, reference = (
        anndata.read_h5ad(p) for p in (results / "extended_atlas.h5ad", FORMAT_1 / "atlas.h5ad")
    )
    core = both[both.obs["role"] == "reference"]
    assert both.n_obs == reference.n_obs + query.n_obs and both.obs_names.is_unique
    assert list(core.obs_names) == list(reference.obs_names)
    assert np.array_equal(core.obsm["X_integrated"], reference.obsm["X_integrated"])
    assert (core.X != reference.X).nnz == 0
    assert list(pd.read_csv(results / "mapping/studies.csv")["cells"]) == [150, 129]


def test_the_extended_atlas_carries_the_stored_log_values_not_new_ones(tmp_path):
    reference = shutil.copytree(FORMAT_1, tmp_path / "reference")
    with h5py.File(reference / "atlas.h5ad", "r+") as file:
        file["X/data"][:] = stored = np.nextafter(file["X/data"][:], 99)
    sheet = write_studies(tmp_path, {"east": make_study(3)})
    atlasmith.map_query(reference, sheet, tmp_path / "out", max_epochs=1, extended_atlas=True)
    both = anndata.read_h5ad(tmp_path / "out/extended_atlas.h5ad")
    assert np.array_equal(both.X.data[: len(stored)], stored)


def test_a_model_that_was_saved_on_a_gpu_is_mapped_onto_without_one(tmp_path, monkeypatch):
    import torch

    reference = shutil.copytree(FORMAT_1, tmp_path / "reference")
    model = reference / "model/model.pt"
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda _: "cuda:0")
        torch.save(torch.load(model, weights_only=False), model)
    assert b"cuda:0" in model.read_bytes()
    sheet = write_studies(tmp_path, {"east": make_study(3)})
    results = atlasmith.map_query(reference, sheet, tmp_path / "out", max_epochs=10)
    obs = anndata.read_h5ad(results / "query.h5ad").obs
    assert (obs["nearest_label"].astype(str) == obs["original_label"].astype(str)).mean() > 0.95


def test_surgery_changes_only_the_new_batchs_weights(monkeypatch):
    import scvi

    from atlasmith.mapping.surgery import embed_query
    from atlasmith.training import phases

    modules, train = [], phases.train_query
    monkeypatch.setattr(
        phases, "train_query", lambda m, *rest: modules.append(m) or train(m, *rest)
    )
    reference = scvi.model.SCANVI.load(str(FORMAT_1 / "model"))
    genes = reference.adata.var_names
    embed_query(FORMAT_1 / "model", make_study(3)[:, genes].X, genes, np.zeros(150), 3, 0, "cpu")
    for name, weights in reference.module.state_dict().items():
        assert modules[0].state_dict()[name][..., : weights.shape[-1]].equal(weights), name


def test_too_few_of_the_models_genes_are_refused(tmp_path):
    sheet = write_studies(tmp_path, {"cut": make_study(3)[:, :400].copy()})
    with pytest.raises(InputError, match=r"'cut' lists \d+ of the model's 100 genes"):
        atlasmith.map_query(FORMAT_1, sheet, tmp_path / "out", min_genes=50)


def test_a_folder_that_is_no_atlas_or_from_the_future_is_refused(tmp_path):
    sheet = write_studies(tmp_path)
    with pytest.raises(InputError, match="Name the results folder"):
        atlasmith.map_query(tmp_path, sheet, tmp_path / "out")
    with h5py.File(tmp_path / "cells.h5ad", "w") as file:
        anndata.io.write_elem(file, "uns", {"atlasmith": {"format_version": 99}})
    with pytest.raises(InputError, match="Update atlasmith"):
        atlasmith.map_query(tmp_path, sheet, tmp_path / "out")


def test_excluded_donors_are_mapped_in_the_same_run_even_onto_one_batch_with_scvi(tmp_path):
    study = make_study(1, 300)
    study.obs["condition"] = np.where(study.obs["patient"] == "p2", "asthma", "healthy")
    sheet = write_studies(tmp_path, {"north": study}, sample_key="patient")
    options = QUICK | {"exclude_conditions": "asthma", "final_method": "scvi"}
    results = atlasmith.build(sheet, tmp_path / "out", **options)
    atlas, query = (anndata.read_h5ad(results / name) for name in ("atlas.h5ad", "query.h5ad"))
    assert (set(atlas.obs["donor"]), set(query.obs["donor"])) == ({"p1"}, {"p2"})
    assert atlas.n_obs + query.n_obs == 300 and np.isfinite(query.obsm["X_integrated"]).all()
    with pytest.raises(InputError, match="results of `atlasmith build`"):
        atlasmith.map_query(results, sheet, results)


def test_a_cell_line_that_the_reference_lacks_is_mostly_unknown(shared, tmp_path):
    sheet = shared_sheet(shared, "mixology")
    is_query = sheet["study"] == "sc_celseq2_5cl_p3"
    options = {"benchmark": "none", "drop_labels": "A549"}
    atlasmith.build(saved(sheet[~is_query], tmp_path / "r.csv"), tmp_path / "ref", **options)
    query = saved(sheet[is_query], tmp_path / "q.csv")
    results = atlasmith.map_query(tmp_path / "ref", query, tmp_path / "out")
    obs = anndata.read_h5ad(results / "query.h5ad").obs.astype(
        {"label": str, "predicted_label": str}
    )
    new, known = obs.query("label == 'A549'"), obs.query("label != 'A549'")
    unknown, right = (
        (new["predicted_label"] == "unknown").mean(),
        (known["predicted_label"] == known["label"]).mean(),
    )
    print(f"{unknown:.0%} of the new line is unknown; {right:.0%} of the others are right")
    assert unknown > 0.5 and right > 0.9


def test_pancreas_uncut_is_refused_for_low_overlap(shared, tmp_path):
    sheet, options = shared_sheet(shared, "pancreas"), {"benchmark": "none", "max_epochs": 1}
    atlasmith.build(saved(sheet[:1], tmp_path / "r.csv"), tmp_path / "ref", **options)
    with pytest.raises(InputError, match="under --min_gene_overlap"):
        atlasmith.map_query(
            tmp_path / "ref", saved(sheet[1:], tmp_path / "q.csv"), tmp_path / "out"
        )
