"""The user's label map, in any of three layouts: flat, levels in full, or the HLCA's outline."""

import re
from dataclasses import dataclass
from pathlib import Path

from atlasmith.errors import InputError
from atlasmith.harmonise.hierarchy import (
    LEVEL_ALIASES,
    LEVELS,
    Hierarchy,
    level_columns,
    read_nodes,
    read_outline,
)
from atlasmith.inputs.tables import read_table

_ALIASES = LEVEL_ALIASES | {
    "original": "original_label",
    "from": "original_label",
    "harmonized_label": "harmonised_label",
    "harmonised": "harmonised_label",
    "harmonized": "harmonised_label",
    "to": "harmonised_label",
}
_FORMULA = r"(?=[=+\-@])"


@dataclass(frozen=True)
class LabelMap:
    path: str
    tree: Hierarchy
    flat: bool


def read_label_map(path: str | Path) -> LabelMap:
    table = read_table(
        path,
        required=[("level_1", "label", "harmonised_label")],
        optional=("study", "original_label", *LEVELS),
        aliases=_ALIASES,
    )
    table = table.replace(f"^'{_FORMULA}", "", regex=True)
    levels = level_columns(path, table)
    # `label` is the study's own unless there is an `original_label`.
    named = [name for name in ("original_label", "label", "harmonised_label") if name in table]
    if levels and not named:
        if "study" in table:
            raise InputError(f"{path}: no column named 'original_label'. Add it.")
        return LabelMap(str(path), read_outline(path, table), flat=False)
    if not levels and len(named) < 2:
        raise InputError(f"{path}: needs the columns 'original_label' and 'label'.")
    tree = Hierarchy(read_nodes(path, table[levels or named[-1:]], outline=False))
    for line, node in tree.nodes.items():
        study = table.at[line, "study"] if "study" in table else ""
        if term := table.at[line, named[0]]:
            tree.add("" if study == "*" else study, term, node)
    return LabelMap(str(path), tree, flat=not levels)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula, and that `read_label_map` restores."""
    return re.sub(f"^{_FORMULA}", "'", text)
