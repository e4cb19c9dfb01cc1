import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.count_files import (
    frame,
    umi_counts,
    write_10x_h5,
    write_csv,
    write_h5ad,
    write_loom,
    write_mtx,
)

from atlasmith import InputError, read_counts, store
from atlasmith.inputs.counts import open_counts
from atlasmith.inputs.formats import matrix

RDS = Path(__file__).parent.parent / "data" / "rds"

WRITERS = {
    "h5ad": lambda to, counts: write_h5ad(to / "a.h5ad", counts.astype("float32")),
    "h5ad by gene": lambda to, counts: write_h5ad(to / "a.h5ad", counts, sparse.csc_matrix),
    "h5ad dense": lambda to, counts: write_h5ad(to / "a.h5ad", counts, np.asarray),
    "zarr": lambda to, counts: write_h5ad(to / "a.zarr", counts),
    "zarr by gene": lambda to, counts: write_h5ad(to / "a.zarr", counts, sparse.csc_matrix),
    "zarr dense": lambda to, counts: write_h5ad(to / "a.zarr", counts, np.asarray),
    "loom": lambda to, counts: write_loom(to / "a.loom", counts),
    "10x h5": lambda to, counts: write_10x_h5(to / "a.h5", counts),
    "10x folder": lambda to, counts: write_mtx(to / "run", counts).parent,
    "GEO triplet": lambda to, counts: write_mtx(to, counts, "GSM1_a_", shuffle=True),
    "csv": lambda to, counts: write_csv(to / "a.csv", counts),
    "tsv by gene": lambda to, counts: write_csv(to / "a.tsv.gz", counts.T, sep="\t"),
}


def assert_same(data, counts):
    assert data.X.dtype == np.int32
    assert data.X.has_sorted_indices and data.X.data.all()
    assert list(data.obs_names) == list(counts.index)
    assert list(data.var_names) == list(counts.columns)
    assert (data.X.toarray() == counts.to_numpy()).all()


