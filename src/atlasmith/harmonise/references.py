"""The user's tables that hold for every study, each read once."""

from dataclasses import dataclass, field

import pandas as pd

from atlasmith.harmonise.anatomy import Anatomy, read_anatomy
from atlasmith.harmonise.dissociation import Protocols, read_protocols
from atlasmith.harmonise.findings import Findings
from atlasmith.harmonise.label_map import LabelMap, read_label_map
from atlasmith.harmonise.sample_table import read_sample_table
from atlasmith.inputs.row import Row
from atlasmith.parameters.studies import PrepareSettings


@dataclass
class References:
    """A table that was not given, or could not be read, is None or absent."""

    label_map: LabelMap | None = None
    anatomy: Anatomy | None = None
    protocols: Protocols | None = None
    sample_tables: dict[str, pd.DataFrame] = field(default_factory=dict)


def read_references(settings: PrepareSettings, rows: list[Row], findings: Findings) -> References:
    references = References()
    if settings.label_map:
        with findings.collect():
            references.label_map = read_label_map(settings.label_map)
    with findings.collect():
        references.anatomy = read_anatomy(settings.anatomy_map)
    if settings.dissociation_map:
        with findings.collect():
            references.protocols = read_protocols(settings.dissociation_map)
    paths = [settings.sample_metadata, *(row.sample_metadata for row in rows)]
    for path in dict.fromkeys(filter(None, paths)):
        with findings.collect():
            references.sample_tables[path] = read_sample_table(path)
    return references
