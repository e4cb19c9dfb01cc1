"""The encoder's first layer, applied to log(1 + count) without making the counts dense."""

from typing import Any

import numba
import numpy as np
import torch

from atlasmith.numerics.sparse_product import Entries, multiply, multiply_transposed
from atlasmith.training.minibatch import Minibatch

_LOG1P = np.log1p(np.arange(256, dtype=np.float32))


def input_layer(layer: torch.nn.Linear, cells: Minibatch) -> torch.Tensor:
    """Weight columns past the genes belong to the one-hot batch."""
    if cells.fused:
        return _SparseProduct.apply(layer.weight, cells) + layer.bias
    n_genes = cells.counts.shape[1]
    hidden = torch.nn.functional.linear(cells.dense.log1p(), layer.weight[:, :n_genes], layer.bias)
    if layer.in_features > n_genes:
        hidden = hidden + layer.weight[:, n_genes:].T[cells.batches[:, 0]]
    return hidden


def store_by_gene(layer: torch.nn.Linear) -> None:
    """Lay each gene's weights side by side in memory, as the kernels read them."""
    layer.weight.data = layer.weight.data.T.contiguous().T


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: torch.Tensor, cells: Minibatch) -> torch.Tensor:
        counts = cells.counts
        ctx.n_columns = weight.shape[1]
        ctx.entries = _log_entries(
            counts.indptr,
            counts.indices,
            counts.data,
            cells.rows,
            cells.all_batches,
            counts.shape[1] if weight.shape[1] > counts.shape[1] else -1,
        )
        return torch.from_numpy(multiply(ctx.entries, weight.detach().numpy().T))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        gradient = multiply_transposed(ctx.entries, grads[0].numpy(), ctx.n_columns)
        return torch.from_numpy(gradient).T, None


@numba.njit(cache=True, nogil=True)
def _log_entries(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    batches: np.ndarray,
    first_batch_column: int,
) -> Entries:
    """The rows' log values in CSR form, each followed by its batch's 1 if the layer takes one."""
    extra = int(first_batch_column >= 0)
    starts = np.zeros(len(rows) + 1, np.int64)
    for cell, row in enumerate(rows):
        starts[cell + 1] = starts[cell] + indptr[row + 1] - indptr[row] + extra
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    for cell, row in enumerate(rows):
        at = starts[cell]
        for entry in range(indptr[row], indptr[row + 1]):
            count = data[entry]
            is_tabled = count < len(_LOG1P) and count == int(count)
            columns[at] = indices[entry]
            values[at] = _LOG1P[int(count)] if is_tabled else np.log1p(count)
            at += 1
        if extra:
            columns[at], values[at] = first_batch_column + batches[row], 1
    return starts, columns, values
