"""Moves the columns of a block of counts to their places in another list of genes."""

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from scipy import sparse

from atlasmith.errors import InputError
from atlasmith.inputs.count_values import MAX_COUNT


def regroup(block: sparse.csr_matrix, positions: np.ndarray, n_columns: int) -> sparse.csr_matrix:
    """Canonical int32 CSR in which column j has gone to `positions[j]`, or nowhere if that is -1.

    Counts that arrive at one place are summed.
    """
    positions = np.ascontiguousarray(positions, np.int32)
    if len(positions) != block.shape[1] or positions.max(initial=-1) >= n_columns:
        raise ValueError("positions must give a place below n_columns for every column")
    *arrays, largest = _regroup(
        block.data.astype(np.int32, copy=False),
        block.indices.astype(np.int32, copy=False),
        block.indptr.astype(np.int64),
        positions,
        n_columns,
    )
    if largest > MAX_COUNT:
        raise InputError(f"Duplicate genes sum to {largest:,}; a count is at most {MAX_COUNT:,}.")
    result = sparse.csr_matrix(tuple(arrays), shape=(block.shape[0], n_columns))
    result.has_canonical_format = True
    return result


@intrinsic
def _lowest_bit(context, word):  # type: ignore[no-untyped-def]
    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), generate


@njit(cache=True, nogil=True)
def _regroup(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, positions: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    # A row is scattered into `sums` and gathered in the order of a bitmap, so nothing is sorted.
    sums = np.zeros(width, np.int64)
    occupied = np.zeros(width // 64 + 1, np.int64)
    values, columns = np.empty_like(data), np.empty_like(indices)
    offsets = np.zeros_like(indptr)
    size = largest = 0
    for row in range(len(indptr) - 1):
        for entry in range(indptr[row], indptr[row + 1]):
            column = positions[indices[entry]]
            if column >= 0 and data[entry] != 0:
                sums[column] += data[entry]
                occupied[column >> 6] |= 1 << (column & 63)
        for word in range(len(occupied)):
            bits = occupied[word]
            occupied[word] = 0
            while bits:
                column = (word << 6) + _lowest_bit(bits)
                bits &= bits - 1
                largest = max(largest, sums[column])
                values[size], columns[size] = sums[column], column
                sums[column] = 0
                size += 1
        offsets[row + 1] = size
    return values[:size], columns[:size], offsets, largest
