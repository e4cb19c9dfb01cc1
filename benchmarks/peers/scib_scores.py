"""Time scib or scib-metrics in its own environment: python scib_scores.py PEER GIVEN ANSWER."""

import json
import os
import sys
import time
import warnings
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

THREADS = int(os.environ.get("NUMBA_NUM_THREADS") or os.cpu_count())


def with_scib(given, obs):
    """The twelve metrics of corrected features, with the paper's 20 resolutions, clustered once."""
    import scanpy
    from scib import metrics

    names = given["names"]
    matrix = (given["data"], given["indices"], given["indptr"])
    before = anndata.AnnData(sparse.csr_matrix(matrix, (len(obs), len(names))), obs.copy())
    after = anndata.AnnData(given["features"], obs.copy())
    before.var_names, after.var_names = names, names[given["genes"]]
    scanpy.pp.neighbors(anndata.AnnData(after.X[:10_000, :50].copy()))  # compiles its kernels
    start = time.perf_counter()
    scanpy.pp.pca(after, 50)
    scanpy.pp.neighbors(after)
    resolutions = [step / 10 for step in range(1, 21)]
    metrics.cluster_optimal_resolution(after, "label", "cluster", resolutions=resolutions)
    keys = {"batch_key": "batch", "label_key": "label"}
    values = {
        "pcr_batch": metrics.pcr_comparison(before, after, "batch"),
        "asw_batch": metrics.silhouette_batch(after, embed="X_pca", **keys),
        "ilisi": metrics.ilisi_graph(after, "batch", "knn", subsample=50, n_cores=THREADS),
        "graph_connectivity": metrics.graph_connectivity(after, "label"),
        "nmi": metrics.nmi(after, "cluster", "label"),
        "ari": metrics.ari(after, "cluster", "label"),
        "asw_label": metrics.silhouette(after, "label", "X_pca"),
        "isolated_f1": metrics.isolated_labels_f1(
            after, embed=None, cluster_key="cluster", resolutions=resolutions, **keys
        ),
        "isolated_asw": metrics.isolated_labels_asw(after, embed="X_pca", **keys),
        "clisi": metrics.clisi_graph(after, "label", "knn", subsample=50, n_cores=THREADS),
        "cell_cycle": metrics.cell_cycle(before, after, "batch", organism="human"),
        "hvg_overlap": metrics.hvg_overlap(before, after, "batch"),
    }
    return time.perf_counter() - start, values


def with_scib_metrics(given, obs):
    """Its default set, neighbours included. The second run is timed, when all is compiled."""
    from scib_metrics.benchmark import Benchmarker

    adata = anndata.AnnData(obs=obs, obsm={key: given[key] for key in ("before", "after")})
    for _ in range(2):
        start = time.perf_counter()
        options = {"pre_integrated_embedding_obsm_key": "before", "progress_bar": False}
        benchmarker = Benchmarker(adata, "batch", "label", ["after"], n_jobs=THREADS, **options)
        benchmarker.benchmark()
        seconds = time.perf_counter() - start
    found = benchmarker.get_results(clean_names=False).loc["after"]
    names = {"asw_label": "silhouette_label", "bras": "bras", "pcr_batch": "pcr_comparison"}
    return seconds, {ours: found[theirs] for ours, theirs in names.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer, arrays = sys.argv[1], np.load(sys.argv[2])
    cells = pd.DataFrame({key: pd.Categorical(arrays[key]) for key in ("batch", "label")})
    cells.index = cells.index.astype(str)
    seconds, values = {"scib": with_scib, "scib_metrics": with_scib_metrics}[peer](arrays, cells)
    Path(sys.argv[3]).write_text(json.dumps([seconds, values], default=float))
