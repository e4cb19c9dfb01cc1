"""The samplesheet: one row a count file. Reading it opens no other file."""

import difflib
import posixpath
import re
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from atlasmith.errors import InputError
from atlasmith.inputs.row import Row
from atlasmith.inputs.tables import MISSING, name_key, parse_number, read_table, respelt

COLUMNS = tuple(n for n in Row.model_fields if n not in ("line", "typed_path", "covariates"))
PATHS = ("path", "cell_metadata", "sample_metadata")
STUDY_WIDE = ("split_key", "split", "recipe", "drop_clusters")
"""Columns that hold for a whole study, on whichever of its rows they are given."""

_NUMBERS = tuple(n for n in COLUMNS if n.startswith(("min_", "max_")) or n.endswith("_threshold"))
_CHOICES = ("split", "fractional_counts", "doublets", "recipe")
_NAMES = ("study", "path", "dataset", "sample", "donor")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


class SamplesheetError(InputError):
    """Some rows are wrong. `rows` holds the others, so that their files can still be checked."""

    rows: list[Row]


def read_samplesheet(path: str | Path, base: str | None = None) -> list[Row]:
    """The rows, with paths made absolute against the folder or URL `base`, else the sheet's."""
    table = read_table(path, required=COLUMNS[:2], optional=COLUMNS[2:])
    table = table[~table.iloc[:, 0].str.match(r"#(\s|#|$)")]
    if table.empty:
        raise InputError(f"{path}: no rows under the header. Add one row for each count file.")
    base = base or str(Path(path).absolute().parent)
    problems = _misspelt_columns(table)
    rows = []
    for line, fields in table.iterrows():
        try:
            rows.append(_row(line, fields.to_dict(), base))
        except InputError as error:
            problems += [f"row {line}: {problem}" for problem in error.problems]
    problems += _clashes(rows)
    if problems:
        failure = SamplesheetError(*(f"{path}, {problem}" for problem in problems))
        failure.rows = rows
        raise failure
    return rows


def by_study(rows: list[Row]) -> dict[str, list[Row]]:
    """Each study's rows, in the order of the sheet."""
    studies: dict[str, list[Row]] = {}
    for row in rows:
        studies.setdefault(row.study, []).append(row)
    return studies


def study_row(rows: list[Row]) -> Row:
    """A study's first row, with the study-wide columns from whichever row gives them."""
    given = {name: value for row in rows for name in STUDY_WIDE if (value := getattr(row, name))}
    return rows[0].model_copy(update=given)


def _misspelt_columns(table: pd.DataFrame) -> list[str]:
    """Other columns are covariates, so a near miss would be taken for one and do nothing."""
    problems = []
    for name in table.columns.difference(COLUMNS):
        key = name_key(name)
        stem = key.removesuffix("_id")
        meant = [column for column in (stem, f"{stem}_key") if column in COLUMNS]
        meant = meant or difflib.get_close_matches(key, COLUMNS, 1, 0.8)
        if (meant and meant[0] not in table) or key.endswith("_key"):
            advice = f"Did you mean {meant[0]!r}?" if meant else f"Use: {', '.join(COLUMNS)}."
            problems.append(f"header: {name!r} is not a samplesheet column. {advice}")
    return problems


