"""Reads `--genes`: the genes that an atlas may hold."""

import gzip
import re
from pathlib import Path

import pandas as pd

from atlasmith.errors import InputError
from atlasmith.harmonise.genes_table import human_genes
from atlasmith.inputs.features import ENSEMBL_ID, describe_features, is_expression
from atlasmith.inputs.tables import read_table

# Cell Ranger's types for Ensembl 84, which the paper used. Later releases say lncRNA for both
# lincRNA and antisense.
_GENE_TYPES = re.compile(r"protein_coding|lincRNA|antisense(_RNA)?|lncRNA|(IG|TR)_\w*gene")
_HEADING = re.compile(
    r"(?i)x|(.*[ _.])?(gene|feature|ensembl)?(gene|feature|ensembl|symbol|id|name)s?"
)


def read_universe(path: str | Path) -> pd.DataFrame:
    """The listed genes, as `describe_features` gives a file's."""
    path = Path(path)
    is_gtf = path.name.lower().removesuffix(".gz").endswith(".gtf")
    genes = _from_gtf(path) if is_gtf else _from_table(path)
    features = describe_features(genes, is_expression(genes))
    if not features["is_gene"].any():
        raise InputError(f"{path}: lists no genes. --genes takes ids, symbols, both, or a GTF.")
    return features[features["is_gene"]].reset_index(drop=True)


def _from_gtf(path: Path) -> pd.DataFrame:
    attribute = re.compile(r'\b(gene_id|gene_name|gene_(?:bio)?type) "([^"]*)"')
    names: dict[str, str] = {}
    previous = "\0"
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            for line in file:
                if previous in line or line.startswith("#"):  # a gene's lines follow one another
                    continue
                fields = dict(attribute.findall(line))
                if gene_id := fields.get("gene_id"):
                    previous = f'gene_id "{gene_id}"'
                    kind = fields.get("gene_biotype") or fields.get("gene_type")
                    if kind is None or _GENE_TYPES.fullmatch(kind):
                        names[gene_id] = fields.get("gene_name", gene_id)
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Check --genes.") from error
    return pd.DataFrame({"gene_id": list(names)}, index=list(names.values()), dtype=str)


def _from_table(path: Path) -> pd.DataFrame:
    """Columns are told by their values, because many such files have no header."""
    table = read_table(path)
    first = pd.Series([re.sub(r"^column_\d+$", "", name) for name in table.columns], table.columns)
    has_header = first.str.fullmatch(_HEADING).any() and not first.str.contains(ENSEMBL_ID).any()
    if not has_header:
        # `read_table` numbers a heading that repeats, as when a gene's symbol is its id.
        first = first.mask(first == f"{first.iloc[0]}.2", first.iloc[0])
        table = pd.concat([first.to_frame().T, table], ignore_index=True).astype(str)
    has_ids = {name: table[name].str.contains(ENSEMBL_ID).mean() > 0.5 for name in table}
    ids = [name for name in table if has_ids[name]]
    current = human_genes().main_id

    def likeness(name: str) -> tuple[int, int]:
        values = set(table[name].str.upper()) - {""}
        words = [value for value in values if " " not in value and not value.isdigit()]
        return sum(value in current for value in words), len(words)

    kinds = [name for name in table if table[name].eq("Gene Expression").any()]
    symbols = max((n for n in table if n not in ids + kinds), key=likeness, default=None)
    if ids and symbols is not None and likeness(symbols)[1] <= table[symbols].ne("").sum() / 2:
        symbols = None  # a column of types or chromosomes
    columns = {"gene_id": ids, "feature_types": kinds}
    return pd.DataFrame(
        {name: table[found[0]].to_numpy() for name, found in columns.items() if found},
        index=table[symbols or (ids or kinds)[0]].to_numpy(),
    )
