"""Donors whose condition keeps them out of the core."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from atlasmith.harmonise.columns import listing
from atlasmith.harmonise.findings import Findings
from atlasmith.harmonise.name_lists import named
from atlasmith.inputs.tables import name_key
from atlasmith.parameters.studies import SampleSettings

_DENIED_BEFORE = r"(?<!\bno )(?<!\bnon )(?<!\bnot )(?<!\bwithout )(?<!\bno history of )"
_DENIED_AFTER = r"(?!( 19)? (free|negative)\b)"


def mentions(condition: str, term: str) -> bool:
    """`Bronchial Asthma` mentions asthma; `no asthma` and `asthma-free` do not."""
    words = re.escape(name_key(term).replace("_", " "))
    pattern = rf"{_DENIED_BEFORE}\b{words}\b{_DENIED_AFTER}"
    return bool(words and re.search(pattern, name_key(condition).replace("_", " ")))


def excluded_conditions(
    study: str, conditions: Iterable[str], settings: SampleSettings, findings: Findings
) -> set[str]:
    """Those that exclude a donor. A condition given in full in the core list never does."""
    conditions = set(conditions)
    others = conditions - named(settings.core_conditions, conditions)
    excluded = {c for c in others if any(mentions(c, t) for t in settings.exclude_conditions)}
    if settings.core_conditions and others - excluded:
        findings.problems.append(
            f"Study {study!r} has conditions that are in neither --core_conditions nor "
            f"--exclude_conditions: {listing(sorted(others - excluded), None)}. Add each to one."
        )
    return excluded


def whole_donors(donor: pd.Series, affected: np.ndarray) -> np.ndarray:
    """The affected cells, and every other cell of their donors."""
    return affected | donor.isin(donor[affected].dropna().unique()).to_numpy()
