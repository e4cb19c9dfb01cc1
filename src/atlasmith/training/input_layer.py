"""The encoder's first layer, applied to log(1 + count) without making the counts dense."""

from typing import Any

import numba
import numpy as np
import torch

from atlasmith.numerics.sparse_product import Entries, multiply, multiply_transposed
from atlasmith.training.minibatch import Minibatch

_LOG1P = np.log1p(np.arange(4096, dtype=np.float32))


def input_layer(layer: torch.nn.Linear, part: Minibatch) -> torch.Tensor:
    """Weight columns past the genes belong to the one-hot batch."""
    if part.cells.fused:
        return _SparseProduct.apply(layer.weight, part) + layer.bias
    n_genes, values = part.cells.counts.shape[1], part.dense.log1p()
    if part.shown < 1:
        values = torch.nn.functional.dropout(values, 1 - part.shown)
    hidden = torch.nn.functional.linear(values, layer.weight[:, :n_genes], layer.bias)
    if layer.in_features > n_genes:
        hidden = hidden + layer.weight[:, n_genes:].T[part.batches[:, 0]]
    return hidden


def store_by_input(layer: torch.nn.Linear) -> None:
    """Lay each input's weights side by side in memory, as the kernels read them."""
    layer.weight.data = layer.weight.data.T.contiguous().T


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: torch.Tensor, part: Minibatch) -> torch.Tensor:
        counts = part.cells.counts
        ctx.n_columns = weight.shape[1]
        ctx.entries = _log_entries(
            counts.indptr,
            counts.indices,
            counts.data,
            part.rows,
            part.cells.batches,
            counts.shape[1] if weight.shape[1] > counts.shape[1] else -1,
            part.shown,
            part.seed,
        )
        return torch.from_numpy(multiply(ctx.entries, weight.detach().numpy().T))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        gradient = multiply_transposed(ctx.entries, grads[0].numpy(), ctx.n_columns)
        return torch.from_numpy(gradient.T), None


@numba.njit(cache=True, nogil=True)
def _log_entries(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    batches: np.ndarray,
    first_batch_column: int,
    shown: float,
    seed: int,
) -> Entries:
    """The rows' log values in CSR form, each followed by its batch's 1 if the layer takes one.

    As in dropout, a value is kept with the chance `shown`, and scaled up to keep its mean.
    """
    most = len(rows)
    for row in rows:
        most += indptr[row + 1] - indptr[row]
    starts = np.zeros(len(rows) + 1, np.int64)
    columns, values = np.empty(most, np.uint32), np.empty(most, np.float32)
    state, limit, scale = np.uint64(seed), np.uint64(shown * 2**32), np.float32(1 / shown)
    at = np.uint64(0)
    for cell, row in enumerate(rows):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            count = data[entry]
            is_tabled = count < len(_LOG1P) and count == np.uint32(count)
            columns[at] = indices[entry]
            values[at] = scale * (_LOG1P[np.uint32(count)] if is_tabled else np.log1p(count))
            # Knuth's 64-bit linear congruential generator, of which only the high bits are good.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            at += np.uint64(state >> np.uint64(32) < limit)
        if first_batch_column >= 0:
            columns[at], values[at] = first_batch_column + batches[row], 1
            at += np.uint64(1)
        starts[cell + 1] = at
    return starts, columns, values
