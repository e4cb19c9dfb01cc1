"""Dense csv and tsv, with genes in rows or in columns, read a few lines at a time."""

import csv
import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import batched, islice
from pathlib import Path

import numpy as np
import pandas as pd

from atlasmith.errors import InputError
from atlasmith.harmonise.genes_table import human_genes
from atlasmith.inputs.features import describe_features
from atlasmith.inputs.formats.matrix import Contents, Matrix, Pieces, from_dense, gene_slab, named

SUFFIXES = tuple(
    f".{kind}{zipped}" for kind in ("csv", "tsv", "txt", "tab") for zipped in ("", ".gz")
)

_HEAD_LINES = 30
_VALUE = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?|(?i:na|nan|inf)")
_CELL_NAME = r"(?i).*[ACGT]{8}|.*(cell|barcode|bc|well)[-_. ]?\d"
_GENE_HEADING = re.compile(r"(?i)(gene|feature|ensembl|symbol)s?[-_. ]?(id|name|symbol)?s?")
_DETAIL_HEADING = re.compile(
    r"(?i)(gene[-_. ]?)?(chr|chromosome|start|end|strand|length|name|symbol|id|entrez.*)|cluster"
)
_CELL_HEADING = re.compile(r"(?i)(cell|barcode)s?[-_. ]?(id|name|barcode)?s?")


@dataclass(frozen=True)
class _Layout:
    path: Path
    delimiter: str
    header_line: int
    headings: list[str]
    """Of the leading columns of text, which name and describe the rows."""
    columns: list[str]

    def rows(self) -> Iterator[tuple[int, list[str], str]]:
        """Each line's number, its leading fields, and the text of its values."""
        field = rf' *("(?:[^"]|"")*"|[^{self.delimiter}]*?) *{self.delimiter}'
        leading = re.compile(field * len(self.headings))
        for number, line in _lines(self.path):
            if number > self.header_line:
                if not (match := leading.match(line)):
                    raise InputError(f"{self.path}, line {number}: has no values. Remove it.")
                names = [n[1:-1].replace('""', '"') if n[:1] == '"' else n for n in match.groups()]
                yield number, names, line[match.end() :].rstrip(self.delimiter)


def contents(path: Path) -> Contents:
    layout = _layout(path)
    leading = list(zip(*(names for _, names, _ in layout.rows()), strict=True))
    details = {name: np.array(v, object) for name, v in zip(layout.headings, leading, strict=True)}
    rows = named(details.pop(layout.headings[0]), details)
    if rows.index.tolist() in ([str(n + first) for n in range(len(rows))] for first in (0, 1)):
        rows = rows.set_index(rows.columns[0]).rename_axis(None) if details else rows
    columns = named(layout.columns)
    for name in (rows.index[-1], columns.index[-1]):
        if re.fullmatch(r"(?i)(grand )?(total|sum)s?:?", name):
            raise InputError(f"{path}: {name!r} is neither a gene nor a cell. Remove it.")
    slots = {
        "genes_in_rows": lambda: Matrix(columns, rows, partial(_pieces, layout, len(rows)), False),
        "genes_in_columns": lambda: Matrix(rows, columns, partial(_pieces, layout, None), True),
    }
    evidence = _gene_likeness(rows) - _gene_likeness(columns)
    evidence += 0.2 * bool(_GENE_HEADING.fullmatch(layout.headings[0]))
    evidence -= 0.2 * bool(_CELL_HEADING.fullmatch(layout.headings[0]))
    if abs(evidence) < 0.2:
        return Contents(dict(slots), [])
    return Contents(dict(slots), ["genes_in_rows" if evidence > 0 else "genes_in_columns"])


