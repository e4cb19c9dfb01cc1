"""Cluster the atlas, check its labels, and find markers and covariates that matter."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from atlasmith.annotate import markers
from atlasmith.annotate.clusters import nested_clusters
from atlasmith.annotate.consensus import check_labels
from atlasmith.annotate.covariates import covariate_variance
from atlasmith.annotate.entropy import describe_clusters
from atlasmith.normalise.cells import NormalisedCells
from atlasmith.parameters.annotation import AnnotationSettings
from atlasmith.steps.outputs import write_table
from atlasmith.store import load, save
from atlasmith.vocabulary import UNLABELLED

log = logging.getLogger(__name__)


def annotate(
    settings: AnnotationSettings, merged: Path, normalised: Path, integrated: Path, out: Path
) -> None:
    """Write `cells.h5`, whose `obs` holds the columns to add to the atlas, and the tables."""
    cells = NormalisedCells(merged, normalised)
    obs, model = cells.obs, integrated / "embedding.h5"
    embedding, unsupervised = load(model, "embedding"), load(model, "unsupervised")
    clustered = unsupervised if settings.cluster_on == "unsupervised" else embedding

    log.info("Clustering %s cells", f"{len(obs):,}")
    added = nested_clusters(
        clustered, settings.cluster_neighbours, settings.cluster_resolution, settings.seed
    ).set_index(obs.index)
    described = pd.concat(
        {level: describe_clusters(added[name], obs) for level, name in enumerate(added, 1)},
        names=["level"],
    )
    write_table(out, "annotation/clusters.csv", described.reset_index("level"))
    finest = added.iloc[:, -1]

    if (obs["label"] != UNLABELLED).any():
        log.info("Checking labels")
        added = added.join(_consensus(obs, unsupervised, model, out))
    types = added.get("consensus_label")

    # Where the samplesheet names no samples, a whole file is one, though it may hold many donors.
    samples = obs.groupby(["sample", "donor", "dataset"], observed=True, dropna=False).ngroup()
    log.info("Finding markers")
    _markers(cells, finest, types, samples, settings.n_markers, out)

    described_by = ["study", "dataset", *load(cells.file.path, "uns/sample_columns")]
    covariates = obs[[name for name in dict.fromkeys(described_by) if name in obs]]
    groups = "cluster " + added["leiden_2"].astype(str) if types is None else types
    variance = covariate_variance(embedding, groups, samples, covariates)
    write_table(out, "annotation/covariates.csv", variance)
    save(out / "cells.h5", obs=added)


def _consensus(obs: pd.DataFrame, unsupervised: np.ndarray, model: Path, out: Path) -> pd.DataFrame:
    """A cell's own label; its neighbours' if that is likely wrong; the model's if it has none."""
    labelled = np.flatnonzero(obs["label"] != UNLABELLED)
    codes, names = pd.factorize(obs["label"].iloc[labelled].astype(str), sort=True)
    check = check_labels(unsupervised[labelled], codes)
    wrong = check.mislabelled
    named = {key: names[check.pairs[key]] for key in ("label", "other_label")}
    write_table(out, "annotation/label_pairs.csv", check.pairs.assign(**named).round(3))

    consensus = np.array(load(model, "obs")["predicted_label"], dtype=object)
    consensus[labelled] = names[np.where(wrong, check.rival, codes)]
    support = np.full(len(obs), np.nan, np.float32)
    support[labelled] = check.support
    mislabelled = np.zeros(len(obs), bool)
    mislabelled[labelled] = wrong

    table = obs.loc[mislabelled, ["study", "donor", "original_label", "label"]].assign(
        consensus_label=consensus[mislabelled],
        label_support=check.support[wrong],
        consensus_share=check.rival_share[wrong],
    )
    table = table.sort_values("consensus_share", ascending=False, kind="stable")
    write_table(out, "annotation/mislabelled.csv", table.rename_axis("cell").reset_index())
    columns = {"label_support": support, "mislabelled": mislabelled}
    return pd.DataFrame({"consensus_label": pd.Categorical(consensus), **columns}, obs.index)


def _markers(
    cells: NormalisedCells,
    clusters: pd.Series,
    types: pd.Series | None,
    samples: pd.Series,
    n: int,
    out: Path,
) -> None:
    """One pass over the matrix serves every level of clusters and the cell types."""
    genes = cells.var.index
    studies = cells.measured.columns.get_indexer(cells.obs["study"])
    measured = cells.measured.to_numpy(float)
    by_cluster = markers.GroupSums(clusters.cat.codes.to_numpy(), studies, measured)
    gatherers: list[markers.GroupSums | markers.Pseudobulks] = [by_cluster]
    if types is not None:
        codes = types.cat.codes.to_numpy()
        by_type = markers.GroupSums(codes, studies, measured)
        bulks = markers.Pseudobulks(codes, samples.to_numpy(), studies, measured)
        gatherers += [by_type, bulks]
    for positions, block in cells.log_blocks():
        for gatherer in gatherers:
            gatherer.add(positions, block)

    table = markers.cluster_markers(by_cluster.sums, list(clusters.cat.categories), genes, n)
    write_table(out, "annotation/cluster_markers.csv", table)
    if types is not None:
        names = list(types.cat.categories)
        table = markers.type_markers(by_type.sums, bulks.specific(), names, genes, n)
        write_table(out, "annotation/cell_type_markers.csv", table)
        panel = markers.marker_panel(by_type.sums, table, names, genes)
        write_table(out, "annotation/marker_expression.csv", panel)
