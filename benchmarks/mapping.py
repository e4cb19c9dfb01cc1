"""Map a study onto an atlas with atlasmith and with plain scvi-tools, and compare the labels.

    .venv/bin/python benchmarks/mapping.py RESULTS QUERY_SAMPLESHEET [--label_map MAP]

The query's own labels are the truth; neither side sees them. The peer is scvi-tools' query loading
and trainer with the paper's settings, then the paper's transfer rule on scikit-learn's neighbours.
"""

import argparse
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scvi
from harness import timed
from sklearn.neighbors import NearestNeighbors

import atlasmith


def plain_scvi_tools(results: Path, query: anndata.AnnData) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's heaviest label, and its uncertainty."""
    scvi.settings.seed = 0
    query = query[:, query.var["highly_variable"]].copy()
    query.obs["label"] = "unlabeled"
    model = scvi.model.SCANVI.load_query_data(query, str(results / "model"), freeze_dropout=True)
    plateau = {"reduce_lr_on_plateau": True, "lr_patience": 8, "lr_factor": 0.1}
    model.train(
        500,
        # The trainer stops early only if it holds some cells out, whatever it watches.
        early_stopping=True,
        early_stopping_monitor="elbo_train",
        early_stopping_patience=10,
        early_stopping_min_delta=0.001,
        plan_kwargs={"weight_decay": 0.0, "lr_scheduler_metric": "elbo_train", **plateau},
        enable_progress_bar=False,
    )
    reference = anndata.read_h5ad(results / "cells.h5ad")
    search = NearestNeighbors(n_neighbors=50).fit(reference.obsm["X_integrated"])
    distances, cells = search.kneighbors(model.get_latent_representation())
    weights = np.exp(-(distances - distances[:, :1]) * distances.var(axis=1, keepdims=True) / 4)
    labels = pd.get_dummies(reference.obs["label"]).drop(columns="unlabeled", errors="ignore")
    votes = np.einsum("qk,qkl->ql", weights, labels.to_numpy(float)[cells])
    return labels.columns.to_numpy()[votes.argmax(axis=1)], 1 - votes.max(axis=1) / votes.sum(
        axis=1
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("query", type=Path)
    parser.add_argument("--label_map")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arguments = given.results, given.query, folder
        seconds, mapped = timed(atlasmith.map_query, *arguments, label_map=given.label_map)
        query = anndata.read_h5ad(mapped / "query.h5ad")
    known = set(anndata.read_h5ad(given.results / "cells.h5ad").obs["label"]) - {"unlabeled"}
    truth, shared = query.obs["label"].to_numpy(), query.obs["label"].isin(known).to_numpy()
    sides = {
        "atlasmith": (seconds, (query.obs["nearest_label"], query.obs["uncertainty"])),
        "scvi-tools": timed(plain_scvi_tools, given.results, query),
    }
    print("| | Right | Wrong | Unknown | Right, with no threshold | Seconds |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (seconds, (labels, uncertainty)) in sides.items():
        right, sure = (np.asarray(labels) == truth)[shared], np.asarray(uncertainty)[shared] <= 0.3
        shares = (f"{x.mean():.1%}" for x in (right & sure, ~right & sure, ~sure, right))
        print(f"| {name} | {' | '.join(shares)} | {seconds:.0f} |")


if __name__ == "__main__":
    main()
