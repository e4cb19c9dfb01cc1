import anndata
import numpy as np
import pandas as pd
import pytest
from support.count_files import (
    real_genes,
    run_merge,
    run_step,
    stored,
    umi_counts,
    write_csv,
    write_h5ad,
    write_mtx,
)

from atlasmith import InputError, store
from atlasmith.inputs.row import Row
from atlasmith.parameters.counts import ReadSettings
from atlasmith.steps.read import read

GENES = real_genes(300)
MOUSE = pd.Series([f"ENSMUSG{n:011d}" for n in range(300)], index=GENES.index.str.title())


def read_part(folder, path, **settings):
    row = Row(study="a", path=str(path))
    return stored(run_step(folder, read, ReadSettings(**settings), row) / "counts.h5ad")


def assert_adds_up(result, inputs):
    """`inputs` gives each study's numbers of cells and of features."""
    for (study, unit), rules in result.filters.groupby(["study", "unit"]):
        start = inputs[study][unit == "genes"]
        assert list(rules["before"]) == [start, *rules["after"][:-1]]
        assert (rules["before"] - rules["removed"]).equals(rules["after"])
        assert (rules["removed"] >= 0).all()
        left = result.measured[study] if unit == "genes" else result.obs["study"] == study
        assert rules["after"].iloc[-1] == left.sum()
    genes = result.genes
    assert genes["listed"].equals(genes["in_atlas"] + genes["collided"] + genes["lost"])


def test_read_sums_duplicates_drops_spike_ins_and_measures_qc(tmp_path):
    names = ["ENSG00000198804", "RPL13", "ERCC-00002", "ERCC1", "RPL13"]
    counts = pd.DataFrame([[10, 20, 99, 0, 10], [0, 0, 5, 0, 0]], ["x", "x"], names)
    obs = {"n_genes": [7, 8], "note": ["a", None], "barcode": ["p", "q"]}
    path = write_h5ad(tmp_path / "a.h5ad", counts, obs=obs)
    part = read_part(tmp_path, path)
    assert list(part.var["symbol"]) == ["MT-CO1", "RPL13", "ERCC1"]
    assert part.counts.to_numpy().tolist() == [[10, 30, 0], [0, 0, 0]]
    qc = part.obs[["total_counts", "n_genes", "pct_mito", "pct_ribo", "genes_per_count"]]
    assert qc.to_numpy().tolist() == [[40, 2, 25, 75, 0.05], [0, 0, 0, 0, 0]]
    assert list(part.obs["barcode"]) == ["x", "x"]
    assert list(part.obs["barcode_original"]) == ["p", "q"]
    assert list(part.obs["n_genes_original"]) == [7, 8]
    assert list(part.obs["note"].isna()) == [False, True]


@pytest.mark.parametrize(
    "names", [["mt-Co1", "Actb"], ["ENSMUSG00000064351", "ENSMUSG00000029580"]]
)
def test_mouse_mitochondria_are_found(names, tmp_path):
    path = write_h5ad(tmp_path / "a.h5ad", pd.DataFrame([[1, 3]], ["x"], names))
    assert read_part(tmp_path, path).obs["pct_mito"].item() == 25


