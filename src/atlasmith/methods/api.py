"""Run a method by name, on arrays or on an AnnData, and check what it gives."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from atlasmith.errors import InputError
from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.methods.table import METHODS, Method
from atlasmith.numerics.matrices import all_finite

if TYPE_CHECKING:
    from anndata import AnnData


class OutputError(RuntimeError):
    """A method gave something other than a finite row for every cell."""


def integrate(
    adata: "AnnData",
    method: str,
    batch_key: str = "batch",
    label_key: str | None = None,
    max_epochs: int | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> Integration:
    """Integrate the batches of `adata`, which is left unchanged.

    `adata` holds the variable genes: log values in `X` and, for scVI and scANVI, raw counts in
    `layers["counts"]`. The result has a row for every cell, in order, however small its batch.
    Cells whose label is blank, NaN or a word such as "unknown" are unlabelled.
    """
    from atlasmith.methods.from_anndata import method_input

    name = method.casefold()
    if max_epochs is not None and max_epochs < 1:
        raise InputError(f"max_epochs is {max_epochs}: give 1 or more, or None for the default.")
    data = method_input(adata, _find(name), batch_key, label_key)
    return run_method(name, replace(data, seed=seed, max_epochs=max_epochs, device=device))


def run_method(name: str, data: MethodInput) -> Integration:
    method = _find(name)
    if data.values.shape[0] < 2 or data.values.shape[1] < 2:
        raise InputError(f"{method.title} needs at least two cells and two genes.")
    if method.uses_labels and (data.labels < 0).all():
        raise InputError(
            f"{method.title} needs cell labels, and no cell has one. Name a column of labels "
            "with label_key, or choose a method that uses none."
        )
    result = resolve_name(method.function)(data)
    check_output(method, result, data.values.shape, data.embedding_only)
    return result


def check_output(
    method: Method, result: Integration, shape: tuple[int, int], embedding_only: bool = False
) -> None:
    """Every output that is due is there, has a row a cell, and is finite."""
    n_cells, n_genes = shape
    for kind in ("embedding",) if embedding_only else method.outputs:
        output = getattr(result, kind)
        if output is None:
            raise OutputError(f"{method.title} gave no {kind}.")
        width = {"features": n_genes, "graph": n_cells}.get(kind, output.shape[-1] or 1)
        if output.shape != (n_cells, width):
            raise OutputError(
                f"{method.title}'s {kind} has shape {output.shape} for {n_cells:,} cells and "
                f"{n_genes:,} genes."
            )
        if not all_finite(output):
            raise OutputError(f"{method.title}'s {kind} holds NaN or infinite values.")


def _find(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
