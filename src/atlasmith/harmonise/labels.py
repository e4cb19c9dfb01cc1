"""From each study's own labels to the levels of the hierarchy and the label used in training."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from atlasmith.harmonise.columns import listing
from atlasmith.harmonise.findings import Findings
from atlasmith.harmonise.hierarchy import ANY_STUDY, Node, common_ancestor
from atlasmith.harmonise.label_map import LabelMap
from atlasmith.harmonise.name_lists import named
from atlasmith.inputs.tables import text_key
from atlasmith.parameters.studies import LabelSettings
from atlasmith.vocabulary import UNLABELLED

MAPPED = "label_is_mapped"
"""A column that tells `merge_cells` that a map gave the labels. It goes no further."""

_NO_LABEL = re.compile(
    r"|[?-]|#?n/?a|<na>|nan|none|null|not(applicable|available|assigned|annotated)"
    r"|un(known|assigned|labell?ed|annotated|classified|defined|determined|identified)(cells?)?"
)


def is_label(text: str) -> bool:
    return not _NO_LABEL.fullmatch(text_key(text))


def number_labels(labels: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each cell's place among the sorted names, or -1 if it is unlabelled; and those names."""
    return pd.factorize(labels.where(labels != UNLABELLED), sort=True)


def find_node(label_map: LabelMap, study: str, label: str) -> Node | None:
    """Where a label belongs: () if it names no type, None if the map does not settle it."""
    places = label_map.tree.places(study, label)
    if not places:
        return None if is_label(label) else ()
    return common_ancestor(places) or None


def integration_label(node: Node, level: int, coarse: Iterable[str]) -> str:
    """The name of a branch that is one label, else the name at `level`, if the cell has one."""
    branches = {text_key(name) for name in coarse}
    for name in node[:level]:
        if text_key(name) in branches:
            return name
    return node[level - 1] if len(node) >= level else UNLABELLED


def filled_forward(node: Node, depth: int) -> list[str]:
    """A cell known only as Lymphoid, at level 2, is `2_Lymphoid` at every finer level."""
    filler = f"{len(node)}_{node[-1]}" if node else UNLABELLED
    return [*node, *[filler] * (depth - len(node))]


def label_cells(
    study: str,
    original: pd.Series,
    label_map: LabelMap | None,
    settings: LabelSettings,
    findings: Findings,
) -> tuple[pd.DataFrame, np.ndarray]:
    """The label columns of a study's cells, and which cells `drop_labels` removes."""
    codes, labels = pd.factorize(original)
    found = [find_node(label_map, study, x) if label_map else (x,) for x in labels]
    if label_map and None in found:
        unsettled = [x for x, node in zip(labels, found, strict=True) if node is None]
        findings.problems += _unsettled(label_map, study, unsettled)
    # The last row is for cells with no label, whose code is -1.
    nodes = [node or () for node in found] + [()]
    names = [(x, *node) for x, node in zip([*labels, ""], nodes, strict=True)]
    unwanted = named(settings.drop_labels, {name for row in names for name in row})
    dropped = np.array([not unwanted.isdisjoint(row) for row in names])[codes]
    nodes = [_known_part(node) for node in nodes]
    if label_map and not label_map.flat:
        table = _levels(nodes, label_map, settings)
        coarse = (table["label"].eq(UNLABELLED) & table["label_depth"].gt(0)).to_numpy()
        if coarse[codes[~dropped]].sum() > 0.1 * len(codes):
            findings.notes.append(
                f"{study}: {coarse[codes[~dropped]].sum()} cells train without a label, because "
                f"the map places theirs above level {settings.label_level}: "
                f"{listing(labels[coarse[:-1]])}. See --label_level and --coarse_labels."
            )
    else:
        table = pd.DataFrame({"label": [node[0] if node else UNLABELLED for node in nodes]})
    table = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
    table[MAPPED] = label_map is not None
    return table.iloc[codes].set_axis(original.index), dropped


def _known_part(node: Node) -> Node:
    return node[: next((i for i, name in enumerate(node) if not is_label(name)), None)]


def _levels(nodes: Sequence[Node], label_map: LabelMap, settings: LabelSettings) -> pd.DataFrame:
    depth = label_map.tree.depth
    level = min(settings.label_level, depth)
    names = {name for node in label_map.tree.nodes.values() for name in node}
    table = pd.DataFrame(
        [filled_forward(node, depth) for node in nodes],
        columns=[f"label_level_{n + 1}" for n in range(depth)],
    )
    for column, coarse in (
        ("benchmark_label", settings.benchmark_coarse_labels),
        ("label", settings.coarse_labels),
    ):
        branches = named(coarse, names)
        table.insert(0, column, [integration_label(node, level, branches) for node in nodes])
    return table.assign(label_depth=[len(node) for node in nodes])


def _unsettled(label_map: LabelMap, study: str, labels: list[str]) -> list[str]:
    tree = label_map.tree
    problems = [
        f"{label_map.path}: {label!r} of study {study!r} is mapped to both "
        f"{listing(node[0] for node in places)}. Keep one."
        for label in labels
        if (places := tree.places(study, label))
    ]
    if unmapped := [label for label in labels if not tree.places(study, label)]:
        owners = {owner for owner, _ in tree.terms}
        hint = " The map has no entry for a study of that name."
        problems.append(
            f"{label_map.path}: study {study!r} has {len(unmapped)} unmapped labels: "
            f"{listing(unmapped, None)}.{hint * owners.isdisjoint((text_key(study), ANY_STUDY))} "
            f"Add them, as label_map_to_fill.csv sets out; `{UNLABELLED}` means no type."
        )
    return problems