def test_every_count_is_the_inputs_by_barcode_and_gene(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_ENTRIES", 900)
    random = np.random.default_rng(0)
    a1, a2, b = (umi_counts(seed=n).iloc[:, random.permutation(300)[:250]] for n in range(3))
    a2.index = a1.index
    a1.iloc[3, 5:] = 0
    b.iloc[-1, :] *= 70_000
    by_id = b.set_axis(GENES[b.columns] + ".7", axis=1)
    rows = [
        Row(study="A/1", sample="s1", path=str(write_h5ad(tmp_path / "a1.h5ad", a1))),
        Row(study="NA", sample="s3", path=str(write_csv(tmp_path / "b.csv", by_id.T))),
        Row(
            study="A/1", sample="s2", path=str(write_mtx(tmp_path, a2, ids=GENES[a2.columns].array))
        ),
    ]
    result = run_merge(tmp_path, *rows, min_genes=20, min_cells=10)

    expected = pd.concat({"s1": a1, "s2": a2, "s3": b}).fillna(0)
    expected = expected[(expected > 0).sum(axis=1) >= 20]
    expected = expected.loc[:, (expected > 0).sum() >= 10].sort_index(axis=1)
    assert len(expected) == 119 and 100 < expected.shape[1] < 280
    assert list(zip(result.obs["sample"], result.obs["barcode"], strict=True)) == list(
        expected.index
    )
    assert list(result.var.index) == list(expected.columns)
    assert (result.counts.to_numpy() == expected.to_numpy()).all()
    assert result.obs.index.is_unique
    assert list(result.var["gene_id"]) == list(GENES[expected.columns])
    assert list(result.measured["NA"]) == list(expected.columns.isin(b.columns))
    listed = a1.columns.union(a2.columns)
    assert list(result.measured["A/1"]) == list(expected.columns.isin(listed))
    assert_adds_up(result, {"A/1": (80, len(listed)), "NA": (40, 250)})
    assert (anndata.read_h5ad(result.path).X.toarray() == expected.to_numpy()).all()


def test_renames_collisions_and_losses_are_reported(tmp_path):
    old = pd.DataFrame(
        [[1, 2, 3, 4, 5, 0, 6], [0, 2, 0, 4, 5, 0, 6]],
        ["x", "y"],
        ["H3F3B", "H3-3B", "SEPT2", "TAZ", "ERCC-00002", "CD3E", "my-transgene"],
    )
    new = pd.DataFrame(
        [[7, 8, 9]], ["x"], ["ENSG00000132475.9", "ENSG00000168385", "ENSG00000132475.8"]
    )
    paths = write_h5ad(tmp_path / "old.h5ad", old), write_h5ad(tmp_path / "new.h5ad", new)
    result = run_merge(tmp_path, *paths, min_cells=2)
    assert result.counts.to_dict("list") == {
        "H3-3B": [3, 2, 16],
        "SEPTIN2": [3, 0, 8],
        "TAZ": [4, 4, 0],
        "my-transgene": [6, 6, 0],
    }
    assert result.genes.iloc[0].to_dict() == {
        **{"study": "old", "listed": 7, "matched": 4, "unmatched": 2, "ambiguous": 1},
        **{"renamed": 2, "collided": 1, "lost": 2, "in_atlas": 4},
    }
    changes = result.gene_changes.query("study == 'old'").set_index("source_name")["change"]
    assert changes.to_dict() == {
        **{"H3F3B": "collided", "H3-3B": "collided", "SEPT2": "renamed", "TAZ": "ambiguous"},
        "ERCC-00002": "not_gene_expression",
    }
    assert_adds_up(result, {"old": (2, 7), "new": (1, 3)})


def test_a_universe_joins_mouse_ids_to_symbols_and_limits_the_genes(tmp_path):
    counts = umi_counts()
    counts.iloc[0, :200] = 0
    paths = [
        write_h5ad(tmp_path / f"{name}.h5ad", counts.set_axis(list(genes), axis=1))
        for name, genes in (("ids", MOUSE), ("symbols", MOUSE.index))
    ]
    with pytest.raises(InputError, match="Give --genes"):
        run_merge(tmp_path, *paths)
    table = write_csv(tmp_path / "genes.csv", MOUSE[:200], header=False)
    result = run_merge(tmp_path, *paths, genes=str(table))
    assert result.var["gene_id"].to_dict() == MOUSE[:200].to_dict()
    expected = counts.iloc[1:, :200].to_numpy()
    assert (result.counts[MOUSE.index[:200]].to_numpy() == np.vstack([expected] * 2)).all()
    removed = result.filters.query("study == 'ids'").set_index("rule")["removed"]
    assert (removed["not_in_universe"], removed["no_counts_in_kept_genes"]) == (100, 1)
    assert_adds_up(result, {"ids": (40, 300), "symbols": (40, 300)})


def test_a_universe_names_the_genes(tmp_path):
    path = write_h5ad(
        tmp_path / "a.h5ad", pd.DataFrame([[1, 2, 3]], ["x"], ["H3-3B", "ACTB", "CD4"])
    )
    (tmp_path / "genes.csv").write_text("ENSG00000132475,H3F3B\nENSG00000075624,ACTB\n")
    result = run_merge(tmp_path, path, genes=str(tmp_path / "genes.csv"))
    assert result.counts.iloc[0].to_dict() == {"ACTB": 2, "H3F3B": 1}


def test_excluded_donors_are_saved_with_their_own_genes(tmp_path):
    counts = umi_counts()
    counts.iloc[:20, 0], counts.iloc[20:, 0] = 0, 1
    obs = {"person": ["p"] * 20 + ["q"] * 20}
    (tmp_path / "samples.csv").write_text("sample,condition\np,healthy\nq,asthma\n")
    row = Row(
        study="a",
        path=str(write_h5ad(tmp_path / "a.h5ad", counts, obs=obs)),
        sample_key="person",
        donor_key="person",
        sample_metadata=str(tmp_path / "samples.csv"),
    )
    result = run_merge(tmp_path, row, exclude_conditions="asthma", min_cells=1)
    assert list(result.obs["donor"].cat.categories) == ["p"]
    assert counts.columns[0] not in result.var.index
    saved = stored(result.path.parent / "excluded/1/counts.h5ad")
    assert list(saved.obs["barcode"]) == list(counts.index[20:])
    assert (saved.counts[counts.columns].to_numpy() == counts[20:].to_numpy()).all()
    assert_adds_up(result, {"a": (40, 300)})


def test_merge_stops_when_no_gene_is_left(tmp_path):
    with pytest.raises(InputError, match="Lower --min_cells"):
        run_merge(tmp_path, write_h5ad(tmp_path / "a.h5ad", umi_counts(5)), min_cells=10)


@pytest.mark.parametrize("folder", ["pancreas", "mixology", "lung"])
def test_public_studies_merge_count_by_count(shared, folder, tmp_path):
    paths = sorted((shared / folder).glob("*.h5ad"))
    result = run_merge(tmp_path, *paths, min_genes=200, min_cells=10)
    shapes = {}
    for path in paths:
        source = anndata.read_h5ad(path)
        shapes[path.stem] = source.shape
        changes = result.gene_changes[result.gene_changes["study"] == path.stem]
        if folder == "mixology":
            genes = source.var_names.map(
                dict(zip(result.var["gene_id"], result.var.index, strict=True))
            )
        else:
            renamed = dict(zip(changes["source_name"], changes["symbol"], strict=True))
            genes = source.var_names.map(lambda name, renamed=renamed: renamed.get(name, name))
            if "ensemblid" in source.var:
                by_id = dict(zip(result.var["gene_id"], result.var.index, strict=True))
                genes = pd.Index(source.var["ensemblid"].str[:15].map(by_id))
        is_ours = (result.obs["study"] == path.stem).to_numpy()
        values = source[result.obs["barcode"][is_ours].to_numpy(str)].X.tocsc()
        expected = np.zeros((result.counts.shape[1], is_ours.sum()), np.int32)
        columns = result.var.index.get_indexer(genes)
        np.add.at(expected, columns[columns >= 0], values[:, columns >= 0].T.toarray())
        assert (result.counts.to_numpy()[is_ours] == expected.T).all()
        assert is_ours.sum() == (source.X.getnnz(axis=1) >= 200).sum()
    assert_adds_up(result, shapes)
    assert not result.var.index.str.startswith("ERCC-").any()
    if folder == "lung":
        assert result.measured.loc[["H3-3B", "SEPTIN2"]].all(axis=None)
        assert not result.var.index.isin(["H3F3B", "SEPT2"]).any()
