"""The paper's QC columns."""

import numpy as np
import pandas as pd
from scipy import sparse

# The 37 mitochondrial genes of the mouse have consecutive ids.
_MOUSE_MITOCHONDRIAL = ("ENSMUSG00000064336", "ENSMUSG00000064372")


def qc_genes(symbols: pd.Series, ids: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Which genes are mitochondrial (`MT-`) and which ribosomal (`RPL`, `RPS`), in any case."""
    is_mito = symbols.str.match(r"(?i)mt[-:.]") | ids.between(*_MOUSE_MITOCHONDRIAL)
    return is_mito.to_numpy(), symbols.str.match(r"(?i)rp[ls]").to_numpy()


def cell_qc(block: sparse.csr_matrix, is_mito: np.ndarray, is_ribo: np.ndarray) -> pd.DataFrame:
    """One row a cell of a canonical block. An empty cell's shares are 0."""
    weights = np.column_stack([np.ones_like(is_mito), is_mito, is_ribo]).astype(np.int64)
    total, mito, ribo = (block @ weights).T
    n_genes = np.diff(block.indptr).astype(np.int32)
    divisor = np.maximum(total, 1)
    return pd.DataFrame(
        {
            "total_counts": total,
            "n_genes": n_genes,
            "pct_mito": 100 * mito / divisor,
            "pct_ribo": 100 * ribo / divisor,
            "genes_per_count": n_genes / divisor,
        }
    )
