"""Finds ids, symbols and kinds of feature in a file's gene table, under any column names."""

import re

import numpy as np
import pandas as pd

ENSEMBL_ID = r"ENS[A-Z]{0,4}G\d{11}"

_GENOME_PREFIX = r"^(HUMAN|MOUSE|hg19|hg38|GRCh3[78]|mm10|mm39|GRCm3[89])(?:_+|-+)"
_DECORATED_ID = rf"[_|:; ]*\(?{ENSEMBL_ID}(?:\.\d+)?(?:_\d+)?(?:_PAR_Y)?\)?[_|:; ]*"
_SYMBOL_COLUMNS = (
    *("featurename", "genesymbol", "genesymbols", "symbol", "symbols", "hgncsymbol", "mgisymbol"),
    *("genename", "genenames", "externalgenename", "geneshortname", "gene", "features", "name"),
)
_OTHER_FEATURES = r"(?i).*capture|peaks|custom|adt|hto|atac|protein expression"
_NOT_GENES = (
    r"(?i)ERCC[-_.]\d{5}.*|SIRV\d+|N_(?:unmapped|multimapping|noFeature|ambiguous)"
    r"|_*(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)


def is_expression(genes: pd.DataFrame) -> np.ndarray:
    """False for antibodies, guides and peaks. CELLxGENE keeps biotypes in the same column."""
    is_gene = np.ones(len(genes), bool)
    for name in genes.columns:
        if re.fullmatch(r"feature_?types?|type", str(name), re.I):
            kinds = _text(genes[name])
            is_named = kinds.str.fullmatch("(?i)gene.expression|gex").to_numpy()
            is_other = kinds.str.fullmatch(_OTHER_FEATURES).to_numpy()
            is_gene &= (is_named | (kinds == "").to_numpy()) if is_named.any() else ~is_other
    return is_gene


def genomes(genes: pd.DataFrame) -> pd.Series:
    """Each gene's genome, from Cell Ranger's column or its prefix to names; "" if not stated."""
    if "genome" in genes:
        return _text(genes["genome"])
    return _text(genes.index).str.extract(_GENOME_PREFIX, expand=False).fillna("")


def describe_features(genes: pd.DataFrame, is_kept: np.ndarray | None = None) -> pd.DataFrame:
    """One row a feature, with "" for whatever the file does not say.

    `source_name` is its name in the file, `own_id` its Ensembl id without the `version`,
    `own_symbol` its symbol, and `is_gene` false for spike-ins, counters and what is not kept.
    """
    names = _text(genes.index)
    columns = {str(name): _text(genes[name]) for name in genes if genes[name].dtype.kind in "OT"}
    options = [names, *(values for name, values in columns.items() if _may_hold_ids(name))]
    found = [values.str.extract(rf"({ENSEMBL_ID})(\.\d+)?").fillna("") for values in options]
    ids = max(found, key=lambda table: table[0][table[0] != ""].nunique())
    ids = ids.mask(ids[0] == "", found[0], axis=0)
    symbols = _symbols(names)
    is_unnamed = (symbols == "") | symbols.str.fullmatch(r"\d+")
    spelling = {re.sub("[^a-z]", "", name.lower()): name for name in columns}
    if column := next((spelling[name] for name in _SYMBOL_COLUMNS if name in spelling), None):
        listed = _symbols(columns[column])
        # Names that repeat were made unique with a suffix, which the column is spared.
        is_suffixed = symbols.str.replace(r"[-.]\d+$", "", regex=True) == listed
        symbols = symbols.mask((is_unnamed | (is_suffixed & ids[0].ne(""))) & listed.ne(""), listed)
    is_gene = ~(names.str.fullmatch(_NOT_GENES) | symbols.str.fullmatch(_NOT_GENES))
    return pd.DataFrame(
        {
            "source_name": names,
            "own_id": ids[0],
            "version": ids[1],
            "own_symbol": symbols,
            "genome": genomes(genes),
            "is_gene": is_gene
            & (symbols.ne("") | ids[0].ne(""))
            & (True if is_kept is None else is_kept),
        }
    )


def _text(values: pd.Series | pd.Index) -> pd.Series:
    return pd.Series(values.to_numpy(object)).astype("str").fillna("").str.strip()


def _may_hold_ids(column: str) -> bool:
    return not re.search("ortholog|homolog", column, re.I)


def _symbols(names: pd.Series) -> pd.Series:
    """`GRCh38_TP53` and `TP53_ENSG00000141510` give TP53; a bare id gives ""."""
    names = names.str.replace(_GENOME_PREFIX, "", regex=True)
    return names.str.replace(_DECORATED_ID, "", regex=True).replace({"NA": "", "None": ""})
