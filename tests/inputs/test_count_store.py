import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from atlasmith import InputError
from atlasmith.inputs.regroup import regroup
from atlasmith.store import CountFile, MatrixWriter, load, save


def write(path, blocks, **options):
    with h5py.File(path, "w") as file:
        writer = MatrixWriter(file, "X", blocks[0].shape[1], **options)
        for block in blocks:
            writer.append(block)
    return CountFile(path)


@given(st.integers(0, 2**16), st.integers(0, 9), st.integers(1, 200), st.integers(1, 200))
def test_regroup_equals_a_product_with_an_indicator_matrix(seed, n_rows, n_from, n_to):
    random = np.random.default_rng(seed)
    counts = random.poisson(0.7, (n_rows, n_from))
    positions = random.integers(-1, n_to, n_from)
    block = sparse.csr_matrix(counts + 1)
    block.data -= 1  # stored zeros
    result = regroup(block, positions, n_to)
    expected = sparse.csr_matrix(counts @ (positions[:, None] == np.arange(n_to)))
    for name in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(result, name), getattr(expected, name))


def test_a_sum_that_overflows_is_refused():
    with pytest.raises(InputError, match="4,000,000,000"):
        regroup(sparse.csr_matrix([[2 * 10**9] * 2]), np.array([0, 0]), 1)


@pytest.mark.parametrize("largest", [65_535, 65_536])
@pytest.mark.parametrize("width", [65_536, 65_537])
def test_narrow_files_give_back_int32_at_the_edges(largest, width, tmp_path):
    entries = ([1, 2, largest], ([0, 0, 1], [0, width - 1, width - 1]))
    counts = sparse.csr_matrix(entries, dtype=np.int32)
    found = write(tmp_path / "a.h5", [counts[:1], counts[1:]], narrow=True).take()
    assert found.dtype == found.indices.dtype == np.int32
    assert (found != counts).nnz == 0


@pytest.mark.parametrize(("last", "bytes_per_entry"), [(1, 4), (70_000, 6)])
def test_narrow_files_are_small_even_if_widened_late(last, bytes_per_entry, tmp_path):
    block = sparse.csr_matrix(np.random.default_rng(0).integers(1, 9, (1000, 1000), np.int32))
    blocks = [block] * 12 + [block[:1] * last]
    file = write(tmp_path / "a.h5", blocks, narrow=True)
    assert file.path.stat().st_size < 1.05 * bytes_per_entry * file.indptr[-1]
    assert (file.take() != sparse.vstack(blocks)).nnz == 0


def test_a_matrix_may_pass_two_to_the_31_entries(tmp_path):
    """Chunks that are never written take no space, so the first 2^31 entries cost nothing."""
    path, n_rows, width = tmp_path / "a.h5ad", 2**17 + 1, 2**14
    block = sparse.csr_matrix(([5, 6, 7], ([0, 0, 1], [1, width - 1, 2])), dtype=np.int32)
    with h5py.File(path, "w") as file:
        writer = MatrixWriter(file, "X", width, narrow=True)
        for name, size in (
            ("data", n_rows * width),
            ("indices", n_rows * width),
            ("indptr", n_rows + 1),
        ):
            writer.group[name].resize((size,))
        writer.group["indptr"][:] = np.arange(n_rows + 1) * width
        writer.group.attrs["shape"] = (n_rows, width)
        writer.append(block)
    file = CountFile(path)
    assert file.indptr[-1] == 2**31 + width + 3
    assert (file.take(np.array([n_rows, n_rows + 1])) != block).nnz == 0


def test_a_slash_in_a_column_name_survives(tmp_path):
    table = pd.DataFrame({"CD4/CD8": [0.5]}, index=["x"])
    save(tmp_path / "a.h5", obs=table, varm={"measured": table})
    assert load(tmp_path / "a.h5", "obs").to_dict() == table.to_dict()
    assert load(tmp_path / "a.h5", "varm")["measured"].to_dict() == table.to_dict()
