"""The user's columns that recipes depend on, read as numbers."""

import numpy as np
import pandas as pd

from atlasmith.errors import InputError
from atlasmith.harmonise.columns import as_text
from atlasmith.harmonise.identity import find_column
from atlasmith.inputs.row import Row
from atlasmith.inputs.tables import parse_number
from atlasmith.recipes.removals import row_values


def intronic_percent(cells: pd.DataFrame, rows: list[Row]) -> np.ndarray:
    """Each cell's intronic share. A column that never exceeds 1 holds fractions."""
    percent = np.full(len(cells), np.nan)
    problems = []
    for row in rows:
        own = (cells["part"] == row.key).to_numpy()
        column = find_column(cells, row.intronic_key) if row.intronic_key else None
        try:
            values = _numbers(cells.loc[own, column]) if column else pd.Series([], dtype=float)
            if own.any() and values.isna().all():
                raise ValueError("the cells have no such column")
            if not values.dropna().between(0, 100).all():
                raise ValueError("its values are not between 0 and 100")
            percent[own] = values * (100 if values.max() <= 1 else 1)
        except ValueError as error:
            problems.append(
                f"{row.place}: the Seq-Well recipe needs intronic_key to name each cell's share of "
                f"intronic reads. It is {row.intronic_key or ''!r}, but {error}."
            )
    if problems:
        raise InputError(*problems)
    return percent


def sample_thresholds(cells: pd.DataFrame, rows: list[Row]) -> pd.Series:
    """Each cell's doublet threshold, if its sample table gives one, or else its row does."""
    given = row_values(cells, rows, "doublet_threshold").astype(float)
    if not (any(r.doublets for r in rows) and (column := find_column(cells, "doublet_threshold"))):
        return given
    try:
        own = _numbers(cells[column])
        if not own.dropna().between(0, 1, "right").all():
            raise ValueError("it must be above 0 and at most 1")
    except ValueError as error:
        raise InputError(f"Study {rows[0].study!r}, a sample's {column}: {error}.") from error
    return own.fillna(given)


def _numbers(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    text = as_text(column)
    numbers = {value: parse_number(value.removesuffix("%")) for value in text.cat.categories}
    return text.astype("str").map(numbers).astype(float)
