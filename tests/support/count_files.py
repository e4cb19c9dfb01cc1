"""One count matrix, saved in every format, and the steps from such files to a merged matrix."""

import gzip
import warnings
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import io, sparse

from atlasmith.harmonise.genes_table import human_genes
from atlasmith.inputs.row import Row
from atlasmith.inputs.samplesheet import by_study
from atlasmith.parameters.counts import MergeSettings, ReadSettings
from atlasmith.parameters.studies import PrepareSettings
from atlasmith.steps.merge import merge
from atlasmith.steps.prepare import prepare
from atlasmith.steps.read import read
from atlasmith.store import CountFile, load


def real_genes(n):
    """Ids by symbol, of genes whose symbols are plain words."""
    known = human_genes().main_id.items()
    plain = [(s, i) for s, i in known if i and s.isalnum() and len(s) > 3 and s[:3] != "LOC"]
    return pd.Series(dict(plain[:: len(plain) // n][:n]))


def umi_counts(n_cells=40, n_genes=300, seed=0):
    random = np.random.default_rng(seed)
    means = np.outer(random.lognormal(0, 0.5, n_cells), random.lognormal(-1, 1.5, n_genes))
    return pd.DataFrame(
        random.poisson(means),
        index=["".join(random.choice(list("ACGT"), 16)) + "-1" for _ in range(n_cells)],
        columns=real_genes(n_genes).index,
    )


def write_h5ad(path, counts, layout=sparse.csr_matrix, var=None, obs=None, **slots):
    with warnings.catch_warnings(action="ignore"):
        data = anndata.AnnData(
            layout(counts.to_numpy()),
            pd.DataFrame(obs, index=counts.index),
            pd.DataFrame(var, index=counts.columns),
            **slots,
        )
        (data.write_zarr if path.suffix == ".zarr" else data.write_h5ad)(path)
    return path


def write_mtx(folder, counts, prefix="", kinds="Gene Expression", ids=None, shuffle=False):
    folder.mkdir(exist_ok=True)
    entries = sparse.coo_matrix(counts.to_numpy().T)
    if shuffle:
        order = np.random.default_rng(0).permutation(entries.nnz)
        places = (entries.row[order], entries.col[order])
        entries = sparse.coo_matrix((entries.data[order], places), entries.shape)
    with gzip.open(folder / f"{prefix}matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, entries, symmetry="general")
    features = {"id": counts.columns if ids is None else ids, "name": counts.columns, "kind": kinds}
    for name, table in (("features", features), ("barcodes", {"name": counts.index})):
        path = folder / f"{prefix}{name}.tsv.gz"
        pd.DataFrame(table).to_csv(path, sep="\t", header=False, index=False)
    return folder / f"{prefix}matrix.mtx.gz"


def write_10x_h5(path, counts, kinds="Gene Expression", genomes="GRCh38"):
    matrix = sparse.csr_matrix(counts.to_numpy())
    names = counts.columns
    features = pd.DataFrame({"id": names, "name": names, "feature_type": kinds, "genome": genomes})
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
        group.update(shape=matrix.shape[::-1], barcodes=np.array(counts.index, "S"))
        group.update({f"features/{name}": np.array(features[name], "S") for name in features})
    return path


def write_loom(path, counts):
    with h5py.File(path, "w") as file:
        file["matrix"] = counts.to_numpy(np.float32).T
        file["layers/spliced"] = counts.to_numpy().T // 2
        file["row_attrs/Gene"] = np.array(counts.columns, "S")
        file["col_attrs/CellID"] = np.array(counts.index, "S")
    return path


def write_csv(path, table, **options):
    table.to_csv(path, **options)
    return path


def frame(data):
    return pd.DataFrame(data.X.toarray(), index=data.obs_names, columns=data.var_names)


def run_step(folder, function, *arguments):
    function(*arguments, out := Path(mkdtemp(dir=folder)))
    return out


def stored(path):
    file = CountFile(path)
    counts = pd.DataFrame(file.take().toarray(), index=file.obs.index, columns=file.var.index)
    return SimpleNamespace(counts=counts, obs=file.obs, var=file.var, path=path)


def run_merge(folder, *rows, **parameters):
    """Read, prepare and merge. A row is a `Row`, or a path whose stem names the study."""
    parameters = {"min_genes": 0, "min_cells": 0, **parameters}

    def settings(kind):
        return kind(**{k: v for k, v in parameters.items() if k in kind.model_fields})

    rows = [row if isinstance(row, Row) else Row(study=row.stem, path=str(row)) for row in rows]
    parts = {row.key: run_step(folder, read, settings(ReadSettings), row) for row in rows}
    studies = [
        run_step(folder, prepare, settings(PrepareSettings), own, [parts[row.key] for row in own])
        for own in by_study(rows).values()
    ]
    out = run_step(folder, merge, settings(MergeSettings), list(parts.values()), studies)
    result = stored(out / "counts.h5ad")
    result.measured = load(result.path, "varm/measured")
    for name in ("filters", "genes", "gene_changes"):
        setattr(result, name, pd.read_csv(out / f"tables/qc/{name}.csv", keep_default_na=False))
    return result
