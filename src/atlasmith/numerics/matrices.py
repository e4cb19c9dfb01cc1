"""Row blocks, moments and products that treat dense and sparse cells-by-genes matrices alike."""

import numba
import numpy as np
from scipy import sparse

from atlasmith.numerics.sparse_product import Entries, multiply, multiply_transposed
from atlasmith.numerics.threads import spans, thread_map

type Matrix = np.ndarray | sparse.csr_matrix

BLOCK_VALUES = 4_000_000


def as_matrix(matrix: Matrix) -> Matrix:
    """A float32 array or canonical CSR matrix, sharing memory where it already is one."""
    if not sparse.issparse(matrix):
        return np.asarray(matrix, dtype=np.float32)
    matrix = sparse.csr_matrix(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix.astype(np.float32, copy=False)


def all_finite(matrix: Matrix) -> bool:
    stored = matrix if isinstance(matrix, np.ndarray) else matrix.data
    # NaN and infinities reach the extremes, and finding those needs no copy.
    return bool(np.isfinite([np.min(stored, initial=0), np.max(stored, initial=0)]).all())


def dense(matrix: Matrix) -> np.ndarray:
    """A float32 copy that the caller may change."""
    if isinstance(matrix, np.ndarray):
        return np.array(matrix, dtype=np.float32, order="C")
    return matrix.astype(np.float32, copy=False).toarray()


def row_blocks(matrix: Matrix) -> list[slice]:
    """Slices of rows that are small enough to make dense."""
    return spans(matrix.shape[0], max(1, BLOCK_VALUES // max(1, matrix.shape[1])))


def groups(codes: np.ndarray) -> list[np.ndarray]:
    """The ascending rows of each distinct code, in sorted order of the codes."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.unique(codes[order], return_index=True)[1][1:])


def even_sample(codes: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """Up to `most` ascending rows. Small groups stay whole, and the others give equally many."""
    turn = np.empty(len(codes))
    for rows in groups(codes):
        turn[rows] = random.permutation(len(rows)) + random.random()
    return np.sort(np.argsort(turn)[:most])


def row_lengths(matrix: Matrix) -> np.ndarray:
    """Each row's Euclidean length, but 1 for a row of zeros, so that it is safe to divide by."""
    if isinstance(matrix, np.ndarray):
        squares = np.einsum("ij,ij->i", matrix, matrix)
    else:
        squares = matrix.power(2) @ np.ones(matrix.shape[1], np.float32)
    return np.sqrt(np.where(squares > 0, squares, 1))


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row divided by its length; rows of zeros stay."""
    if isinstance(matrix, np.ndarray):
        return matrix / row_lengths(matrix)[:, None]
    return with_data(matrix, matrix.data / np.repeat(row_lengths(matrix), np.diff(matrix.indptr)))


def with_data(matrix: sparse.csr_matrix, data: np.ndarray) -> sparse.csr_matrix:
    """Other values in the same places."""
    return sparse.csr_matrix((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def above_floor(matrix: Matrix) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A sparse matrix and a row that add up to `matrix`: a batch's z-scores are sparse again."""
    if isinstance(matrix, np.ndarray):
        floor = matrix.min(axis=0)
        blocks = [sparse.csr_matrix(matrix[rows] - floor) for rows in row_blocks(matrix)]
        return sparse.vstack(blocks, format="csr"), floor
    return matrix, np.zeros(matrix.shape[1], np.float32)


def moments(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and sample variance, which is exactly 0 for a constant column."""
    n = matrix.shape[0]
    # Sums are taken about the first row, so that a constant column cancels exactly.
    origin = dense(matrix[:1])[0].astype(np.float64)
    if isinstance(matrix, np.ndarray):
        total, squares = _dense_sums(matrix, origin)
    else:
        total, squares = _sparse_sums(matrix.data, matrix.indices, origin, n)
    return origin + total / n, np.maximum(squares - total**2 / n, 0) / max(n - 1, 1)


def product(matrix: Matrix, right: np.ndarray) -> np.ndarray:
    """`matrix @ right` in float32, several times faster than SciPy's for a sparse matrix."""
    right = np.ascontiguousarray(right, dtype=np.float32)
    out = np.empty((matrix.shape[0], right.shape[1]), np.float32)

    def part(rows: slice) -> None:
        if isinstance(matrix, np.ndarray):
            np.matmul(matrix[rows], right, out=out[rows])
        else:
            out[rows] = multiply(_entries(matrix, rows), right)

    thread_map(part, _shares(len(out)))
    return out


def transposed_product(matrix: Matrix, right: np.ndarray) -> np.ndarray:
    """`matrix.T @ right` in float32."""
    right = np.ascontiguousarray(right, dtype=np.float32)

    def part(rows: slice) -> np.ndarray:
        if isinstance(matrix, np.ndarray):
            return matrix[rows].T @ right[rows]
        return multiply_transposed(_entries(matrix, rows), right[rows], matrix.shape[1])

    return np.sum(thread_map(part, _shares(len(right))), axis=0)


def _shares(n: int) -> list[slice]:
    """Rows for up to eight threads, cut the same way on any number of them."""
    return spans(n, max(512, n // 8 + 1))


def _entries(matrix: sparse.csr_matrix, rows: slice) -> Entries:
    return matrix.indptr[rows.start : rows.stop + 1], matrix.indices, matrix.data


@numba.njit(cache=True, nogil=True)
def _dense_sums(matrix: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    total, squares = np.zeros(len(origin)), np.zeros(len(origin))
    for row in matrix:
        for gene in range(len(origin)):
            value = row[gene] - origin[gene]
            total[gene] += value
            squares[gene] += value * value
    return total, squares


@numba.njit(cache=True, nogil=True)
def _sparse_sums(
    data: np.ndarray, indices: np.ndarray, origin: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    total, squares = np.zeros(len(origin)), np.zeros(len(origin))
    zeros = np.full(len(origin), n)
    for entry in range(len(data)):
        gene = indices[entry]
        value = data[entry] - origin[gene]
        total[gene] += value
        squares[gene] += value * value
        zeros[gene] -= 1
    return total - zeros * origin, squares + zeros * origin**2
