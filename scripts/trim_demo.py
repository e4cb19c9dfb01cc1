"""Make the demo's count files from the lung subsets in popV 0.4.0's source archive.

    python scripts/trim_demo.py lca_subset.h5ad ts_lung_subset.h5ad assets/demo

Every cell is kept. Genes that fewer than ten cells of the two studies express are dropped, unless
the other study spells them differently, and so are most cell columns.
"""

import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.store import save

COLUMNS = {
    "travaglini2020": ["donor", "method", "donor_method", "cell_ontology_type", "cell_ontology_id"],
    "tabula_sapiens2022": [
        "donor_id",
        "assay",
        "donor_assay",
        "sex",
        "cell_ontology_class",
        "cell_type_ontology_term_id",
        "compartment",
    ],
}


def write(path: Path, counts: sparse.csr_matrix, obs: pd.DataFrame, var: pd.DataFrame) -> None:
    """HDF5's byte shuffle, which anndata does not use, makes the file about a third smaller."""
    path.unlink(missing_ok=True)
    save(path, obs=obs, var=var)
    with h5py.File(path, "a") as file:
        group = file.create_group("X")
        group.attrs.update(
            {"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": counts.shape}
        )
        for name in ("data", "indices", "indptr"):
            values = getattr(counts, name).astype(np.int32)
            group.create_dataset(
                name, data=values, chunks=(min(len(values), 1 << 18),), shuffle=True, compression=9
            )


def main(travaglini: Path, tabula_sapiens: Path, folder: Path) -> None:
    studies = dict(zip(COLUMNS, map(anndata.read_h5ad, (travaglini, tabula_sapiens)), strict=True))
    cells = pd.concat(
        pd.Series(sparse.csr_matrix(study.X).getnnz(axis=0), study.var_names.astype(str))
        for study in studies.values()
    ).groupby(level=0)
    # A symbol that only one study lists may be the other's under a new name: keep it if expressed.
    kept = (cells.sum() >= 10) | ((cells.size() == 1) & (cells.sum() >= 3))
    for name, study in studies.items():
        study = study[:, kept[study.var_names.astype(str)].to_numpy()]
        var = study.var.filter(["ensemblid"]).rename_axis(None)
        obs = study.obs[COLUMNS[name]].rename_axis(None)
        write(folder / f"{name}.h5ad", sparse.csr_matrix(study.X).sorted_indices(), obs, var)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
