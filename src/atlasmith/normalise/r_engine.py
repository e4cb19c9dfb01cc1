"""Size factors from R's scran, through rpy2."""

from typing import Any

import numpy as np
from scipy import sparse

from atlasmith.errors import InputError
from atlasmith.normalise.scran import MAX_CLUSTER_CELLS, MIN_MEAN, SizeFactors

_CALL = """
function(x, i, p, dims, clusters, min_mean, max_cells) {
    counts <- methods::new("dgCMatrix", x = x, i = i, p = p, Dim = dims)
    scran::calculateSumFactors(
        counts, clusters = clusters, min.mean = min_mean, max.cluster.size = max_cells
    )
}
"""


def start_r() -> Any:
    """rpy2's interface to an R that has scran loaded."""
    try:
        import rpy2.robjects as r

        r.r("suppressMessages({loadNamespace('Matrix'); loadNamespace('scran')})")
    except Exception as error:  # rpy2 reports a missing R with several unrelated types
        raise InputError(
            f"--scran_engine r needs R, its package scran and rpy2 ({str(error).strip()}). "
            "Install R and scran, then run `make env-r`; or leave the option out, since the "
            "built-in engine gives the same factors."
        ) from error
    return r


def r_factors(counts: sparse.csr_matrix, clusters: np.ndarray) -> SizeFactors:
    """R holds the whole matrix, and does not say which cells it repaired."""
    r = start_r()
    whole_numbers = (counts.indices, counts.indptr, counts.shape[::-1], clusters)
    factors = r.r(_CALL)(
        r.FloatVector.from_memoryview(memoryview(counts.data.astype(np.float64))),
        *(r.IntVector.from_memoryview(memoryview(np.array(x, np.int32))) for x in whole_numbers),
        MIN_MEAN,
        MAX_CLUSTER_CELLS,
    )
    totals = np.asarray(counts.sum(axis=1)).ravel()
    return SizeFactors(np.array(factors), np.zeros(len(clusters), bool), totals)
