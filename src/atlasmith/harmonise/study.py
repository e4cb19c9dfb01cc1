"""All that can be said of a study's cells without their counts. `check` and `prepare` share it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from atlasmith.harmonise.columns import as_text, concat_tables, constant, fill, listing
from atlasmith.harmonise.conditions import excluded_conditions, whole_donors
from atlasmith.harmonise.covariates import HEADINGS, is_stated, reported, source_columns
from atlasmith.harmonise.findings import Findings
from atlasmith.harmonise.identity import file_names, find_column, identify
from atlasmith.harmonise.labels import label_cells
from atlasmith.harmonise.references import References
from atlasmith.harmonise.sample_fields import harmonised_fields
from atlasmith.harmonise.sample_table import donor_column, one_row_each, rows_for, typed
from atlasmith.inputs.cell_columns import RESERVED, column_name
from atlasmith.inputs.row import Row
from atlasmith.inputs.samplesheet import study_row
from atlasmith.inputs.tables import MISSING, name_key, text_key
from atlasmith.parameters.studies import PrepareSettings


@dataclass(frozen=True)
class Study:
    name: str
    rows: list[Row]
    cells: pd.DataFrame
    """Every cell of every file, in order."""
    unwanted: np.ndarray
    """Cells with one of `drop_labels`."""
    excluded: np.ndarray
    """Cells of donors with one of `exclude_conditions`."""
    conditions: set[str]
    sample_columns: list[str]
    conflicts: pd.DataFrame
    split_by: dict[str, pd.Series]
    """Each cell's value of the covariates to test."""


def describe_study(
    rows: list[Row],
    tables: dict[str, pd.DataFrame],
    references: References,
    settings: PrepareSettings,
    findings: Findings,
) -> Study:
    """`tables` holds the cell columns of each file that could be read, by `Row.key`."""
    name = rows[0].study
    files = [pair for pair in zip(rows, file_names(rows), strict=True) if pair[0].key in tables]
    cells = concat_tables([identify(row, tables[row.key], file, findings) for row, file in files])
    in_files = _constant_columns(cells, rows, tables)
    typed_rows = _sample_rows(rows, cells["sample"], references, settings, findings)
    samples, conflicts = one_row_each(typed_rows)
    conflicts.insert(0, "study", name)
    if len(conflicts):
        findings.notes.append(
            f"{name}: rows of the sample table disagree on {listing(conflicts['field'])} for "
            f"{listing(conflicts['sample'])}, so those fields are missing there."
        )
    cells["donor"] = _donors(cells, rows, samples)
    added = _add_columns(cells, _sheet_columns(rows), cells["part"])
    added += _add_columns(cells, samples, cells["sample"])
    fields = harmonised_fields(name, cells[_unique(added[::-1], list(cells))], references, findings)
    replaced = [c for field in fields if field in HEADINGS for c in source_columns(cells, field)]
    cells[fields.columns] = fields
    described = [c for c in (*in_files, *added) if c not in replaced]
    described += [c for c in fields if not c.endswith("_reported")]

    labels, unwanted = label_cells(
        name, cells["original_label"], references.label_map, settings, findings
    )
    cells[labels.columns] = labels

    # A conflict leaves the field missing, but any of its values is enough to exclude the donor.
    stated = [as_text(cells[column]) for column in source_columns(cells, "condition")]
    typed_stated = [typed_rows[column] for column in source_columns(typed_rows, "condition")]
    conditions = {c for s in (*stated, *typed_stated) for c in s.dropna().unique() if is_stated(c)}
    barred = excluded_conditions(name, conditions, settings, findings)
    affected = cells["sample"].isin([s for c in typed_stated for s in c.index[c.isin(barred)]])
    for column in stated:
        affected |= column.isin(barred)
    excluded = whole_donors(cells["donor"], affected.to_numpy())

    split_by = _split_covariates(rows, cells, settings, findings)
    return Study(
        name, rows, cells, unwanted, excluded, conditions, _unique(described), conflicts, split_by
    )


def _unique(*lists: list[str]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))


def _constant_columns(
    cells: pd.DataFrame, rows: list[Row], tables: dict[str, pd.DataFrame]
) -> list[str]:
    """The files' own columns that have one value in each sample."""
    keys = {
        find_column(tables[row.key], key)
        for row in rows
        if row.key in tables
        for key in (row.label_key, row.sample_key, row.donor_key)
        if key
    }
    own = _unique(*(list(table) for table in tables.values()))
    own = [name for name in own if name not in keys and name not in RESERVED]
    values = cells[own].groupby(cells["sample"], observed=True).nunique().max()
    return [name for name in own if values[name] == 1]