def _gene_likeness(table: pd.DataFrame) -> float:
    """The share of names that look like genes, less the share that look like cells."""
    features = describe_features(table.iloc[:: len(table) // 2000 + 1])
    symbols = features["own_symbol"].str.upper()
    # C2 and F5 are genes, but far more often wells of a plate.
    is_known = symbols.map(human_genes().main_id.__contains__) & ~symbols.str.fullmatch(r"[A-P]\d+")
    is_gene = is_known | features["own_id"].ne("") | symbols.str.match(r"GENE[-_. ]?\d")
    return float(is_gene.mean() - features["source_name"].str.match(_CELL_NAME).mean())


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(
        path, "rt", encoding="utf-8-sig"
    ) as file:
        try:
            for number, line in enumerate(file, 1):
                if re.search(r'[^\s,;"]', line := str(line)):
                    yield number, line.rstrip("\n ")
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def _layout(path: Path) -> _Layout:
    head = list(islice(_lines(path), _HEAD_LINES))
    lines = [line for _, line in head]
    delimiter = max("\t;,| ", key=lambda d: sum(line.count(d) > 0 for line in lines[-5:]))
    fields = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "))
    fields = [[field.strip() for field in line] for line in fields]
    for line in fields:
        while line and not line[-1]:
            line.pop()
    # Whatever is narrower than the table, above its header, is a title or a comment.
    width = int(np.median([len(line) for line in fields[-5:]] or [0]))
    first = next((n for n, line in enumerate(fields) if len(line) >= max(2, width - 1)), len(head))
    if len(fields) < first + 2:
        raise InputError(
            f"{path}: not a table of counts, with a header and then one row a gene or cell."
        )
    header, body = fields[first], fields[first + 1 :]
    header = [""] * (len(body[0]) - len(header) == 1) + header  # R gives row names no heading

    def describes_rows(column: int) -> bool:
        texts = [not _VALUE.fullmatch(line[column]) for line in body if column < len(line)]
        return sum(texts) > len(body) / 2 or bool(_DETAIL_HEADING.fullmatch(header[column]))

    n_leading = next((n for n in range(1, len(header)) if not describes_rows(n)), len(header))
    columns = header[n_leading:]
    names = [line[0] for line in body if line]
    if _are_values(names) and not _DETAIL_HEADING.fullmatch(header[0]):
        raise InputError(f"{path}: the first column holds values. Add a column of names before it.")
    if not columns:
        raise InputError(f"{path}: has no columns of numbers, so it is not a table of counts.")
    if _are_values(columns):
        raise InputError(
            f"{path}, line {head[first][0]}: holds values. Add a header of names above it."
        )
    headings = [name or f"column_{n}" for n, name in enumerate(header[:n_leading], 1)]
    return _Layout(path, delimiter, head[first][0], headings, columns)


def _are_values(names: list[str]) -> bool:
    """Names may be numbers too, but do not repeat."""
    return all(map(_VALUE.fullmatch, names)) and len(set(names)) < len(names)


def _pieces(layout: _Layout, n_genes: int | None, entries: int) -> Pieces:
    """With `n_genes`, the lines are that many genes; without, they are cells."""
    first = 0
    for rows in batched(layout.rows(), max(1, entries // len(layout.columns))):
        try:
            values = _numbers(layout, [values for _, _, values in rows])
        except ValueError as error:
            raise _bad_line(layout, rows) from error
        piece = from_dense(values)
        yield piece if n_genes is None else gene_slab(piece, first, n_genes)
        first += len(rows)


def _numbers(layout: _Layout, lines: list[str]) -> np.ndarray:
    if not all(lines):
        raise ValueError("a line has no values")
    parse = partial(
        np.loadtxt, lines, delimiter=layout.delimiter, quotechar='"', comments=None, ndmin=2
    )
    try:
        values = parse(dtype=np.int32)  # several times as fast as reals
    except ValueError:
        values = parse(dtype=float)
    if values.shape[1] != len(layout.columns):
        raise ValueError("the lines are not as wide as the header")
    return values


def _bad_line(layout: _Layout, rows: tuple[tuple[int, list[str], str], ...]) -> InputError:
    for number, _, line in rows:
        try:
            _numbers(layout, [line])
        except ValueError:
            values = next(csv.reader([line], delimiter=layout.delimiter))
            odd = [v for v in values or [""] if not re.fullmatch(r" *[-+.0-9eE]+ *", v)]
            cause = (
                f"{odd[0]!r} is not a count"
                if odd
                else f"{len(values)} values under {len(layout.columns)} headings"
            )
            return InputError(
                f"{layout.path}, line {number}: {cause}. Give a plain number for every gene in "
                "every cell, and keep descriptions of cells in a `cell_metadata` table."
            )
    return InputError(f"{layout.path}: its lines differ in length.")
