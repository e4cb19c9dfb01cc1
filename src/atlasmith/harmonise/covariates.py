"""Sex, ethnicity, age and smoking, however each study wrote them."""

import re
from collections.abc import Callable
from statistics import mean

import pandas as pd

from atlasmith.harmonise.columns import as_text, constant, fill
from atlasmith.inputs.tables import MISSING, name_key

HEADINGS = {
    "sex": ("sex_reported", "sex", "self_reported_sex", "gender"),
    "ethnicity": ("ethnicity_reported", "ethnicity", "self_reported_ethnicity"),
    "age": ("age_reported", "age", "age_in_years", "age_years", "age_range"),
    "smoking": ("smoking_reported", "smoking", "smoking_status"),
    "condition": ("condition", "disease"),
    "region": ("anatomical_region_coarse", "anatomical_region", "anatomical_location"),
    "site": ("anatomical_region_detailed", "anatomical_site"),
    "protocol": ("tissue_dissociation_protocol", "dissociation_protocol", "protocol"),
    "platform": ("platform", "single_cell_platform", "chemistry", "assay"),
    "processing_site": ("processing_site",),
}
"""The headings under which each field may come, the preferred one first."""

_UNKNOWN = MISSING | {"unknown", "u", "?", "-", "not reported", "not available"}
_SEXES = {"f": "female", "female": "female", "woman": "female"} | dict.fromkeys(
    ("m", "male", "man"), "male"
)
_ETHNICITIES = {
    "African": ("african", "black", "african_american", "black_or_african_american"),
    "European": ("european", "white", "caucasian"),
    "admixed American": ("admixed_american", "latino", "latina", "hispanic", "hispanic_or_latino"),
    "Asian": ("asian",),
    "Pacific Islander": ("pacific_islander",),
    "mixed": ("mixed", "multiethnic"),
}
_SMOKING = {"never": 0.0, "non": 0.0, "former": 0.5, "ex": 0.5, "active": 1.0, "current": 1.0}
_YEARS = r"(\d{1,3}(?:[.,]\d+)?)"
_AGE = re.compile(rf"{_YEARS}(?: ?(?:[-–—]|to) ?{_YEARS})?(?: ?(?:y|yo|yrs?|years?)(?: old)?)?")


def source_columns(cells: pd.DataFrame, field: str) -> list[str]:
    return [c for heading in HEADINGS[field] for c in cells.columns if name_key(c) == heading]


def reported(cells: pd.DataFrame, field: str) -> pd.Series:
    """Each cell's text for a field, from the first of its columns that has some."""
    values = constant(None, cells.index)
    for column in source_columns(cells, field):
        values = fill(values, cells[column]) if values.notna().any() else as_text(cells[column])
    return values


def is_stated(text: str) -> bool:
    return text.casefold() not in _UNKNOWN


def sex(text: str) -> str | None:
    return _SEXES.get(name_key(text))


def ethnicity(text: str) -> str:
    """The HLCA's category. An answer outside them stays a category of its own."""
    matches = (group for group, words in _ETHNICITIES.items() if name_key(text) in words)
    return next(matches, text.casefold())


def age(text: str) -> float | None:
    """The stated years, or the middle of a range."""
    match = _AGE.fullmatch(text.casefold())
    return mean(float(n.replace(",", ".")) for n in match.groups() if n) if match else None


def smoking(text: str) -> float | None:
    return _SMOKING.get(name_key(text).removesuffix("smoker").rstrip("_"))


HARMONISERS: dict[str, Callable[[str], str | float | None]] = {
    "sex": sex,
    "ethnicity": ethnicity,
    "age": age,
    "smoking": smoking,
}
