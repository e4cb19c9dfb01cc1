"""A small made-up atlas, laid out as the steps before `annotate` leave it."""

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.parameters.annotation import AnnotationSettings
from atlasmith.steps.annotate import annotate
from atlasmith.store import load, save

TYPES = ["alpha", "beta", "gamma"]


def made_up(n=900, seed=0):
    """Cells, counts and an embedding. Gene G0 marks alpha, G1 beta and G2 gamma."""
    random = np.random.default_rng(seed)
    types, donors = np.arange(n) % 3, random.integers(6, size=n)
    rates = np.tile(np.r_[np.zeros(3), np.ones(37)], (n, 1))
    rates[np.arange(n), types] = 8
    obs = pd.DataFrame(
        {
            "study": np.where(donors < 3, "one", "two"),
            "dataset": np.where(donors < 3, "one", "two"),
            "donor": [f"00{donor}" for donor in donors],
            "sample": [f"s{donor}" for donor in donors],
            "original_label": np.array(TYPES)[types],
            "label": np.array(TYPES)[types],
            "age": 20 + 10 * donors,
            "sex": np.where(donors % 3 == 1, "female", "male"),
        },
        index=[f"cell{cell}" for cell in range(n)],
    )
    embedding = random.normal(size=(n, 8)) + 15 * np.eye(8)[types]
    embedding[:, 7] += 0.5 * donors * (types == 0)
    return obs, sparse.csr_matrix(random.poisson(rates), dtype=np.int32), embedding


def run_annotate(folder, obs, counts, embedding, *, predicted=None, unmeasured=(), learned=None):
    """Returns the added columns, and a function that reads a table by its short name."""
    var = pd.DataFrame(index=[f"G{gene}" for gene in range(counts.shape[1])])
    measured = pd.DataFrame(True, index=var.index, columns=list(obs["study"].unique()))
    for gene, study in unmeasured:
        measured.loc[gene, study] = False
    save(
        folder / "counts.h5ad",
        X=counts,
        obs=obs,
        var=var,
        varm={"measured": measured},
        uns={"sample_columns": ["age", "sex"]},
    )
    n = len(obs)
    save(
        folder / "factors.h5",
        rows=np.arange(n),
        size_factor=np.ones(n),
        repaired=np.zeros(n, bool),
    )
    save(
        folder / "embedding.h5",
        embedding=embedding if learned is None else learned,
        unsupervised=embedding,
        obs=obs[[]].assign(predicted_label=obs["label"] if predicted is None else predicted),
    )
    out = folder / "annotated"
    out.mkdir()
    annotate(AnnotationSettings(), folder, folder, folder, out)

    def table(name):
        return pd.read_csv(out / "tables" / "annotation" / f"{name}.csv", dtype={"cluster": str})

    return load(out / "cells.h5", "obs"), table
