"""AnnData, as .h5ad of any age or as .zarr."""

import re
import warnings
from functools import partial
from typing import Any

import pandas as pd
from anndata.io import read_elem

from atlasmith.inputs.formats.matrix import (
    Contents,
    Matrix,
    Opener,
    compressed,
    dense,
    named,
    text,
)

_COUNT_LAYER = re.compile(
    r"layers/(raw|umi|raw[_. ]?umi)?[_. ]?(counts?|umis?|raw)([_. ]?(raw|rna))?", re.I
)


def contents(opener: Opener) -> Contents:
    """Counts are looked for in a layer named as counts, then in X, then in raw."""
    with opener() as root:
        places = {"X": ("X", "var")} if "X" in root else {}
        for matrix, genes in (("raw/X", "raw/var"), ("raw.X", "raw.var")):
            if matrix in root:
                places["raw"] = (matrix, genes)
        layers = [f"layers/{name}" for name in sorted(root["layers"])] if "layers" in root else []
    usual = [*filter(_COUNT_LAYER.fullmatch, layers), *places]
    places |= {layer: (layer, "var") for layer in layers}
    return Contents({slot: partial(_matrix, opener, *at) for slot, at in places.items()}, usual)


def _matrix(opener: Opener, name: str, var: str) -> Matrix:
    with opener() as root:
        cells, genes = _table(root, "obs"), _table(root, var)
        if var != "var":
            genes = _completed(genes, _table(root, "var"))
        if hasattr(root[name], "shape"):
            return dense(opener, name, cells, genes, by_cell=True)
        attrs = root[name].attrs
        (layout,) = text([attrs.get("encoding-type", attrs.get("h5sparse_format"))])
    if not layout.startswith(("csr", "csc")):
        raise ValueError(f"{name} is not a matrix")
    return compressed(opener, name, cells, genes, by_cell=layout.startswith("csr"))


def _completed(raw: pd.DataFrame, var: pd.DataFrame) -> pd.DataFrame:
    """Ids are often added to `var` after `raw` was set."""
    if not var.index.is_unique or not raw.index.isin(var.index).all():
        return raw
    absent = var.columns.difference(raw.columns, sort=False)
    return raw.assign(**{name: var[name].reindex(raw.index).array for name in absent})


def _table(root: Any, name: str) -> pd.DataFrame:
    element = root[name]
    if not hasattr(element, "shape"):
        with warnings.catch_warnings(action="ignore"):  # of old encodings, which read well
            table = read_elem(element)
        return table.set_axis(pd.Index(text(table.index), dtype=str))
    # Before anndata 0.7 a table was an array of records, with its categories in `uns`.
    records = element[...]
    index, *names = records.dtype.names
    columns = {column: records[column] for column in names if records[column].ndim == 1}
    for column, codes in columns.items():
        if (key := f"uns/{column}_categories") in root and codes.dtype.kind == "i":
            columns[column] = pd.Categorical.from_codes(codes, text(root[key][...].ravel()))
    return named(records[index], columns)
