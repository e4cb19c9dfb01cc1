import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from atlasmith.numerics.matrices import product, transposed_product

widths = st.sampled_from([1, 31, 32, 33, 50, 64, 100, 128, 130, 300])


@given(st.sampled_from([1, 7, 512, 513, 5000]), st.integers(1, 40), widths, st.integers(0, 99))
def test_products_of_any_width_are_scipys(n_rows, n_columns, width, seed):
    rng = np.random.default_rng(seed)
    matrix = sparse.csr_matrix(rng.poisson(0.2, (n_rows, n_columns)).astype(np.float32))
    # Small whole numbers make the sums exact, and a transposed view is not in C order.
    right, left = (rng.integers(-5, 6, (width, n)).T for n in (n_columns, n_rows))
    np.testing.assert_array_equal(product(matrix, right), matrix @ right)
    np.testing.assert_array_equal(transposed_product(matrix, left), matrix.T @ left)
