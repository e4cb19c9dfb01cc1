"""R's .rds: Seurat 3 to 5, SingleCellExperiment, or a bare genes x cells matrix.

The format has no index, so the whole file is in memory while it is read.
"""

import re
import warnings
from collections.abc import Callable
from functools import partial
from lzma import LZMAError
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.errors import InputError
from atlasmith.inputs.formats import r_objects as r
from atlasmith.inputs.formats.matrix import Contents, Matrix, Pieces, named

SUFFIXES = (".rds", ".rds.gz")

_MAX_BYTES = 20 * 10**9
_GENES_PER_CELL = 4000  # a guess, to size the pieces
_NOT_COUNTS = re.compile(r"(?i)SCT|integrated|ADT|HTO|CITE|protein|ATAC|peaks|prediction.*")


def contents(path: Path) -> Contents:
    from rdata.parser import parse_data

    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: an .rds over 20 GB is too large to load. Save it as .h5ad.")
    try:
        with warnings.catch_warnings(action="ignore"):
            root = parse_data(path.read_bytes(), extension=".rds").object
    except (RuntimeError, AssertionError, IndexError, ValueError, LZMAError) as error:
        raise InputError(
            f"{path}: cannot be read: {error}. It is damaged, or holds compiled R code. In R, "
            "save it again after DietSeurat() or updateObject(), or save the count matrix alone."
        ) from error
    if "Seurat" in r.classes(root):
        return _seurat(root, path)
    if r.attribute(root, "colData") is not None:
        return _experiment(root, path)
    if r.shape(root) is None:
        raise InputError(
            f"{path}: holds a {'/'.join(r.classes(root)) or 'list or vector'}. Save one Seurat "
            "object (version 3 or later), SingleCellExperiment or matrix with saveRDS."
        )
    return Contents({"X": partial(_matrix, path, root, None, None, None, None)}, ["X"])


def _matrix(
    path: Path,
    values: r.RObject,
    cell_names: object,
    cell_table: r.RObject | None,
    gene_names: object,
    gene_table: r.RObject | None,
) -> Matrix:
    n_genes, n_cells = _shape(path, values)
    own_genes, own_cells = r.dimnames(values)
    cells = _table(own_cells if cell_names is None else cell_names, cell_table, n_cells)
    genes = _table(own_genes if gene_names is None else gene_names, gene_table, n_genes)
    return Matrix(cells, genes, partial(_pieces, values, n_cells), True)


def _shape(path: Path, values: r.RObject) -> tuple[int, int]:
    shape = r.shape(values)
    if shape is None or (values.info.type.name == "S4" and r.attribute(values, "x") is None):
        raise InputError(
            f"{path}: its counts are a {'/'.join(r.classes(values))}, which does not hold "
            'its values. Convert them with as(counts, "dgCMatrix") and save it again.'
        )
    return shape


def _table(names: object, table: r.RObject | None, length: int) -> pd.DataFrame:
    return named(range(length) if names is None else names, r.columns(table, length))  # type: ignore[arg-type]


