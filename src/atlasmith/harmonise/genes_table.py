"""The bundled table of human ids, symbols and former symbols (scripts/derive_gene_table.py)."""

import gzip
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np


def fold(name: str) -> str:
    """Without case, nor the punctuation that R rewrites: HLA.A and hla-a give HLA-A."""
    return name.upper().replace(".", "-").replace("_", "-")


@dataclass(frozen=True)
class GeneTable:
    version: str
    main_id: dict[str, str]
    """For every current symbol; "" if it has no id or several of equal standing."""
    symbol_of_id: dict[str, str]
    aliases: dict[str, list[str]]
    """The current symbols that a former symbol or other alias may mean."""

    @cached_property
    def folded(self) -> dict[str, list[str]]:
        meanings: dict[str, list[str]] = {}
        for alias, symbols in self.aliases.items():
            meanings[fold(alias)] = meanings.get(fold(alias), []) + symbols
        return meanings | {fold(symbol): [symbol] for symbol in self.main_id}

    def meanings(self, name: str) -> set[str]:
        """The current symbols that a name may stand for."""
        if name in self.main_id:
            return {name}
        return set(self.aliases.get(name) or self.folded.get(fold(name), []))


@cache
def human_genes() -> GeneTable:
    packed = files("atlasmith.harmonise").joinpath("data/human_genes.tsv.gz").read_bytes()
    version, _, *lines = gzip.decompress(packed).decode().splitlines()
    table = GeneTable(version.removeprefix("# "), {}, {}, {})
    for line in lines:
        symbol, main_id, other_ids, aliases = line.split("\t")
        table.main_id[symbol] = main_id
        for gene_id in filter(None, [main_id, *other_ids.split(",")]):
            table.symbol_of_id[gene_id] = symbol
        for alias in filter(None, aliases.split(",")):
            table.aliases.setdefault(alias, []).append(symbol)
    return table


def symbols_for(ids: Iterable[str]) -> np.ndarray:
    """The current symbol of each human Ensembl id, with or without version; "" if unknown."""
    known = human_genes().symbol_of_id
    return np.array([known.get(str(gene_id).partition(".")[0], "") for gene_id in ids], object)


def species(ids: Iterable[str], symbols: Iterable[str]) -> str:
    """`human`, `mouse` or `another species`, by ids or the case of symbols; "" if unclear."""
    prefixes = Counter(gene_id[:-11] for gene_id in ids if gene_id)
    if prefixes:
        return {"ENSG": "human", "ENSMUSG": "mouse"}.get(
            prefixes.most_common(1)[0][0], "another species"
        )
    names = list(symbols)
    if sum(bool(re.fullmatch(r"(?i)\w\d{6}\w\d\dRik", name)) for name in names) > 0.01 * len(names):
        return "mouse"  # RIKEN clones, which give away even upper-cased mouse symbols
    current = human_genes().main_id
    cases = Counter(
        "human" if name.isupper() else "another species" if name.islower() else "mouse"
        for name in names
        if name.upper() in current
    )
    return cases.most_common(1)[0][0] if cases.total() > 0.1 * len(names) else ""
