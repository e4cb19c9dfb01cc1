"""Anatomical sites, and their place from 0 to 1 in a common coordinate framework (CCF)."""

from dataclasses import dataclass
from math import log2
from pathlib import Path

import pandas as pd

from atlasmith.errors import InputError
from atlasmith.harmonise.hierarchy import (
    ANY_STUDY,
    LEVEL_ALIASES,
    LEVELS,
    Hierarchy,
    Node,
    common_ancestor,
    read_outline,
)
from atlasmith.inputs.tables import MISSING, parse_number, read_table

LUNG_SITES = Path(__file__).parent / "data" / "lung_sites.csv"
TRACHEA = 2.5
GENERATIONS = 23

_PLACES = ("ccf", "generation", "upper_airway_step")


def airway_ccf(generation: float) -> float:
    """Airways halve at each generation, so distance grows with its logarithm."""
    return (TRACHEA + log2(generation)) / (TRACHEA + log2(GENERATIONS))


def upper_airway_ccf(step: float) -> float:
    """Each site from the nose (0) to the larynx (4) adds 0.5 to the raw score."""
    return 0.5 * step / (TRACHEA + log2(GENERATIONS))


@dataclass(frozen=True)
class Anatomy:
    tree: Hierarchy
    scores: dict[Node, float]

    def locate(self, study: str, region: str, site: str) -> Node:
        """The finer of the nodes of a coarse region and a detailed site; () if none."""
        entries = [
            (f"{study}_fine", f"{region}_{site}"),
            (f"{study}_fine", site),
            (study, site),
            (f"{study}_coarse", region),
            (study, region),
            (f"{study}_coarse", site),
        ]
        nodes = [common_ancestor(self.tree.places(*entry)) for entry in entries if entry[1]]
        return max(nodes, key=len, default=())

    def ccf(self, node: Node) -> float | None:
        """The score of the node, or of its nearest ancestor that has one."""
        ancestors = (node[:depth] for depth in range(len(node), 0, -1))
        return next((self.scores[name] for name in ancestors if name in self.scores), None)


def read_anatomy(path: str | Path | None = None) -> Anatomy:
    """A list of sites, by default the lung's, or an outline in the HLCA's layout."""
    path = path or LUNG_SITES
    table = read_table(
        path, [("site", "level_1")], (*_PLACES, "also_called", *LEVELS), LEVEL_ALIASES
    )
    if "level_1" not in table:
        tree = Hierarchy({line: (site,) for line, site in table["site"].items() if site})
    else:
        tree = read_outline(path, table)
    for line, node in tree.nodes.items():
        others = table.at[line, "also_called"].split("|") if "also_called" in table else []
        for name in filter(None, (node[-1], *others)):
            tree.add(ANY_STUDY, name, node)
    if table.columns.isin(_PLACES).any():
        return Anatomy(tree, _scores(path, table, tree))
    if "level_1" not in table:
        raise InputError(f"{path}: needs a column named 'ccf' (0 to 1) or 'generation'.")
    lung = read_anatomy()
    scores = {node: lung.ccf(lung.locate("", node[-1], "")) for node in tree.nodes.values()}
    return Anatomy(tree, {node: score for node, score in scores.items() if score is not None})


def _scores(path: str | Path, table: pd.DataFrame, tree: Hierarchy) -> dict[Node, float]:
    rules = {"ccf": float, "generation": airway_ccf, "upper_airway_step": upper_airway_ccf}
    scores: dict[Node, float] = {}
    problems = []
    for line, node in tree.nodes.items():
        for name, text in table.loc[line].filter(_PLACES).items():
            if text.casefold() in (*MISSING, "-"):
                continue
            try:
                number = parse_number(text)
                if (name == "generation" and number < 1) or not 0 <= rules[name](number) <= 1:
                    raise ValueError(f"{text} puts the site outside the range from 0 to 1")
                if scores.setdefault(node, rules[name](number)) != rules[name](number):
                    raise ValueError(f"{node[-1]!r} already has another score; keep one")
            except ValueError as error:
                problems.append(f"{path}, row {line}, {name}: {error}.")
    if problems:
        raise InputError(*problems)
    return scores