def _pieces(values: r.RObject, n_cells: int, entries: int) -> Pieces:
    step = max(1, entries // _GENES_PER_CELL)
    for start in range(0, n_cells, step):
        yield r.transposed(values, start, min(start + step, n_cells))


def _experiment(root: r.RObject, path: Path) -> Contents:
    assays = r.items(r.attribute(root, "assays", "data", "listData"))
    cell_table = r.attribute(root, "colData")
    cell_names = r.vector(r.attribute(cell_table, "rownames"))
    ranges = r.attribute(root, "rowRanges")
    places = (r.attribute(ranges, "partitioning"), r.attribute(ranges, "ranges"), root)
    gene_names = r.vector(next(filter(None, (r.attribute(p, "NAMES") for p in places)), None))
    gene_table = r.attribute(ranges or root, "elementMetadata")
    tables = (cell_names, cell_table, gene_names, gene_table)
    slots = {name: partial(_matrix, path, values, *tables) for name, values in assays.items()}
    usual: list[str] = [name for name in ("counts", "X") if name in slots]
    return Contents(dict(slots), usual or (list(slots) if len(slots) == 1 else []))


def _seurat(root: r.RObject, path: Path) -> Contents:
    meta = r.attribute(root, "meta.data")
    names = r.vector(r.attribute(meta, "row.names"))
    cells = _table(names, meta, len(names))
    identity = r.attribute(root, "active.ident")
    if (order := r.vector(r.attribute(identity, "names"))) is not None and "ident" not in cells:
        cells["ident"] = pd.Series(r.vector(identity), index=order).reindex(cells.index)
    slots: dict[str, Callable[[], Matrix]] = {}
    assays = r.items(r.attribute(root, "assays"))
    for name, assay in assays.items():
        stored = r.items(r.attribute(assay, "layers"))
        for kind, slot in (("counts", name), ("data", f"{name}/data")):
            # Seurat 5 splits a layer by sample: counts.1, counts.2
            if layers := {k: v for k, v in stored.items() if k.partition(".")[0] == kind}:
                slots[slot] = partial(_assay5, path, assay, layers, cells)
            elif all(r.shape(values := r.attribute(assay, kind)) or (0,)):
                slots[slot] = partial(_assay, path, assay, values, cells)
    # SCT holds whole numbers too, but they are corrected for depth.
    raw = ["RNA"] if "RNA" in assays else [n for n in assays if not _NOT_COUNTS.fullmatch(n)]
    usual = [raw[0], f"{raw[0]}/data"] if len(raw) == 1 else []
    return Contents(slots, [slot for slot in usual if slot in slots])


def _assay(path: Path, assay: r.RObject, values: r.RObject, cells: pd.DataFrame) -> Matrix:
    matrix = _matrix(path, values, None, None, None, r.attribute(assay, "meta.features"))
    return Matrix(cells.loc[matrix.cells.index], matrix.genes, matrix.pieces, True)


def _assay5(
    path: Path, assay: r.RObject, layers: dict[str, r.RObject], cells: pd.DataFrame
) -> Matrix:
    """Each layer has some of the cells and some of the genes; two tables of flags say which."""
    cell_names, has_cell = _members(r.attribute(assay, "cells"), list(layers))
    gene_names, has_gene = _members(r.attribute(assay, "features"), list(layers))
    if (has_cell.sum(axis=0) > 1).any():  # counts.old beside counts: copies, not samples
        plain = [name for name in layers if "." not in name]
        if not plain:
            raise InputError(f"{path}: the layers {', '.join(layers)} share cells. Keep one set.")
        return _assay5(path, assay, {plain[0]: layers[plain[0]]}, cells)
    for values, genes, members in zip(layers.values(), has_gene, has_cell, strict=True):
        if _shape(path, values) != (genes.sum(), members.sum()):
            raise ValueError("a layer does not fit its assay")
    is_listed = has_gene.any(axis=0)
    genes = _table(gene_names, r.attribute(assay, "meta.data"), len(gene_names))[is_listed]

    def pieces(entries: int) -> Pieces:
        for values, flags, members in zip(layers.values(), has_gene, has_cell, strict=True):
            columns = np.flatnonzero(flags[is_listed])
            for piece in _pieces(values, int(members.sum()), entries):
                arrays = (piece.data, columns[piece.indices], piece.indptr)
                yield sparse.csr_matrix(arrays, shape=(piece.shape[0], len(genes)))

    order = np.nonzero(has_cell)[1]
    return Matrix(cells.loc[cell_names[order]], genes, pieces, True)


def _members(flags: r.RObject, layers: list[str]) -> tuple[pd.Index, np.ndarray]:
    names, all_layers = r.dimnames(flags)
    table = r.vector(flags).reshape(len(all_layers), len(names))
    return pd.Index(names), table[pd.Index(all_layers).get_indexer(layers)].astype(bool)
