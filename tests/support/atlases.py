"""Tiny made-up studies, which go through the whole pipeline in seconds."""

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

N_GENES = 600
TYPES = ("basal", "ciliated", "macrophage")
QUICK = {"max_epochs": 2, "n_hvgs": 200, "benchmark": "none"}
"""Parameters for a build whose quality does not matter."""


def make_study(seed, n_cells=150, types=TYPES):
    """Every study has the same cell types, under a batch effect of its own."""
    biology, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    base = biology.normal(0, 0.8, N_GENES)
    profiles = {name: base + 2 * (biology.random(N_GENES) < 0.1) for name in (*TYPES, "novel")}
    labels = np.resize(types, n_cells)
    logits = np.array([profiles[name] for name in labels]) + random.normal(0, 0.3, N_GENES)
    counts = random.poisson(np.exp(logits) * random.uniform(0.8, 2, (n_cells, 1)))
    obs = pd.DataFrame(
        {"cell_type": labels, "patient": random.choice(["p1", "p2"], n_cells)},
        index=[f"cell{number}" for number in range(n_cells)],
    )
    var = pd.DataFrame(index=[f"MADEUP{number}" for number in range(N_GENES)])
    return anndata.AnnData(sparse.csr_matrix(counts.astype(np.int32)), obs, var)


def write_studies(folder, studies=None, **columns):
    """Write {name: AnnData}, by default two studies, and return their samplesheet."""
    studies = studies or {"north": make_study(1), "south": make_study(2)}
    folder.mkdir(parents=True, exist_ok=True)
    paths = [f"counts{number}.h5ad" for number in range(len(studies))]
    for path, study in zip(paths, studies.values(), strict=True):
        study.write_h5ad(folder / path)
    sheet = {
        "study": list(studies),
        "path": paths,
        "label_key": "cell_type",
        "donor_key": "patient",
    }
    pd.DataFrame(sheet | columns).to_csv(folder / "samplesheet.csv", index=False)
    return folder / "samplesheet.csv"
