"""The encoder's first layer, applied to log(1 + count) without making the counts dense."""

from typing import Any

import numba
import numpy as np
import torch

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
        ctx.shape = weight.T.shape
        ctx.entries = _log_entries(
            counts.indptr,
            counts.indices,
            counts.data,
            cells.rows,
            cells.all_batches,
            counts.shape[1] if weight.shape[1] > counts.shape[1] else -1,
        )
        return torch.from_numpy(_multiply(*ctx.entries, weight.detach().T.contiguous().numpy()))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        gradient = torch.zeros(ctx.shape)
        _add_outer(*ctx.entries, grads[0].contiguous().numpy(), gradient.numpy())
        return gradient.T, None


@numba.njit(cache=True, nogil=True)
def _log_entries(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    batches: np.ndarray,
    first_batch_column: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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


@numba.njit(cache=True, nogil=True, fastmath=True)
def _multiply(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    hidden = np.zeros((len(starts) - 1, weight.shape[1]), np.float32)
    for cell in range(len(hidden)):
        stop = starts[cell + 1]
        rest = stop - (stop - starts[cell]) % 4
        # Four genes a pass: the loop is bound by loading and storing the sums.
        for at in range(starts[cell], rest, 4):
            a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
            for unit in range(hidden.shape[1]):
                hidden[cell, unit] += (
                    u * weight[a, unit]
                    + v * weight[b, unit]
                    + w * weight[c, unit]
                    + x * weight[d, unit]
                )
        for at in range(rest, stop):
            a, u = columns[at], values[at]
            for unit in range(hidden.shape[1]):
                hidden[cell, unit] += u * weight[a, unit]
    return hidden


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_outer(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    upstream: np.ndarray,
    gradient: np.ndarray,
) -> None:
    for cell in range(len(upstream)):
        for at in range(starts[cell], starts[cell + 1]):
            column, value = columns[at], values[at]
            for unit in range(upstream.shape[1]):
                gradient[column, unit] += value * upstream[cell, unit]
