"""Tables that people type: csv, tsv and xlsx, read as text so that `007` and `NA` survive."""

import csv
import gzip
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from atlasmith.errors import InputError

Line = tuple[int, list[str]]
"""A row's number in its file, and its fields."""

_HEAD_LINES = 50

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "nd"))
"""In lower case, what people and programs write for a value that they do not have."""


def name_key(name: str) -> str:
    """A column's name without case or punctuation: `Sample ID` gives `sample_id`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def text_key(text: str) -> str:
    """A value without case or spacing. CD4+ is still not CD4-, nor 1_1 the same as 11."""
    words = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text).casefold())
    return re.sub(r"(?<!\d) | (?!\d)", "", words)


def read_table(
    path: str | Path,
    required: Sequence[str | tuple[str, ...]] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """A table of trimmed text, "" where empty, indexed by the row's number in the file.

    Columns in `required` and `optional`, or with a `name_key` in `aliases`, are renamed to the
    given spelling. Others keep their names; a blank one is `column_<n>`, a repeat `<name>.2`.
    Of a tuple in `required`, any one will do.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    needs = [(need,) if isinstance(need, str) else need for need in required]
    known = {name_key(name): name for name in chain(*needs, optional)} | dict(aliases or {})
    try:
        readings = _sheets(path) if zipfile.is_zipfile(path) else _delimited(path)
        lines = _from_header(path, readings, needs, known)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.") from error
    except (OSError, EOFError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read ({error}). Save it as csv or xlsx.") from error
    return _frame(path, lines, known)


def _delimited(path: Path) -> list[tuple[list[Line], Iterator[Line]]]:
    """The file as each delimiter reads it, the one that gives the most even rows first."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        text = str(file.read())

    def lines(delimiter: str, strict: bool) -> Iterator[Line]:
        reader = csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
        )
        start = 1
        try:
            for fields in reader:
                if any(fields := [field.strip() for field in fields]):
                    yield start, fields
                start = reader.line_num + 1
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"{path}, row {start}: a quotation mark is out of place ({error}). "
                    'Put the whole value in quotes, and double each " inside it.'
                ) from error

    def evenness(head: list[Line]) -> tuple[int, int]:
        widths = Counter(len(fields) for _, fields in head if len(fields) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    readings = [(list(islice(lines(d, False), _HEAD_LINES)), lines(d, True)) for d in ",\t;|"]
    return sorted(readings, key=lambda reading: evenness(reading[0]), reverse=True)


def _sheets(path: Path) -> list[tuple[list[Line], Iterator[Line]]]:
    from openpyxl import load_workbook

    readings = []
    with path.open("rb") as file:
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
            lines = [(number, fields) for number, fields in enumerate(rows, 1) if any(fields)]
            width = max((len(fields) for _, fields in lines), default=0)
            lines = [(number, fields + [""] * (width - len(fields))) for number, fields in lines]
            if lines and sheet.sheet_state == "visible":
                readings.append((lines[:_HEAD_LINES], iter(lines)))
    return readings


def _shown(cell: Any) -> str:
    """A spreadsheet cell as its author sees it."""
    if cell.value is None:
        return ""
    if cell.data_type == "n" and "%" in cell.number_format:
        return f"{cell.value * 100:.15g}%"
    if cell.data_type == "n":
        padding = cell.number_format if set(cell.number_format) == {"0"} else ""
        return f"{cell.value:.15g}".zfill(len(padding))
    return str(cell.value).strip().removesuffix(" 00:00:00")


def _from_header(
    path: Path,
    readings: list[tuple[list[Line], Iterator[Line]]],
    required: list[tuple[str, ...]],
    known: Mapping[str, str],
) -> list[Line]:
    """The lines from the header on. Whatever stands above it is a title."""
    closest: list[str] = []
    lacking = required
    for head, lines in readings:
        usual = max((_extent(fields) for _, fields in head), default=0)
        for position, (_, fields) in enumerate(head):
            names = {known.get(name_key(field)) for field in fields}
            absent = [need for need in required if names.isdisjoint(need)]
            if not absent and (required or _extent(fields) >= min(usual, max(2, usual / 2))):
                return list(islice(lines, position, None))
            if len(absent) < len(lacking) or not closest:
                closest, lacking = fields, absent
    if not closest:
        raise InputError(f"{path}: the table is empty.")
    raise InputError(
        f"{path}: no column named {' or '.join(map(repr, chain(*lacking)))}. "
        f"The header seems to be: {', '.join(filter(None, closest))[:300]}."
    )


def _extent(fields: list[str]) -> int:
    return max(position for position, field in enumerate(fields, 1) if field)


def _frame(path: Path, lines: list[Line], known: Mapping[str, str]) -> pd.DataFrame:
    header = lines[0][1]
    body = [(number, fields) for number, fields in lines[1:] if fields != header]
    one_short = all(len(fields) == len(header) + 1 for _, fields in body)
    if not known and one_short and any(fields[-1] for _, fields in body):
        header = ["", *header]  # R's write.table gives the row names no heading
    width = len(header)
    problems = [
        f"{path}, row {number}: {_extent(fields)} values under {width} headings. "
        "Put a value that holds the separator in double quotes."
        for number, fields in body
        if any(fields[width:])
    ][:10]
    seen: Counter[str] = Counter()
    names = []
    for position, heading in enumerate(header, 1):
        name = known.get(name_key(heading), heading) or f"column_{position}"
        seen[name] += 1
        if seen[name] == 2 and name_key(heading) in known:
            problems.append(f"{path}, row {lines[0][0]}: two columns give {name!r}. Remove one.")
        names.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    if problems:
        raise InputError(*problems)
    table = pd.DataFrame(
        [fields[:width] + [""] * (width - len(fields)) for _, fields in body],
        index=pd.Index([number for number, _ in body], dtype=int),
        columns=names,
        dtype=str,
    )
    unnamed = (name for name, heading in zip(names, header, strict=True) if not heading)
    return table.drop(columns=[name for name in unnamed if table[name].eq("").all()])


def respelt(names: pd.Series) -> list[tuple[int, str, str]]:
    """(row, name, earlier name) wherever two names differ only in case or spacing."""
    first: dict[str, str] = {}
    distinct = names.dropna().drop_duplicates().items()
    return [
        (row, x, first[text_key(x)]) for row, x in distinct if first.setdefault(text_key(x), x) != x
    ]


def parse_number(text: str, whole: bool = False) -> float:
    """A typed number, with a decimal point or comma. Raises ValueError, also where ambiguous.

    `1,250` always is, and so is `1.250` in a field that usually holds `whole` numbers.
    """
    text = "".join(unicodedata.normalize("NFKC", text).split())
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and (whole or "," in text):
        raise ValueError(f"{text!r} could be thousands or decimals; write it with no separator")
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        raise ValueError(f"{text!r} is not a number")
    return float(text.replace(",", "."))
