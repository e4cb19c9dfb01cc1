"""Cell columns whose type differs from file to file."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype, union_categoricals


def recode(column: pd.Series, change: Callable[[Any], str | None]) -> pd.Series:
    """Categories of text from `change`, called once for each value. None and "" are missing."""
    codes, values = pd.factorize(column)
    changed = pd.Categorical(pd.array([change(value) or None for value in values], dtype="str"))
    return pd.Series(changed.take(codes, allow_fill=True), column.index, name=column.name)


def as_text(column: pd.Series) -> pd.Series:
    """The values as people write them: a donor stored as 1.0 is `1`. Missing stays missing."""

    def text(value: Any) -> str:
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        return str(int(value)) if whole else str(value).strip()

    return recode(column, text)


def constant(value: str | None, index: pd.Index) -> pd.Series:
    return recode(pd.Series(0, index), lambda _: value)


def fill(column: pd.Series, fallback: pd.Series) -> pd.Series:
    """Text from `column`, and from `fallback` where that is missing."""
    return as_text(column).astype("str").fillna(as_text(fallback).astype("str")).astype("category")


def combinations(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows, and for each row of the table its position among them."""
    codes = table.groupby(list(table), observed=True, dropna=False, sort=False).ngroup().to_numpy()
    return table.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True), codes


def concat_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Stack tables. A column is numbers or booleans only if it is so wherever it has values."""
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        pieces = [t[name] if name in t else pd.Series(np.nan, t.index) for t in tables]
        columns[name] = _concat_column(pieces)
    return pd.DataFrame(columns)


def _concat_column(pieces: list[pd.Series]) -> Any:
    filled = [piece for piece in pieces if piece.notna().any()] or pieces
    complete = not any(piece.hasnans for piece in pieces)
    if not all(is_numeric_dtype(piece) for piece in filled) or (
        len({is_bool_dtype(piece) for piece in filled}) > 1
    ):
        return union_categoricals([as_text(piece) for piece in pieces], sort_categories=True)
    kind: Any = np.float64
    if is_bool_dtype(filled[0]):
        kind = bool if complete else "boolean"
    elif all(is_integer_dtype(piece) for piece in filled):
        kind = np.int64 if complete else "Int64"
    elif all(piece.dtype == np.float32 for piece in filled):
        kind = np.float32
    blank = [p if p.notna().any() else pd.Series(np.nan, p.index) for p in pieces]
    return pd.concat([piece.astype(kind) for piece in blank], ignore_index=True)


def listing(names: Iterable[Any], limit: int | None = 12) -> str:
    """Quoted names for a message."""
    names = list(dict.fromkeys(map(str, names)))
    more = f" and {len(names) - limit} more" if limit and len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + more
