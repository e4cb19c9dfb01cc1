"""Tables with one row a sample, such as the HLCA's forms, and their join to a study's samples."""

import re
from pathlib import Path

import pandas as pd

from atlasmith.errors import InputError
from atlasmith.harmonise.columns import listing
from atlasmith.inputs.tables import MISSING, name_key, parse_number, read_table, respelt, text_key

_DONOR = ("donor", "donor_id", "subject_id", "subject", "patient_id", "patient")
_SAMPLE = ("sample", "sample_id", "sampleid", "sample_name")
_STUDY = ("study", "study_id", "study_name")
_CODE = re.compile(r"(^|_)(id|batch|version|release|site|lane|run|pool|donor|subject|patient)(_|$)")


def read_sample_table(path: str | Path) -> pd.DataFrame:
    """Columns `study` ("" for any), `sample`, then the user's; missing values are NaN."""
    table = read_table(path, required=[_SAMPLE], optional=_STUDY)
    for ours, spellings in (("sample", _SAMPLE), ("study", _STUDY)):
        table = table.rename(columns={next((s for s in spellings if s in table), ours): ours})
    examples = table.filter(regex="(?i)^institute$").map(text_key).eq("exampleinstitute")
    table = table[table["sample"].ne("") & ~examples.any(axis=1)]
    if table.empty:
        raise InputError(f"{path}: no row has a sample id. Fill in the sample column.")
    fields = table.drop(columns=["study", "sample"], errors="ignore")
    fields = fields.mask(fields.map(str.casefold).isin(MISSING)).dropna(axis=1, how="all")
    table = fields.assign(study=table.get("study", ""), sample=table["sample"])
    if column := donor_column(table):
        problems = [
            f"{path}, row {line}: donor {name!r} is {first!r} above. Spell one donor one way."
            for _, donors in table[column].groupby(table["study"])
            for line, name, first in respelt(donors)
        ]
        if problems:
            raise InputError(*problems)
    return table


def donor_column(table: pd.DataFrame) -> str | None:
    return next((name for heading in _DONOR for name in table if name_key(name) == heading), None)


def rows_for(table: pd.DataFrame, study: str, samples: list[str]) -> pd.DataFrame:
    """The table's rows for these samples of a study, indexed by the sample as the cells have it.

    An id matches exactly, or else but for case, spacing and the zeros that a spreadsheet drops.
    """
    own = table[table["study"].map(text_key).isin([text_key(study), ""])]
    exact, typed = set(samples), set(own["sample"])
    loose = pd.Series(samples, [_loose(sample) for sample in samples], dtype="str")
    loose = loose[~loose.index.duplicated(keep=False) & ~loose.isin(typed)]
    matched = [name if name in exact else loose.get(_loose(name)) for name in own["sample"]]
    own = own.drop(columns=["study", "sample"]).set_axis(pd.Index(matched, dtype="str"))
    return own[own.index.notna()]


def _loose(sample: str) -> str:
    return text_key(sample).lstrip("0") if sample.isdecimal() else text_key(sample)


def one_row_each(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row a sample, and a table of the conflicts, whose fields are left missing."""
    by_sample = rows.groupby(level=0, sort=False)
    keys = rows.map(text_key, na_action="ignore")
    differs = keys.groupby(level=0, sort=False).nunique() > 1
    conflicts = [
        (sample, field, listing(rows.loc[sample, field].dropna()))
        for sample, field in differs.stack().loc[lambda flags: flags].index
    ]
    return (
        by_sample.first().mask(differs),
        pd.DataFrame(conflicts, columns=["sample", "field", "values"]),
    )


def typed(column: pd.Series) -> pd.Series:
    """Numbers, if every value is one and they do not look like codes; else categories."""
    texts = column.dropna().unique()
    codes = _CODE.search(name_key(str(column.name))) or any(re.match(r"0\d", t) for t in texts)
    # 5.000 beside 1.250 may be thousands; beside 0.5 it cannot be.
    whole = all(re.fullmatch(r"\d+|[1-9]\d{0,2}\.\d{3}", text) for text in texts)
    try:
        numbers = {text: parse_number(text, whole) for text in texts}
    except ValueError:
        return column.astype("category")
    if codes or len(set(numbers.values())) < len(numbers):
        return column.astype("category")
    return column.map(numbers).astype(float)
