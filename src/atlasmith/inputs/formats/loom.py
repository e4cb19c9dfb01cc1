"""Loom: dense genes x cells arrays in HDF5."""

from functools import partial
from typing import Any

import pandas as pd

from atlasmith.inputs.formats.matrix import Contents, Matrix, Opener, dense, named

_CELL_NAMES = ("cellid", "obs_names", "cell_id", "cell_names", "barcode", "barcodes")
_GENE_NAMES = ("gene", "var_names", "gene_name", "gene_names", "genename", "accession")


def contents(opener: Opener) -> Contents:
    with opener() as root:
        places = {"X": "matrix"} | {f"layers/{n}": f"layers/{n}" for n in root.get("layers", ())}
    slots = {slot: partial(_matrix, opener, name) for slot, name in places.items()}
    return Contents(dict(slots), [slot for slot in ("layers/counts", "X") if slot in slots])


def _matrix(opener: Opener, name: str) -> Matrix:
    with opener() as root:
        n_genes, n_cells = root["matrix"].shape
        cells = _table(root["col_attrs"], n_cells, _CELL_NAMES)
        genes = _table(root["row_attrs"], n_genes, _GENE_NAMES)
    return dense(opener, name, cells, genes, by_cell=False)


def _table(group: Any, length: int, names: tuple[str, ...]) -> pd.DataFrame:
    columns = {
        name: values[...].ravel()
        for name, values in group.items()
        if getattr(values, "size", None) == length and values.dtype.names is None
    }
    spelling = {name.lower(): name for name in columns}
    index = next((spelling[name] for name in names if name in spelling), None)
    return named(range(length) if index is None else columns.pop(index), columns)
