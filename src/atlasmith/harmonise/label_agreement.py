"""Whether studies' labels can be used as they are, and the map to fill in when they cannot."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.harmonise.columns import listing
from atlasmith.harmonise.hierarchy import LEVELS
from atlasmith.harmonise.label_map import LabelMap, spreadsheet_text
from atlasmith.harmonise.labels import find_node, is_label
from atlasmith.inputs.tables import text_key
from atlasmith.vocabulary import UNLABELLED

MAX_PRIVATE_SHARE = 0.1
MIN_SIMILARITY = 0.4

_CLUSTER = re.compile(r"(c|cl|cluster|leiden|louvain)?[-#]?\d+([., ]\d+)*")


def count_labels(study: pd.Series, label: pd.Series) -> pd.DataFrame:
    """Columns study, label and cells, without the cells that have no label."""
    pairs = pd.DataFrame({"study": study.array, "label": label.array})
    counts = pairs.groupby(["study", "label"], observed=True, sort=False).size()
    return counts.reset_index(name="cells").astype({"study": "str", "label": "str"})


def usual_spellings(counts: pd.DataFrame) -> dict[str, str]:
    """For each label, the spelling that most cells have of those that differ in case or spacing."""
    cells = counts.groupby("label")["cells"].sum().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    return {label: usual.setdefault(text_key(label), label) for label in cells.index}


def disagreement(counts: pd.DataFrame) -> list[str]:
    """Why these labels, with no map, would teach a model that one cell type is several."""
    counts = counts[[is_label(label) for label in counts["label"]]] if len(counts) else counts
    if counts["study"].nunique() < 2:
        return []
    remedy = (
        "Fill in label_map_to_fill.csv and give it as --label_map, or say --labels_harmonised if "
        "they already mean the same in every study."
    )
    numbered = [study for study, own in counts.groupby("study") if _are_numbers(own["label"])]
    if numbered:
        return [f"The labels of {listing(numbered)} are cluster numbers, not cell types. {remedy}"]
    private = counts[_n_studies(counts) == 1].sort_values("cells", ascending=False)
    share = private["cells"].sum() / counts["cells"].sum()
    if share <= MAX_PRIVATE_SHARE:
        return []
    return [
        f"The studies' labels do not agree: {share:.0%} of labelled cells have a label that only "
        f"one study uses ({listing(private['label'], 6)}). {remedy}"
    ]


def map_to_fill(counts: pd.DataFrame, label_map: LabelMap | None) -> pd.DataFrame:
    """Every study's labels, filled in where a map or the studies' agreement settles them."""
    counts = counts.sort_values(["study", "cells"], ascending=[True, False], ignore_index=True)
    pairs = list(zip(counts["study"], counts["label"], strict=True))
    if label_map:
        nodes = [find_node(label_map, study, label) for study, label in pairs]
    else:
        usual, shared = usual_spellings(counts), _n_studies(counts) > 1
        alone = counts["study"].nunique() == 1
        nodes = [
            () if not is_label(x) else (usual[x],) if alone or (agreed and _is_name(x)) else None
            for x, agreed in zip(counts["label"], shared, strict=True)
        ]
    columns = LEVELS[: label_map.tree.depth] if label_map and not label_map.flat else ("label",)
    table = counts.rename(columns={"label": "original_label"})
    names = [
        [*((UNLABELLED,) if node == () else node or ()), *[""] * len(columns)] for node in nodes
    ]
    table[list(columns)] = [row[: len(columns)] for row in names]
    targets = {n for node in label_map.tree.nodes.values() for n in node} if label_map else set()
    table["suggestion"] = _closest(pairs, [*pairs, *(("", name) for name in sorted(targets))])
    table.loc[[node is not None for node in nodes], "suggestion"] = ""
    text = table.columns.drop("cells")
    table[text] = table[text].map(spreadsheet_text)
    return table


def _is_name(label: str) -> bool:
    return not _CLUSTER.fullmatch(text_key(label))


def _are_numbers(labels: pd.Series) -> bool:
    return sum(map(_is_name, labels)) < len(labels) / 2


def _n_studies(counts: pd.DataFrame) -> pd.Series:
    return counts.groupby(counts["label"].map(text_key))["study"].transform("nunique")


def _closest(wanted: list[tuple[str, str]], offered: list[tuple[str, str]]) -> list[str]:
    """For each (study, label), the most similar label of another study, by letter triples."""
    triples: dict[str, int] = {}
    entries = []
    for row, (_, label) in enumerate(offered):
        words = re.findall(r"[^\W_]+[+]?", label.casefold()) if _is_name(label) else []
        text = " ".join(
            ["", *(w.removesuffix("s") for w in words if w not in ("cell", "cells")), ""]
        )
        counted = Counter(text[i : i + 3] for i in range(len(text) - 2))
        length = np.linalg.norm(list(counted.values()))
        entries += [
            (n / length, row, triples.setdefault(t, len(triples))) for t, n in counted.items()
        ]
    if not entries:
        return [""] * len(wanted)
    weights, rows, columns = zip(*entries, strict=True)
    vectors = sparse.csr_matrix((weights, (rows, columns)), (len(offered), len(triples)))
    owners = np.array([study for study, _ in offered])
    closest = []
    for row, (study, _) in enumerate(wanted):
        similarity = vectors @ vectors[row].toarray()[0] * (owners != study)
        closest.append(offered[similarity.argmax()][1] if similarity.max() > MIN_SIMILARITY else "")
    return closest
