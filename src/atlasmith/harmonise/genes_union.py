"""The genes of all files as one list, and the account of what became of each study's genes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from atlasmith.errors import InputError
from atlasmith.harmonise.genes_check import gene_lists, overlap_problems
from atlasmith.parameters.genes import GeneSettings

_LOSSES = ("not_gene_expression", "recipe", "not_in_universe", "min_cells")
_FEATURE = ["key", "copy"]  # what several files of a study list is counted once


class GeneUnion:
    """`var` lists every gene by symbol, and `positions[i]` places the columns of part i in it.

    Each part is the `uns` that `read` wrote. `dropped[i]` marks the columns that a recipe drops;
    their position is -1, as is that of genes outside the universe.
    """

    def __init__(
        self,
        parts: Sequence[Mapping[str, Any]],
        dropped: Sequence[np.ndarray],
        settings: GeneSettings,
    ) -> None:
        tables = [_as_text(part["features"]) for part in parts]
        files = [table[table["is_gene"]] for table in tables]
        lists, universe = gene_lists([part["title"] for part in parts], files, settings.genes)
        if problems := overlap_problems(lists, universe, settings.min_shared_genes):
            raise InputError(*problems)
        genes = pd.concat([listed.genes[["symbol", "gene_id"]] for listed in lists])
        var = genes.drop_duplicates("symbol").set_index("symbol").rename_axis(None).sort_index()
        if universe is not None:
            var = var[var.index.isin(universe.symbols)]

        self.positions: list[np.ndarray] = []
        by_study: dict[str, list[pd.DataFrame]] = {}
        for part, table, listed, is_dropped in zip(parts, tables, lists, dropped, strict=True):
            table = table.join(listed.genes[["symbol", "gene_id", "matched_by"]])
            column, is_gene = table["column"].to_numpy(), table["is_gene"].to_numpy()
            place = var.index.get_indexer(table["symbol"])
            lost = np.select([~is_gene, is_dropped[column], place < 0], _LOSSES[:3], "")
            table = table.assign(lost=lost, position=np.where(lost == "", place, -1))
            self.positions.append(np.full(len(is_dropped), -1))
            self.positions[-1][column[is_gene]] = table["position"][is_gene]
            table["collided"] = is_gene & table["symbol"].duplicated(keep=False)
            table["key"] = table["symbol"].fillna(table["source_name"])
            table["copy"] = table.groupby("key").cumcount()
            by_study.setdefault(part["study"], []).append(table)
        self._features = {
            study: pd.concat(own).drop_duplicates(["source_name", *_FEATURE])
            for study, own in by_study.items()
        }
        self.var = var if universe is None else _with_names(var, universe.genes)

    def removals(self, study: str, is_kept: np.ndarray) -> tuple[int, dict[str, int]]:
        """How many features the study's files list, and how many each rule removes."""
        features = self._fates(study, is_kept).drop_duplicates(_FEATURE)
        genes = features[features["is_gene"]].sort_values("lost").drop_duplicates("symbol")
        lost = genes["lost"].value_counts()
        return len(features), {
            _LOSSES[0]: int((~features["is_gene"]).sum()),
            "duplicates_summed": int(features["is_gene"].sum()) - len(genes),
            **{rule: int(lost[rule]) for rule in _LOSSES[1:3] if rule in lost},
            _LOSSES[3]: int(lost.get(_LOSSES[3], 0)),
        }

    def summary(self, is_kept: np.ndarray) -> pd.DataFrame:
        """One row a study. `matched` and `unmatched` split its genes by whether they are known."""
        rows = []
        for study in self._features:
            features = self._fates(study, is_kept).drop_duplicates(_FEATURE)
            how = features["matched_by"].value_counts()
            unmatched = how.get("unknown", 0) + how.get("ambiguous", 0)
            in_atlas = features["position"][features["lost"] == ""].nunique()
            lost = features["lost"].ne("").sum()
            rows.append(
                {
                    "study": study,
                    "listed": len(features),
                    "matched": how.sum() - unmatched,
                    "unmatched": unmatched,
                    "ambiguous": how.get("ambiguous", 0),
                    "renamed": features["renamed"].sum(),
                    "collided": len(features) - lost - in_atlas,
                    "lost": lost,
                    "in_atlas": in_atlas,
                }
            )
        return pd.DataFrame(rows)

    def changes(self, is_kept: np.ndarray) -> pd.DataFrame:
        """Features that were renamed, summed, left ambiguous or lost, but for being rare."""
        tables = []
        for study in self._features:
            features = self._fates(study, is_kept)
            kinds = {rule: features["lost"] == rule for rule in _LOSSES[:3]} | {
                "collided": features["collided"],
                "ambiguous": features["matched_by"] == "ambiguous",
                "renamed": features["renamed"],
            }
            change = np.select(list(kinds.values()), list(kinds), "")
            table = features.assign(study=study, change=change, in_atlas=features["lost"] == "")
            tables.append(table[change != ""])
        columns = ["study", "source_name", "symbol", "gene_id", "matched_by", "change", "in_atlas"]
        return pd.concat(tables)[columns]

    def _fates(self, study: str, is_kept: np.ndarray) -> pd.DataFrame:
        features = self._features[study].reset_index(drop=True)
        position = features["position"].to_numpy()
        symbol = features["symbol"].mask(position >= 0, self.var.index.to_numpy()[position])
        return features.assign(
            symbol=symbol,
            lost=features["lost"].mask((position >= 0) & ~is_kept[position], _LOSSES[3]),
            renamed=features["is_gene"]
            & features["own_symbol"].ne("")
            & features["own_symbol"].ne(symbol),
        )


def _as_text(features: pd.DataFrame) -> pd.DataFrame:
    return features.astype(dict.fromkeys(features.select_dtypes("category"), "str"))


def _with_names(var: pd.DataFrame, universe: pd.DataFrame) -> pd.DataFrame:
    """A universe's own symbols are the atlas's, wherever that keeps names unique."""
    given = universe[universe["own_symbol"] != ""].drop_duplicates("symbol")
    current = var.index.to_series()
    names = current.map(given.set_index("symbol")["own_symbol"]).fillna(current)
    while (clash := names.duplicated(keep=False)).any():
        names = names.mask(clash, current)
    return var.set_axis(pd.Index(names.to_numpy(), dtype=str))
