"""Picks values out of a parsed .rds file, without converting the rest of the object."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.inputs.formats.matrix import from_dense

RObject = Any


def _target(node: RObject) -> RObject:
    return node.referenced_object or node


def attribute(node: RObject, *path: str) -> RObject | None:
    """An attribute or S4 slot, through several levels; None if it is absent or NULL."""
    for name in path:
        node = None if node is None else _pairs(_target(node).attributes).get(name)
    return None if node is None or node.info.type.name in ("NILVALUE", "SYM") else node


def _pairs(pair: RObject | None) -> dict[str | None, RObject]:
    found = {}
    while pair is not None and pair.tag is not None:
        found[_string(_target(pair.tag).value)] = _target(pair.value[0])
        pair = pair.value[1]
    return found


def _string(node: RObject) -> str | None:
    is_latin1 = node.info.gp & 4  # R flags the encoding of each string
    return None if node.value is None else node.value.decode("latin-1" if is_latin1 else "utf-8")


def vector(node: RObject | None) -> Any:
    """A vector or factor, with NA as missing; None for anything else."""
    kind = None if node is None else node.info.type.name
    if node is None or kind not in ("STR", "INT", "REAL", "LGL"):
        return None
    if kind == "STR":
        return pd.array([_string(item) for item in node.value], dtype="str")
    if (levels := vector(attribute(node, "levels"))) is not None:
        names = pd.Categorical(levels, categories=levels.dropna().unique())
        return names.take(np.ma.filled(node.value, 0) - 1, allow_fill=True)
    if np.ma.is_masked(node.value):
        return np.ma.filled(node.value.astype(float), np.nan)
    return np.ma.getdata(node.value)


def items(node: RObject | None) -> dict[str, RObject]:
    """A list's elements by name, or by number from 1."""
    if node is None or node.info.type.name != "VEC":
        return {}
    names = vector(attribute(node, "names"))
    keys = range(1, len(node.value) + 1) if names is None else names
    return {str(key): _target(item) for key, item in zip(keys, node.value, strict=True)}


def classes(node: RObject) -> list[str]:
    names = vector(attribute(node, "class"))
    return [] if names is None else list(names)


def columns(node: RObject | None, length: int) -> dict[str, Any]:
    """The plain columns of a data.frame, or of Bioconductor's DataFrame."""
    found = {k: vector(v) for k, v in items(attribute(node, "listData") or node).items()}
    return {name: v for name, v in found.items() if v is not None and len(v) == length}


def dimnames(node: RObject) -> list[Any]:
    """The names of a matrix's rows and columns; None for those that it lacks."""
    if "data.frame" in classes(node):
        return [vector(attribute(node, "row.names")), vector(attribute(node, "names"))]
    names = attribute(node, "Dimnames") or attribute(node, "dimnames")
    return [None, None] if names is None else [vector(item) for item in names.value]


def shape(node: RObject | None) -> tuple[int, int] | None:
    if node is not None and "data.frame" in classes(node) and node.value:
        return len(node.value[0].value), len(node.value)
    sizes = vector(attribute(node, "Dim") or attribute(node, "dim"))
    return None if sizes is None or len(sizes) != 2 else (int(sizes[0]), int(sizes[1]))


def transposed(node: RObject, start: int, stop: int) -> sparse.csr_matrix:
    """Columns `start` to `stop` of a genes x cells matrix, as cells x genes."""
    n_rows, _ = shape(node) or (0, 0)
    kind = next(iter(classes(node)), "matrix")
    if "data.frame" in classes(node):
        return from_dense(np.array([vector(column) for column in node.value[start:stop]], float))
    if kind in ("matrix", "dgeMatrix"):
        values = (attribute(node, "x") or node).value[start * n_rows : stop * n_rows]
        return from_dense(np.ma.filled(values.astype(float), np.nan).reshape(-1, n_rows))
    x, i, j, p = (vector(attribute(node, name)) for name in "xijp")
    if kind == "dgCMatrix":
        span = slice(p[start], p[stop])
        arrays = (x[span].copy(), i[span], p[start : stop + 1] - p[start])
        result = sparse.csr_matrix(arrays, shape=(stop - start, n_rows))
        result.check_format()
        return result
    if kind not in ("dgTMatrix", "dgRMatrix"):
        raise ValueError(f"its matrix is a {kind}; save it as a dgCMatrix")
    i = np.repeat(np.arange(n_rows), np.diff(p)) if i is None else i
    wanted = (j >= start) & (j < stop)
    return sparse.csr_matrix((x[wanted], (j[wanted] - start, i[wanted])), (stop - start, n_rows))
