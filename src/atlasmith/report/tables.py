"""Join the tasks' tables, and publish them so that a spreadsheet runs nothing in them."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|inf)"
_FORMULA = r"\s*[=+\-@]|[\t\r]"


def join_tables(folders: list[Path]) -> dict[str, pd.DataFrame]:
    """The rows of all files of one name, in the order of the folders. Every value stays text."""
    parts = defaultdict(list)
    for folder in folders:
        for path in sorted(folder.rglob("*.csv")):
            if path.stat().st_size > len("\r\n"):  # less is a table with no columns
                table = pd.read_csv(path, dtype=str, na_filter=False)
                parts[path.relative_to(folder).as_posix()].append(table)
    return {name: pd.concat(parts[name], ignore_index=True).fillna("") for name in sorted(parts)}


def publish_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table of text, with an apostrophe before whatever would be taken for a formula."""
    safe = table.apply(_defused)
    safe.columns = _defused(table.columns.to_series())
    safe.to_csv(path, index=False)


def _defused(values: pd.Series) -> pd.Series:
    suspects = values[values.str.match(_FORMULA)]
    formulas = suspects[~suspects.str.fullmatch(NUMBER)]
    return values.mask(values.index.isin(formulas.index), "'" + formulas)
