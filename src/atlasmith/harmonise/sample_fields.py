"""The harmonised columns that describe a sample, from whichever columns a study has."""

import pandas as pd

from atlasmith.harmonise.anatomy import Anatomy, airway_ccf
from atlasmith.harmonise.columns import combinations, listing
from atlasmith.harmonise.covariates import HARMONISERS, is_stated, reported
from atlasmith.harmonise.dissociation import Protocols, find_group
from atlasmith.harmonise.findings import Findings
from atlasmith.harmonise.references import References


def harmonised_fields(
    study: str, cells: pd.DataFrame, references: References, findings: Findings
) -> pd.DataFrame:
    """One row a cell. A field that the study says nothing of has no column."""
    fields = (*HARMONISERS, "region", "site", "protocol")
    # Work on the few distinct descriptions, not on every cell.
    texts, codes = combinations(pd.DataFrame({name: reported(cells, name) for name in fields}))
    stated = texts.astype("str").fillna("").map(lambda text: text if is_stated(text) else "")
    columns: dict[str, pd.Series] = {}
    for name, harmonise in HARMONISERS.items():
        values = pd.Series([harmonise(text) if text else None for text in stated[name]])
        if values.notna().any():
            columns |= {name: values, f"{name}_reported": texts[name]}
            if len(unread := stated[name][values.isna() & stated[name].ne("")]):
                findings.notes.append(
                    f"{study}: could not read {listing(unread)} as {name}, so it is missing there. "
                    f"The text is kept in {name}_reported."
                )
    if references.protocols is not None:
        columns |= _dissociation(study, stated["protocol"], references.protocols, findings)
    if references.anatomy and stated[["region", "site"]].ne("").any(axis=None):
        columns |= _anatomy(study, stated["region"], stated["site"], references.anatomy, findings)
    table = pd.DataFrame(columns, texts.index).dropna(axis=1, how="all")
    text = [name for name in table if table[name].dtype in ("str", object)]
    return table.astype(dict.fromkeys(text, "category")).iloc[codes].set_axis(cells.index)


def _dissociation(
    study: str, protocol: pd.Series, protocols: Protocols, findings: Findings
) -> dict[str, pd.Series]:
    groups = pd.Series([find_group(protocols, study, text) for text in protocol], dtype="str")
    if len(unknown := protocol[groups.isna() & protocol.ne("")]):
        findings.notes.append(
            f"{study}: --dissociation_map lacks {listing(unknown)}, so dissociation is missing "
            "for those samples."
        )
    return {"dissociation": groups}


def _anatomy(
    study: str, region: pd.Series, site: pd.Series, anatomy: Anatomy, findings: Findings
) -> dict[str, pd.Series]:
    nodes = [anatomy.locate(study, *names) for names in zip(region, site, strict=True)]
    ccf = pd.Series([anatomy.ccf(node) for node in nodes], dtype=float)
    described = (region + " / " + site).str.strip(" /")
    if len(unknown := described[ccf.isna() & described.ne("")]):
        findings.notes.append(
            f"{study}: no CCF score for the sites {listing(unknown)}. Name a site of the "
            "anatomy table, or give a table of your own as --anatomy_map."
        )
    columns = {"anatomy": pd.Series([n[-1] if n else None for n in nodes], dtype="str"), "ccf": ccf}
    for level in range(anatomy.tree.depth if anatomy.tree.depth > 1 else 0):
        names = [node[level] if level < len(node) else None for node in nodes]
        columns[f"anatomy_level_{level + 1}"] = pd.Series(names, dtype="str")
    if anatomy.ccf(anatomy.locate("", "nose", "")) == 0:
        # The nose is a tissue apart, not the near end of a gradient, so regressions take it alone.
        columns["nose"] = ccf.eq(0).astype("boolean").mask(ccf.isna())
        columns["airway_ccf"] = ccf.mask(ccf.eq(0), airway_ccf(1))
    return columns