@pytest.mark.parametrize("entries", [700, store.BLOCK_ENTRIES])
@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_counts(kind, entries, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_ENTRIES", entries)
    counts = umi_counts()
    counts.iloc[[0, 7, -1]] = 0
    counts.iloc[:, [0, -1]] = 0
    assert_same(read_counts(WRITERS[kind](tmp_path, counts)), counts)


@pytest.mark.parametrize(
    "kind", ["h5ad", "h5ad by gene", "h5ad dense", "loom", "GEO triplet", "csv", "tsv by gene"]
)
def test_memory_is_bounded_whatever_the_format(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_ENTRIES", 30_000)
    monkeypatch.setattr(matrix, "_SAMPLE_ENTRIES", 30_000)
    counts = umi_counts(800, 500) + 1
    source = open_counts(WRITERS[kind](tmp_path, counts))
    read_counts(write_h5ad(tmp_path / "small.h5ad", counts[:2]))  # loads the kernel
    tracemalloc.start()
    total = sum(block.sum() for block in source.blocks())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == counts.to_numpy().sum()
    assert peak < counts.size * 8  # the matrix as CSR


@pytest.mark.filterwarnings("ignore:Variable names")
@pytest.mark.parametrize(
    ("name", "slot", "shape", "total"),
    [
        ("10x_v2_mtx", None, (80, 240), 23110),
        ("10x_v3_mtx", None, (1107, 507), 41549),
        ("10x_v3.h5", None, (1107, 507), 41549),
        ("10x_v2.h5", None, (12, 343), 12),
        ("10x_v2_two_genomes.h5", "another_genome", (12, 343), 13),
        ("10x_v2_two_genomes.h5", "hg19_chr21", (12, 343), 12),
        ("anndata_0.6_sparse.h5ad", None, (47, 10), 633),
        ("anndata_0.7_dense.h5ad", None, (200, 16727), 909531),
        ("starmap.loom", None, (3704, 158), 1616247),
        ("retina.loom", None, (25, 1316), 2825),
        ("seurat_pbmc3k.rds", None, (1000, 1000), 207411),
        ("sce_10x.rds", None, (60, 3000), 6700827),
        ("dense_dropseq.count.csv.gz", None, (225, 15127), 5830998),
        ("GSE100866_CBMC_8K_13AB_10X-RNA_umi.csv.gz", None, (50, 10), 214585),
        ("dense_pbmc_raw.txt", None, (80, 230), 19633),
    ],
)
def test_public_files_give_their_shape_and_total(shared, name, slot, shape, total):
    data = read_counts(shared / "formats" / name, counts=slot)
    assert (data.shape, data.X.sum()) == (shape, total)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("anndata_0.6_scaled_not_counts.h5ad", "X holds negative.*raw holds log.*are: X, raw"),
        ("10x_v2_two_genomes.h5", "another_genome, hg19_chr21"),
    ],
)
def test_public_files_that_are_refused(shared, name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_counts(shared / "formats" / name)


def test_a_dense_table_and_its_cell_table_equal_their_h5ad(shared):
    stem = shared / "formats" / "dense_dropseq"
    data = read_counts(f"{stem}.count.csv.gz", cell_metadata=f"{stem}.metadata.csv.gz")
    expected = read_counts(shared / "mixology" / "sc_dropseq.h5ad")
    assert_same(data, frame(expected))
    for column in ("cell_line_demuxlet", "number_of_genes"):
        assert list(data.obs[column]) == list(expected.obs[column])


@pytest.fixture
def r_counts():
    genes, cells = np.arange(1, 9), np.arange(1, 13)[:, None]
    names = ["ACTB", "GAPDH", "H3F3B", "SEPT2", "MT-CO1", "RPL13", "CD3E", "SFTPC"]
    return pd.DataFrame((genes * cells + cells // 3) % 5, [f"cell{n}" for n in range(1, 13)], names)


@pytest.mark.parametrize("name", ["seurat4", "seurat5", "seurat5_split", "sce_dense"])
def test_r_objects_give_their_counts_and_cell_columns(name, r_counts, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_ENTRIES", 20_000)
    data = read_counts(RDS / f"{name}.rds")[r_counts.index]
    assert (frame(data) == r_counts).all(axis=None)
    assert list(data.obs["donor"]) == ["007", "b"] * 6
    assert list(data.obs["type"].astype("str").fillna("-")) == ["T cell", "Müller", "-"] * 4
    assert list(data.obs["age"].fillna(0)) == [0, *range(21, 32)]


@pytest.mark.parametrize("name", ["triplets", "data_frame"])
def test_a_bare_r_matrix(name, r_counts):
    assert_same(read_counts(RDS / f"{name}.rds"), r_counts)


def test_seurat_layers_with_different_genes_are_joined_by_name(r_counts):
    r_counts.iloc[:5, 6:] = r_counts.iloc[5:, :2] = 0
    found = frame(read_counts(RDS / "seurat5_merged.rds"))
    assert (found[r_counts.columns] == r_counts).all(axis=None)


def test_an_experiment_gives_its_ids_and_symbols(r_counts):
    data = read_counts(RDS / "sce.rds")
    assert (data.X.toarray() == r_counts.to_numpy()).all()
    assert list(data.var["symbol"]) == list(r_counts.columns)
    assert data.var["gene_id"].iloc[0] == "ENSG00090000001"


def test_counts_names_an_assay(r_counts):
    assert_same(read_counts(RDS / "seurat5.rds", counts="ADT"), r_counts.iloc[:, :3] * 100)
    assert_same(read_counts(RDS / "seurat5.rds", counts="SCT/counts"), r_counts * 2)


@pytest.mark.parametrize(
    ("name", "message"),
    [("seurat5_no_counts", "not raw counts: RNA/data holds"), ("list", "holds a list")],
)
def test_r_objects_without_counts_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        read_counts(RDS / f"{name}.rds", fractional_counts="round")


def test_only_gene_expression_is_kept(tmp_path):
    counts = umi_counts()
    kinds = ["Antibody Capture", "Peaks", "CRISPR Guide Capture"] + ["Gene Expression"] * 297
    paths = (
        write_10x_h5(tmp_path / "a.h5", counts, kinds),
        write_mtx(tmp_path, counts, kinds=kinds),
        write_h5ad(tmp_path / "a.h5ad", counts, var={"feature_types": kinds}),
    )
    for path in paths:
        assert_same(read_counts(path), counts.iloc[:, 3:])
    biotypes = {"feature_type": ["protein_coding", "lncRNA"] * 150}
    assert_same(read_counts(write_h5ad(tmp_path / "b.h5ad", counts, var=biotypes)), counts)


def test_two_species_need_a_genome_but_a_virus_does_not(tmp_path):
    counts = umi_counts(10, 2000)
    virus = write_10x_h5(tmp_path / "a.h5", counts, genomes=["GRCh38"] * 1990 + ["flu"] * 10)
    assert_same(read_counts(virus), counts)
    symbols = list(counts.columns)
    counts.columns = [f"GRCh38_{s}" for s in symbols[:1000]] + [
        f"mm10___{s}" for s in symbols[1000:]
    ]
    path = write_mtx(tmp_path, counts)
    with pytest.raises(InputError, match="several genomes: GRCh38, mm10"):
        read_counts(path)
    data = read_counts(path, counts="GRCh38")
    assert_same(data, counts.iloc[:, :1000])
    assert list(data.var["symbol"]) == symbols[:1000]


def test_geo_triplets_in_one_folder_stay_apart(tmp_path):
    first, second = umi_counts(seed=1), umi_counts(30, seed=2)
    paths = write_mtx(tmp_path, first, "GSM1_"), write_mtx(tmp_path, second, "GSM1_b_")
    assert_same(read_counts(paths[0]), first)
    assert_same(read_counts(paths[1]), second)
    with pytest.raises(InputError, match="holds 2 matrices"):
        read_counts(tmp_path)


def test_a_triplet_as_r_or_pandas_writes_it(tmp_path):
    counts = umi_counts()
    path = write_mtx(tmp_path, counts.T)
    for name, values in (("features", counts.columns), ("barcodes", counts.index)):
        (tmp_path / f"{name}.tsv.gz").unlink()
        pd.DataFrame({"x": values}).to_csv(tmp_path / f"{name}.csv")
    assert_same(read_counts(path), counts)


def test_a_triplet_that_does_not_fit_is_refused(tmp_path):
    path = write_mtx(tmp_path, umi_counts())
    lines = gzip.decompress(path.read_bytes()).splitlines()
    path.write_bytes(gzip.compress(b"\n".join(lines[:-5])))
    with pytest.raises(InputError, match="5 fewer entries"):
        read_counts(path)
    (tmp_path / "barcodes.tsv").write_text("\n".join(umi_counts(41).index))
    with pytest.raises(InputError, match="300 features and 41 barcodes"):
        read_counts(path)
    (tmp_path / "features.tsv.gz").unlink()
    with pytest.raises(InputError, match=r"no features\.tsv"):
        read_counts(path)


@pytest.mark.parametrize("kind", ["h5ad", "10x h5", "loom", "GEO triplet", "tsv by gene", "rds"])
def test_a_file_cut_short_is_named(kind, tmp_path):
    path = tmp_path / "a.rds" if kind == "rds" else WRITERS[kind](tmp_path, umi_counts())
    whole = (RDS / "sce.rds" if kind == "rds" else path).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match=f"{path.name}: cannot be read"):
        read_counts(path)


@pytest.mark.parametrize(
    "options",
    [
        {"sep": ";", "lineterminator": "\r\n", "encoding": "utf-8-sig"},
        {"sep": " ", "index_label": False, "quoting": 2},
        {"quoting": 1, "index_label": "Gene"},
        {"sep": "\t", "float_format": "%.1f"},
    ],
)
def test_dense_tables_as_people_save_them(options, tmp_path):
    counts = umi_counts()
    path = write_csv(tmp_path / "a.txt", counts.T.astype(float), **options)
    assert_same(read_counts(path), counts)
    path.write_bytes(b"Table S1. Counts\n\n" + path.read_bytes().lstrip(b"\xef\xbb\xbf") + b"\n\n")
    assert_same(read_counts(path), counts)


def test_leading_columns_of_a_dense_table_describe_its_rows(tmp_path):
    counts = umi_counts()
    by_gene = counts.T.assign(Chr="chr1", Length=range(300))[["Chr", "Length", *counts.index]]
    assert_same(read_counts(write_csv(tmp_path / "a.csv", by_gene)), counts)
    by_cell = counts.assign(kind="T, naive")[["kind", *counts.columns]]
    data = read_counts(write_csv(tmp_path / "b.csv", by_cell))
    assert_same(data, counts)
    assert set(data.obs["kind"]) == {"T, naive"}


def test_an_unclear_orientation_is_asked_for(tmp_path):
    counts = pd.DataFrame([[1, 2, 3], [4, 5, 6]], ["C2", "C3"], ["x", "y", "z"])
    path = write_csv(tmp_path / "a.csv", counts)
    with pytest.raises(InputError, match="genes_in_rows, genes_in_columns"):
        read_counts(path)
    assert_same(read_counts(path, counts="genes_in_columns"), counts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\nACTB,1,2\nCD3E,NA,2", "line 3: 'NA' is not a count"),
        (",a,b\nACTB,1,2\nCD3E,,2", "line 3: '' is not a count"),
        (",a,b\nACTB,1,2\nCD3E,2\nCD4,1,1", "line 3: 1 values under 2 headings"),
        ("ACTB,1,1\nCD3E,0,2", "Add a header"),
        ("ACTB,CD3E\n0,1\n0,2", "Add a column of names"),
        (",a,b\nACTB,1,2\nTotal,1,2", "'Total' is neither"),
        ("", "not a table of counts"),
    ],
)
def test_a_broken_dense_table_names_its_fault(text, message, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_counts(tmp_path / "a.csv")
