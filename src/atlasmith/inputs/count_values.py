"""Tells raw counts from values that were normalised, logged or scaled."""

import numpy as np
from scipy import sparse

MAX_COUNT = np.iinfo(np.int32).max
FRACTIONAL = "fractional values"

_SAMPLE_CELLS = 200
_MIN_CELLS = 10
_MIN_GENES = 50
_LOG_OF_MILLION = 20  # log2(1e6) = 19.9: no logged TPM or CPM is larger


def fault(block: sparse.csr_matrix) -> str | None:
    """What these cells hold, if not raw counts. FRACTIONAL values alone may be rounded."""
    values = block.data
    if not len(values):
        return None
    low, high = values.min(), values.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        return "missing or infinite values"
    if low < 0:
        return "negative values, as after scaling"
    if float(high) > MAX_COUNT:
        return f"values above {MAX_COUNT:,}"
    cells = _some_cells(block)
    if values.dtype.kind != "f" or np.abs(values - np.rint(values)).max() <= 1e-4:
        return "rounded TPM or CPM" if _were_rounded(cells) else None
    if high <= _LOG_OF_MILLION and _are_logged(cells):
        return "log-transformed values"
    return "normalised values, such as TPM or CPM" if _are_normalised(cells) else FRACTIONAL


def _some_cells(block: sparse.csr_matrix) -> list[np.ndarray]:
    rows = np.flatnonzero(np.diff(block.indptr))
    rows = rows[:: -(-len(rows) // _SAMPLE_CELLS)]
    cells = (block.data[block.indptr[row] : block.indptr[row + 1]] for row in rows)
    return [cell[cell > 0].astype(float) for cell in cells if cell.any()]


def _totals(cells: list[np.ndarray]) -> np.ndarray:
    return np.array([cell.sum() for cell in cells])


def _are_level(totals: np.ndarray, tolerance: float) -> bool:
    low, middle, high = np.quantile(totals, [0.25, 0.5, 0.75])
    return len(totals) >= _MIN_CELLS and high - low <= tolerance * middle


def _are_per_million(totals: np.ndarray) -> bool:
    """Totals fall a little short of a million where genes were dropped afterwards."""
    return len(totals) > 1 and bool(np.mean((totals > 0.9e6) & (totals < 1.01e6)) > 0.9)


def _unit(cell: np.ndarray) -> float:
    """What a count of one became, if the cell's low values are whole multiples of it; else NaN."""
    multiples = cell / cell.min()
    low = multiples[multiples < 5.5]
    is_whole = np.abs(low - np.rint(low)) < 0.02
    return cell.min() if len(low) >= 10 and low.max() > 1.5 and is_whole.all() else np.nan


def _are_logged(cells: list[np.ndarray]) -> bool:
    fractional = [cell for cell in cells if np.isnan(_unit(cell))]
    for base in (np.e, 2.0, 10.0):
        undone = [base**cell - 1 for cell in fractional]
        if sum(np.isfinite(_unit(cell)) for cell in undone) > 0.2 * len(cells):
            return True
        totals = _totals([base**cell - 1 for cell in cells])
        is_large = 1e5 < np.median(totals) < 1.01e6
        if _are_level(totals, 0.3 if is_large else 0.005):
            return True
    return False


def _are_normalised(cells: list[np.ndarray]) -> bool:
    totals = _totals(cells)
    if _are_level(totals, 0.001) or _are_per_million(totals):
        return True
    # A correction for ambient RNA only takes away, and leaves most of a count.
    units = np.array([_unit(cell) for cell in cells])
    return bool(np.mean((units > 1.001) | (units < 0.5)) > 0.2)


def _were_rounded(cells: list[np.ndarray]) -> bool:
    """Equal totals prove nothing here, because downsampled counts have them too."""
    cells = [cell for cell in cells if len(cell) >= _MIN_GENES]
    if len(cells) < _MIN_CELLS:
        return False
    # A count of one is the commonest value. Scaling makes it another number in each cell.
    units = [cell.min() for cell in cells if cell.min() > 1 and np.mean(cell == cell.min()) > 0.25]
    is_scaled = len(units) > 0.5 * len(cells) and len(set(units)) > 1
    totals = _totals(cells)
    return is_scaled or (_are_per_million(totals) and len(set(totals)) > 1)
