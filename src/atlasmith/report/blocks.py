"""What a section of the page is made of. All text in them is plain, and escaped by the template."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from atlasmith.report.tables import NUMBER

MAX_ROWS = 500
MAX_COLUMNS = 60
_COUNTS = re.compile(
    r"(^|_)(cells|genes|counts|before|removed|after|listed|(un)?matched|ambiguous|collided|lost"
    r"|renamed|kept|atlas)($|_)"
)


@dataclass
class Figure:
    name: str
    """Saved as `figures/<name>.svg`."""
    caption: str
    svg: str

    @property
    def file(self) -> str:
        return f"figures/{self.name}.svg"


@dataclass
class Table:
    title: str
    rows: pd.DataFrame
    file: str | None = None
    """The published table that holds all of it."""
    note: str = ""
    folded: bool = False

    def columns(self) -> list[tuple[str, bool, list[str]]]:
        """The heading of each column shown, whether it sorts as numbers, and its values."""
        columns = []
        for name, column in self.rows.iloc[:MAX_ROWS, :MAX_COLUMNS].items():
            if column.dtype.kind == "f" and (column % 1 > 0).any():
                digits = 2 if column.round(2).equals(column) else 3
                column = column.map(f"{{:.{digits}f}}".format, na_action="ignore")
            values = [_shown(value, bool(_COUNTS.search(name))) for value in column]
            numbers = (re.fullmatch(NUMBER, re.sub("[,%]", "", value)) for value in values if value)
            columns.append((heading(name), name != "cluster" and all(numbers), values))
        return columns


type Block = str | Figure | Table
"""A string is a paragraph."""


@dataclass
class Section:
    key: str
    title: str
    blocks: list[Block]


def heading(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """Such as `1 cell` or `2,000 cells`."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Any, most: int = 5) -> str:
    """Such as `a, b and c`, or `a, b and 7 more`."""
    names = [shortened(str(name), 100) for name in names]
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def percent(shares: pd.Series) -> pd.Series:
    return shares.map(percentage, na_action="ignore")


def percentage(share: float, digits: int = 1) -> str:
    """With more digits where rounding would turn a few into none, or most into all."""
    while 1e-9 < share < 1 - 1e-9 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def shortened(text: str, most: int = 42) -> str:
    """One line of at most that many characters. Names often differ at the end, so that is kept."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def _shown(value: Any, is_count: bool) -> str:
    """Text is left as it was typed, but for rounding: a donor `007` is not a number."""
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if isinstance(value, str):
        if is_count and re.fullmatch(r"\d{1,15}(\.[05])?", value):
            return f"{float(value):,.0f}"
        if not re.fullmatch(r"-?\d+\.\d{5,}(e-\d+)?", value):
            return shortened(value, 600)
        value = float(value)
    return f"{value:,.0f}" if abs(value) >= 100 or value == round(value) else f"{value:.3g}"