def _row(line: int, fields: dict[str, str], base: str) -> Row:
    values: dict[str, object] = {}
    problems = []
    for name in COLUMNS:
        text = fields.get(name, "")
        # R writes NA in every empty field, but a study or a donor may really be called that.
        if not text or (name not in _NAMES and text.casefold() in (*MISSING, "-")):
            continue
        try:
            values[name] = _value(name, text, base)
        except ValueError as error:
            problems.append(f"{name}: {error}.")
    for name in ("dataset", "sample", "donor"):
        if f"{name}_key" in values and values.get(name) == "NA":
            del values[name]
        if name in values and f"{name}_key" in values:
            problems.append(f"both {name} and {name}_key are given. Keep one.")
    own = tuple((name, text) for name, text in fields.items() if name not in COLUMNS and text)
    values |= {"line": line, "typed_path": fields["path"], "covariates": own}
    try:
        row = Row.model_validate(values)
    except ValidationError as error:
        problems += [
            f"{fault['loc'][0]} is empty. Fill it in, or delete the row."
            if fault["type"] == "missing"
            else f"{fault['loc'][0]} is {fields[str(fault['loc'][0])]!r}. {fault['msg']}."
            for fault in error.errors()
        ]
        raise InputError(*problems) from error
    for unit in ("genes", "counts"):
        if (getattr(row, f"min_{unit}") or 0) > (getattr(row, f"max_{unit}") or float("inf")):
            problems.append(f"min_{unit} is above max_{unit}, which would remove every cell.")
    if row.doublet_threshold and not row.doublets:
        problems.append("doublet_threshold is given, so set doublets to 'flag' or 'remove'.")
    if row.max_pct_mito is not None and row.max_pct_mito < 1 and "%" not in fields["max_pct_mito"]:
        problems.append(
            f"max_pct_mito is a percentage: write {row.max_pct_mito * 100:g}, "
            f"or {row.max_pct_mito:g}% if that is what you mean."
        )
    if problems:
        raise InputError(*problems)
    return row


def _value(name: str, text: str, base: str) -> object:
    if name in PATHS:
        return _absolute(text, base)
    if name in _NUMBERS:
        return parse_number(text.removesuffix("%") if name == "max_pct_mito" else text, whole=True)
    if name in _CHOICES:
        choice = name_key(text).replace("_", "")
        return None if choice in ("none", "no", "false") and name != "split" else choice
    if name in ("split_key", "drop_clusters"):
        return text.replace(";", ",")
    return text


def _absolute(path: str, base: str) -> str:
    if _URL.match(path):
        return path
    path = path.replace("\\", "/")
    if path.startswith(("/", "~/")):
        return str(Path(path).expanduser())
    if scheme := _URL.match(base):
        return scheme[0] + posixpath.normpath(f"{base[scheme.end() :]}/{path}")
    return str(Path(base, path).absolute())


def _respelt(rows: list[Row], column: str) -> list[str]:
    return [
        f"row {line}: {column} {name!r} is {first!r} above. Spell one {column} one way, or give "
        "two clearly different names."
        for line, name, first in respelt(pd.Series({r.line: getattr(r, column) for r in rows}))
    ]


def _clashes(rows: list[Row]) -> list[str]:
    problems = []
    files: dict[str, Row] = {}
    for row in rows:
        if (first := files.setdefault(posixpath.normpath(row.path), row)) is not row:
            problems.append(
                f"row {row.line}: {row.typed_path} is also on row {first.line}, so its cells would "
                "count twice. Delete one row."
            )
    problems += _respelt(rows, "study")
    for study, own in by_study(rows).items():
        problems += [
            text for name in ("dataset", "sample", "donor") for text in _respelt(own, name)
        ]
        lines = f"row {', '.join(str(row.line) for row in own[:10])}"
        for name in STUDY_WIDE:
            if len({getattr(row, name) for row in own} - {None, ()}) > 1:
                problems.append(f"{lines}: {name} holds for all of {study!r}. Give one value.")
        whole = study_row(own)
        if whole.split_key and any(row.dataset or row.dataset_key for row in own):
            problems.append(f"{lines}: {study!r} has both datasets and a split_key. Keep one.")
        if not whole.recipe and any(r.pool_key or r.intronic_key or r.drop_clusters for r in own):
            problems.append(
                f"{lines}: pool_key, intronic_key and drop_clusters need the recipe 'seqwell'."
            )
        if not all(name.isdecimal() or name.lower() == "proposed" for name in whole.drop_clusters):
            problems.append(f"{lines}: drop_clusters takes cluster numbers, or 'proposed'.")
    return problems
