"""Dissociation protocols, grouped by enzyme and, for cold protease, by time."""

import re
from pathlib import Path

from atlasmith.errors import InputError
from atlasmith.inputs.tables import MISSING, parse_number, read_table, text_key

OVERNIGHT_MINUTES = 360
"""Cold protease digests last up to an hour or two, or else overnight."""

Protocols = dict[tuple[str, str], str]
"""(study, protocol) gives the group. An empty study or protocol stands for any."""

_ALIASES = {"tissue_dissociation_protocol": "protocol", "enzymes": "enzyme", "min": "minutes"}


def read_protocols(path: str | Path) -> Protocols:
    table = read_table(path, [("protocol", "study"), "enzyme"], ["minutes"], _ALIASES)
    table = table.reindex(columns=["study", "protocol", "enzyme", "minutes"], fill_value="")
    groups: Protocols = {}
    problems = []
    for line, study, protocol, enzyme, minutes in table.itertuples():
        try:
            if not (enzyme and (study or protocol)):
                raise ValueError("it needs an enzyme, and a protocol or a study")
            group = dissociation_group(enzyme, minutes)
            if groups.setdefault((text_key(study), text_key(protocol)), group) != group:
                raise ValueError(f"an earlier row gives {protocol or study!r} another group")
        except ValueError as error:
            problems.append(f"{path}, row {line}: {error}.")
    if problems:
        raise InputError(*problems)
    return groups


def dissociation_group(enzyme: str, minutes: str) -> str:
    """The enzymes in a fixed order and spelling, with DNase last."""
    enzymes = set()
    for name in re.split(r"[+,;&/]|\band\b", enzyme.casefold()):
        name = re.sub(r"^dnase( ?[i1])?$", "DNase", " ".join(name.split()))
        name = re.sub(r"\b([a-z]|i[iv]+)\b", lambda grade: grade[0].upper(), name)
        enzymes.add(re.sub(r"^cold[- ]?(active )?protease$", "cold protease", name))
    order = sorted(enzymes - {""}, key=lambda name: (name == "DNase", name != "dispase", name))
    group = " + ".join(order)
    if "cold protease" not in enzymes:
        return group
    if minutes.casefold() in MISSING:
        raise ValueError("cold protease is grouped by time, so it needs minutes")
    overnight = (
        minutes.casefold() == "overnight" or parse_number(minutes, whole=True) >= OVERNIGHT_MINUTES
    )
    return f"{group} {'overnight' if overnight else '1 h'}"


def find_group(protocols: Protocols, study: str, protocol: str) -> str | None:
    study, protocol = text_key(study), text_key(protocol)
    keys = ((study, protocol), ("", protocol), (study, ""))
    return next((protocols[key] for key in keys if key in protocols), None)
