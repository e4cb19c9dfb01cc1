"""How mixed each cluster is in labels, donors and datasets."""

import pandas as pd
from scipy.special import entr

from atlasmith.vocabulary import UNLABELLED

MIN_LABELLED = 0.2
LABEL_ENTROPY_LIMIT = 0.56
"""That of a 75:25 mix of two labels."""


def donor_entropy_limit(n_donors: int) -> float:
    """The entropy with 95% of cells from one donor and the rest from all others evenly.

    For the HLCA's 107 donors this is the paper's 0.43. No cluster is under it with one donor.
    """
    if n_donors < 2:
        return 0.0
    return float(entr(0.95) + (n_donors - 1) * entr(0.05 / (n_donors - 1)))


def composition(clusters: pd.Series, values: pd.Series) -> pd.DataFrame:
    """Per cluster, the Shannon entropy of the values, the commonest one, and its share.

    Missing values are ignored; a cluster with too few others has no row.
    """
    counts = values.groupby([clusters, values], observed=True).size()
    known = counts.groupby(level=0, observed=True).transform("sum")
    shares = (counts / known).sort_values(ascending=False, kind="stable")
    by_cluster = shares.groupby(level=0, observed=True)
    top = by_cluster.head(1)
    table = pd.DataFrame(
        {"top": top.index.get_level_values(1).astype(str), "share": top.to_numpy()},
        index=top.index.get_level_values(0),
    )
    table["entropy"] = entr(shares).groupby(level=0, observed=True).sum().abs()
    enough = values.notna().groupby(clusters, observed=True).mean() >= MIN_LABELLED
    return table[enough.reindex(table.index).to_numpy()]


def describe_clusters(clusters: pd.Series, obs: pd.DataFrame) -> pd.DataFrame:
    """One row a cluster: its size, entropies and flags."""
    table = clusters.value_counts(sort=False).to_frame("cells")
    table.index.name = "cluster"
    named = {
        "label": obs["label"].where(obs["label"] != UNLABELLED),
        "donor": obs["donor"],
        "dataset": obs["dataset"],
    }
    for name, values in named.items():
        mix = composition(clusters, values)
        table[f"top_{name}"] = mix["top"]
        table[f"top_{name}_share"] = mix["share"]
        table[f"{name}_entropy"] = mix["entropy"]
    for level in (1, 2, 3):
        if (name := f"label_level_{level}") in obs:
            # A name that was only filled forward says nothing at this level.
            clean = obs[name].where(obs["label_depth"] >= level)
            table[f"{name}_entropy"] = composition(clusters, clean)["entropy"]
    table["labels_disagree"] = table["label_entropy"] > LABEL_ENTROPY_LIMIT
    table["one_donor"] = table["donor_entropy"] < donor_entropy_limit(obs["donor"].nunique())
    return table.reset_index()
