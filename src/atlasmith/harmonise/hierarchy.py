"""Tables that place each study's own terms in a tree: cell types, or anatomical sites."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import pandas as pd

from atlasmith.errors import InputError
from atlasmith.inputs.tables import MISSING, text_key

LEVELS = tuple(f"level_{n}" for n in range(1, 11))
LEVEL_ALIASES = {name.replace("_", ""): name for name in LEVELS} | {
    f"label_{name}": name for name in LEVELS
}
ANY_STUDY = ""

Node = tuple[str, ...]
"""A node's name after those of its ancestors, coarsest first."""

_EMPTY = MISSING | {"|", ">", "-"}


@dataclass
class Hierarchy:
    nodes: dict[int, Node] = field(default_factory=dict)
    """The node of each row of the table."""
    terms: dict[tuple[str, str], dict[str, list[Node]]] = field(default_factory=dict)
    """(study, term) without case or spacing, then the term as typed, gives its rows' nodes."""

    def add(self, study: str, term: str, node: Node) -> None:
        spellings = self.terms.setdefault((text_key(study), text_key(term)), {})
        spellings.setdefault(term, []).append(node)

    def places(self, study: str, term: str) -> list[Node]:
        """The term's nodes: the study's own entries first, and the exact spelling first."""
        for owner in (text_key(study), ANY_STUDY):
            if spellings := self.terms.get((owner, text_key(term))):
                return spellings.get(term) or [n for nodes in spellings.values() for n in nodes]
        return []

    @property
    def depth(self) -> int:
        return max(map(len, self.nodes.values()), default=0)


def common_ancestor(nodes: list[Node]) -> Node:
    agreed = takewhile(lambda names: len(set(names)) == 1, zip(*nodes, strict=False))
    return tuple(names[0] for names in agreed)


def read_nodes(path: str | Path, levels: pd.DataFrame, outline: bool) -> dict[int, Node]:
    """Each row's node. In an outline, a row leaves out the ancestors that stand above it."""
    nodes, problems = {}, []
    spelling: dict[str, str] = {}
    node: Node = ()
    for line, *entries in levels.itertuples():
        names = [
            "" if entry.casefold() in _EMPTY else spelling.setdefault(text_key(entry), entry)
            for entry in entries
        ]
        filled = [level for level, name in enumerate(names) if name]
        if not filled:
            continue
        node = (*(node[: filled[0]] if outline else ()), *filter(None, names))
        if len(node) <= filled[-1]:
            problems.append(
                f"{path}, row {line}: {node[-1]!r} is at level {filled[-1] + 1}, but a coarser "
                "level is empty. Fill in every level above it."
            )
        else:
            nodes[line] = node
    problems += _two_parents(path, nodes)
    if not (nodes or problems):
        problems.append(f"{path}: {' and '.join(levels.columns)} must be filled in.")
    if problems:
        raise InputError(*problems)
    return nodes


def _two_parents(path: str | Path, nodes: dict[int, Node]) -> list[str]:
    """Such a name would make two branches one label."""
    parents: dict[tuple[int, str], dict[str, int]] = defaultdict(dict)
    for line, node in nodes.items():
        for level in range(1, len(node)):
            parents[level, node[level]].setdefault(node[level - 1], line)
    return [
        f"{path}: {name!r} at level {level + 1} is under "
        + " and ".join(f"{parent!r} (row {line})" for parent, line in lines.items())
        + ". Give it one parent, or use two names."
        for (level, name), lines in parents.items()
        if len(lines) > 1
    ]


def level_columns(path: str | Path, table: pd.DataFrame) -> list[str]:
    levels = [name for name in LEVELS if name in table]
    if absent := [name for name in LEVELS[: len(levels)] if name not in levels]:
        raise InputError(f"{path}: there is a {levels[-1]} column but no {absent[0]}. Add it.")
    return levels


def read_outline(path: str | Path, table: pd.DataFrame) -> Hierarchy:
    """The HLCA's layout: the levels as an outline, then a column of terms for each study."""
    levels = level_columns(path, table)
    tree = Hierarchy(read_nodes(path, table[levels], outline=True))
    rows = table.loc[list(tree.nodes)]
    for column in table.columns.drop(levels):
        study = re.sub(r"\.\d$", "", column) if column[:-2] in table else column
        for line, term in rows[column].items():
            if term.casefold() not in _EMPTY:
                tree.add(study, term, tree.nodes[line])
    return tree
