"""The layout of atlas.h5ad and its kin."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from atlasmith import __version__
from atlasmith.normalise.cells import log_values
from atlasmith.store import MatrixWriter, save
from atlasmith.vocabulary import FORMAT_VERSION

_LIBRARIES = (
    *("anndata", "harmonypy", "igraph", "numba", "numpy", "pandas", "scanpy", "scikit-learn"),
    *("scipy", "scvi-tools", "torch"),
)


def provenance(kind: str, final_method: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """The content of `uns["atlasmith"]`. `kind` is "atlas" or "mapping"."""
    versions = {"atlasmith": __version__, "python": python_version()}
    return {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "final_method": final_method,
        "parameters": {n: ",".join(v) if isinstance(v, list) else v for n, v in parameters.items()},
        "versions": versions | {name: version(name) for name in _LIBRARIES},
    }


def write_atlas(path: Path, blocks: Iterable[sparse.csr_matrix], **elements: Any) -> None:
    """Stream blocks of counts into `layers["counts"]`, and their log values into `X`.

    `elements` are `obs`, which has `size_factor`, `var` and the rest.
    """
    factors = elements["obs"]["size_factor"].to_numpy()
    with h5py.File(path, "w") as file:
        layers = file.create_group("layers")
        layers.attrs.update({"encoding-type": "dict", "encoding-version": "0.1.0"})
        counts = MatrixWriter(layers, "counts", len(elements["var"]))
        group = file.create_group("X")
        values = group.create_dataset("data", (0,), np.float32, maxshape=(None,), chunks=(1 << 16,))
        row = 0
        for block in blocks:
            counts.append(block)
            values.resize((len(values) + block.nnz,))
            logs = log_values(block, factors[row : row + block.shape[0]])
            values[len(values) - block.nnz :] = logs.data
            row += block.shape[0]
        # The two matrices have the same non-zeros, so HDF5 links store their positions once.
        group["indices"], group["indptr"] = layers["counts/indices"], layers["counts/indptr"]
        group.attrs.update(layers["counts"].attrs)
    save(path, **elements)