def _sample_rows(
    rows: list[Row],
    sample: pd.Series,
    references: References,
    settings: PrepareSettings,
    findings: Findings,
) -> pd.DataFrame:
    """What the sample tables say of this study's samples, indexed by sample."""
    study, samples = rows[0].study, list(sample.unique())
    own = _unique([row.sample_metadata for row in rows if row.sample_metadata])
    paths = _unique(own, [settings.sample_metadata or ""])
    tables = {p: references.sample_tables[p] for p in paths if p in references.sample_tables}
    if not tables:
        return pd.DataFrame(index=pd.Index([], dtype="str"))
    found = pd.concat([rows_for(table, study, samples) for table in tables.values()])
    if absent := [name for name in samples if name not in found.index]:
        listed = [name for table in tables.values() for name in table["sample"]]
        message = (
            f"Study {study!r} has samples with no row in {' or '.join(tables)}: {listing(absent)}."
        )
        named = any(text_key(study) in set(t["study"].map(text_key)) for t in tables.values())
        if not len(found.index) and (own or named):
            findings.problems.append(
                f"{message} The table has {listing(listed, 5)}. Make the study and sample ids "
                "match, or give `sample` or `sample_key` in the samplesheet."
            )
        elif settings.exclude_conditions and any(
            source_columns(table, "condition") for table in tables.values()
        ):
            findings.problems.append(
                f"{message} --exclude_conditions needs a row for each, if only with no condition."
            )
        else:
            findings.notes.append(f"{message} Their covariates are missing.")
    return found.dropna(axis=1, how="all")


def _donors(cells: pd.DataFrame, rows: list[Row], samples: pd.DataFrame) -> pd.Series:
    """From the samplesheet, else the sample table; if neither names donors, each sample is one."""
    donor, sample = cells["donor"], cells["sample"].astype("str")
    unnamed = cells["part"].isin([row.key for row in rows if not row.donor_key])
    if column := donor_column(samples):
        donor = fill(donor, sample.map(samples[column]).where(unnamed))
        unnamed &= ~sample.isin(samples.index)
    return fill(donor, sample.where(unnamed))


def _sheet_columns(rows: list[Row]) -> pd.DataFrame:
    own = [{k: v for k, v in row.covariates if v.casefold() not in MISSING} for row in rows]
    return pd.DataFrame(own, [row.key for row in rows], dtype="str")


def _add_columns(cells: pd.DataFrame, table: pd.DataFrame, key: pd.Series) -> list[str]:
    """Give each cell its row of a typed table. A cell column of the same name is kept beside it."""
    positions = table.index.get_indexer(key.cat.categories)[key.cat.codes]
    names = []
    for heading in table:
        name = column_name(heading)
        values = pd.Series(typed(table[heading]).array.take(positions, allow_fill=True))
        if name in cells:
            old = cells[name]
            cells[f"{name}_in_file"] = cells.get(f"{name}_in_file", old)
            numbers = is_numeric_dtype(values) and is_numeric_dtype(old)
            values = values.fillna(old.astype(float)) if numbers else fill(values, old)
        cells[name] = values
        names.append(name)
    return names


def _split_covariates(
    rows: list[Row], cells: pd.DataFrame, settings: PrepareSettings, findings: Findings
) -> dict[str, pd.Series]:
    whole = study_row(rows)
    if any(row.dataset or row.dataset_key for row in rows):
        return {}
    covariates = {}
    for key in whole.split_key or settings.split_key:
        values = constant(None, cells.index)
        if name_key(key) in HEADINGS:
            values = reported(cells, name_key(key))
        if column := find_column(cells, key):
            values = as_text(cells[column])
        if values.notna().any():
            spellings = {text_key(value): value for value in values.cat.categories}
            covariates[key] = values.map({v: spellings[text_key(v)] for v in values.cat.categories})
        elif whole.split_key:
            findings.problems.append(
                f"{whole.place}: split_key is {key!r}, but no sample has a value for it. "
                f"The columns are: {listing(cells.columns, 60)}."
            )
    if whole.split == "always" and not (whole.split_key or covariates):
        findings.problems.append(f"{whole.place}: split is 'always', so it needs a split_key.")
    return covariates
