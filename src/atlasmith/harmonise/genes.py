"""Decides which features of different files are the same gene.

A feature with an Ensembl id is that id. One with only a name is matched to a current symbol, then
to the id that another file gives the same name, then to a former symbol that has one meaning.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from atlasmith.harmonise.genes_table import human_genes, species
from atlasmith.inputs.features import describe_features

_WHOLE_TRANSCRIPTOME = 10_000

Pairs = list[tuple[str, str]]
"""The (id, symbol) that a file gives each feature. Either may be empty."""


def resolve_genes(files: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """For the features of each file (`own_id`, `own_symbol`), the genes that they are.

    `symbol` is the same for the same gene in every file, and differs between genes. `gene_id` is ""
    if unknown. `matched_by` is `id`, `symbol`, `another file`, `former symbol`, `ambiguous` or
    `unknown`; the last two keep their names, and so still meet their namesakes.
    """
    # The files of a study mostly share one list of genes, which is then resolved once.
    lists: dict[tuple[tuple[str, str], ...], int] = {}
    numbers = [
        lists.setdefault(
            tuple(zip(f["own_id"].tolist(), f["own_symbol"].tolist(), strict=True)), len(lists)
        )
        for f in files
    ]
    genes = _Genes([list(pairs) for pairs in lists])
    resolved = [genes.resolve(list(pairs)) for pairs in lists]
    return [resolved[n].set_axis(file.index) for n, file in zip(numbers, files, strict=True)]


def match_genes(query_var: pd.DataFrame, reference_var: pd.DataFrame) -> np.ndarray:
    """For each query gene, its position among the reference's genes, or -1.

    Either table may be a file's own or one that atlasmith wrote. `regroup` applies the result.
    """
    features = [describe_features(var) for var in (reference_var, query_var)]
    reference, query = (genes["symbol"].tolist() for genes in resolve_genes(features))
    place = {symbol: position for position, symbol in reversed(list(enumerate(reference)))}
    return np.array([place.get(symbol, -1) for symbol in query], np.int64)


class _Genes:
    """The genes that the files identify by id, and the names under which they can be found."""

    def __init__(self, files: list[Pairs]) -> None:
        self.table = human_genes()
        own_symbol: dict[str, str] = {}
        self.ids_of_name: dict[str, set[str]] = defaultdict(set)
        listed_by: dict[str, set[int]] = defaultdict(set)
        for number, pairs in enumerate(files):
            for gene_id, name in pairs:
                if gene_id:
                    listed_by[gene_id].add(number)
                    own_symbol[gene_id] = own_symbol.get(gene_id) or name
                    self.ids_of_name[name].add(gene_id)
        self.ids_of_symbol: dict[str, list[str]] = defaultdict(list)
        for gene_id, name in sorted(own_symbol.items()):
            current = self.table.symbol_of_id.get(gene_id, "")
            is_placeholder = not current or re.fullmatch(r"LOC\d+", current)
            symbol = (name or current or gene_id) if is_placeholder else current
            self.ids_of_symbol[symbol].append(gene_id)
        self.gene_of_id: dict[str, tuple[str, str]] = {}
        self.id_of_symbol: dict[str, str] = {}
        for symbol, ids in self.ids_of_symbol.items():
            self._name(symbol, ids, [listed_by[gene_id] for gene_id in ids])
        # An annotation lists a gene once, so QARS cannot mean EPRS1 in a file that has EPRS.
        self.ruled_out: dict[str, set[str]] = defaultdict(set)
        for pairs in files:
            if len(pairs) >= _WHOLE_TRANSCRIPTOME:
                meanings = self._meanings(pairs)
                taken = set().union(*(found for found in meanings.values() if len(found) == 1))
                for name, found in meanings.items():
                    if len(found) > 1:
                        self.ruled_out[name] |= found & taken

    def _name(self, symbol: str, ids: list[str], listed_by: list[set[int]]) -> None:
        """Ids that share a symbol stay apart, as in the paper. The main one takes the symbol."""
        known = [gene_id for gene_id in ids if gene_id in self.table.symbol_of_id]
        main = self.table.main_id.get(symbol, "")
        if main not in ids:
            main = ids[0] if len(ids) == 1 else known[0] if len(known) == 1 else ""
        # Ensembl retires ids: SOD2 has had two. No file lists both, and the table knows one.
        is_renumbered = known == [main] and sum(map(len, listed_by)) == len(set().union(*listed_by))
        self.id_of_symbol[symbol] = main
        for gene_id in ids:
            is_main = gene_id == main or is_renumbered
            self.gene_of_id[gene_id] = (
                (symbol, main) if is_main else (f"{symbol}_{gene_id}", gene_id)
            )

    def _meanings(self, pairs: Pairs) -> dict[str, set[str]]:
        """The current human symbols that each feature without an id may be."""
        names = {name for gene_id, name in pairs if not gene_id}
        is_human = bool(names) and species(*zip(*pairs, strict=True)) in ("human", "")
        return {name: self.table.meanings(name) if is_human else set() for name in names}

    def resolve(self, pairs: Pairs) -> pd.DataFrame:
        meanings = {
            name: found.difference(self.ruled_out.get(name, ())) or found
            for name, found in self._meanings(pairs).items()
        }
        rows = [
            (*self.gene_of_id[gene_id], "id") if gene_id else self._by_name(name, meanings[name])
            for gene_id, name in pairs
        ]
        return pd.DataFrame(rows, columns=["symbol", "gene_id", "matched_by"], dtype=str)

    def _by_name(self, name: str, meanings: set[str]) -> tuple[str, str, str]:
        is_current = meanings == {name}
        if not (is_current and name in self.id_of_symbol):
            elsewhere = {self.gene_of_id[gene_id] for gene_id in self.ids_of_name.get(name, ())}
            if len(elsewhere) == 1:
                return (*elsewhere.pop(), "another file")
        if len(meanings) != 1:
            is_ambiguous = meanings or name in self.ids_of_name
            return name, self.id_of_symbol.get(name, ""), "ambiguous" if is_ambiguous else "unknown"
        (symbol,) = meanings
        how = "symbol" if is_current else "former symbol"
        main = self.table.main_id[symbol]
        if symbol not in self.id_of_symbol and main in self.gene_of_id:
            return (*self.gene_of_id[main], how)  # a LOC number that a file has a name for
        return symbol, self.id_of_symbol.get(symbol, main), how
