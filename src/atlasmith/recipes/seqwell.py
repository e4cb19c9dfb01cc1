"""The HLCA's cleaning of its Seq-Well study. It selects cells and genes; counts stay raw."""

import logging

import numpy as np
import pandas as pd

from atlasmith.errors import InputError
from atlasmith.harmonise.study import Study
from atlasmith.inputs.samplesheet import study_row
from atlasmith.inputs.study_counts import StudyCounts
from atlasmith.parameters.studies import PrepareSettings
from atlasmith.recipes.recipe_columns import intronic_percent
from atlasmith.recipes.removals import Removals, apply_thresholds
from atlasmith.recipes.seqwell_clusters import cluster_samples, describe_clusters

log = logging.getLogger(__name__)

MIN_POOL_CELLS = 100
MIN_GENE_CELLS = 5
MITOCHONDRIAL_RRNA = ("MT-RNR1", "MT-RNR2")
MAX_PCT_MITO = 5
MAX_PCT_INTRONIC = 30


def clean_seqwell(
    study: Study, counts: StudyCounts, removals: Removals, settings: PrepareSettings
) -> tuple[list[str], dict[str, pd.DataFrame]]:
    """Remove cells and add both rounds' clusters to them. Return dropped genes, and tables."""
    cells = study.cells
    with_counts = cells["total_counts"].gt(0).groupby(cells["seqwell_pool"], observed=True)
    removals.remove("small_pool", with_counts.transform("sum") < MIN_POOL_CELLS)

    seen = np.zeros(len(counts.symbols), int)
    for block in counts.blocks(np.flatnonzero(removals.kept)):
        seen += block.getnnz(axis=0)
    usable = (seen >= MIN_GENE_CELLS) & ~counts.symbols.str.upper().isin(MITOCHONDRIAL_RRNA)
    genes, dropped_genes = np.flatnonzero(usable), list(counts.symbols[~usable])

    quality = _quality(counts, genes, len(cells)).assign(
        part=cells["part"], pct_intronic=intronic_percent(cells, study.rows)
    )
    apply_thresholds(removals, quality, study.rows, settings.min_genes)
    low = quality["pct_mito"] < MAX_PCT_MITO, quality["pct_intronic"] < MAX_PCT_INTRONIC
    passes = {"or": low[0] | low[1], "and": low[0] & low[1]}
    both_rules = [
        (
            study.name,
            rule,
            removals.kept.sum(),
            ok[removals.kept].sum(),
            rule == settings.seqwell_keep,
        )
        for rule, ok in passes.items()
    ]
    removals.remove("mito_intronic", ~passes[settings.seqwell_keep] | quality["total_counts"].eq(0))
    if not removals.kept.any():
        return dropped_genes, {}

    def cluster(n_components: int, resolution: float) -> pd.Series:
        rows = np.flatnonzero(removals.kept)
        samples = cells["sample"].cat.codes.to_numpy()[rows]
        totals = quality["total_counts"].to_numpy()[rows]
        found = cluster_samples(
            counts, rows, genes, samples, totals, n_components, resolution, settings
        )
        return pd.Series(found, rows).astype("str").reindex(cells.index).astype("category")

    cells["seqwell_qc_cluster"] = first = cluster(50, 0.6)
    table = describe_clusters(quality, first)
    # Small, sound cells have poor figures too, so the user should see what the cluster holds.
    labels = cells["original_label"].groupby(first, observed=True)
    commonest = {name: next(iter(own.mode()), "") for name, own in labels}
    table["commonest_label"] = table["cluster"].map(commonest)
    table["removed"] = table["cluster"].isin(_chosen(study, table))
    removals.remove("low_quality_cluster", first.isin(table["cluster"][table["removed"]]))
    if removals.kept.any():
        cells["seqwell_cluster"] = cluster(30, 0.4)
    table.insert(0, "study", study.name)
    return dropped_genes, {
        "qc/seqwell_clusters.csv": table,
        "qc/seqwell_rule.csv": pd.DataFrame(
            both_rules, columns=["study", "rule", "before", "kept", "used"]
        ),
    }


def _quality(counts: StudyCounts, genes: np.ndarray, n_cells: int) -> pd.DataFrame:
    """QC figures on the genes that stay: the two rRNAs would dominate the mitochondrial share."""
    mitochondrial = counts.symbols[genes].str.upper().str.startswith("MT-")
    weights = np.column_stack([np.ones(len(genes)), mitochondrial])
    sums = np.vstack(
        [
            np.column_stack([block.getnnz(axis=1), block @ weights])
            for block in counts.blocks(np.arange(n_cells), genes)
        ]
    )
    table = pd.DataFrame(sums[:, :2], columns=["n_genes", "total_counts"])
    return table.assign(pct_mito=100 * sums[:, 2] / np.maximum(sums[:, 1], 1))


def _chosen(study: Study, table: pd.DataFrame) -> set[str]:
    asked = {name.lower() for name in study_row(study.rows).drop_clusters}
    proposed = set(table["cluster"][table["proposed"]])
    if unknown := asked - {"proposed", *table["cluster"]}:
        raise InputError(
            f"Study {study.name!r}: drop_clusters names {', '.join(sorted(unknown))}, but the "
            f"clusters are 0 to {len(table) - 1}. Run without it and see qc/seqwell_clusters.csv."
        )
    if proposed and not asked:
        log.warning(
            f"{study.name}: Seq-Well cluster {min(proposed)} looks low in quality and is still in "
            "the atlas. To remove it, set drop_clusters to `proposed` in the samplesheet."
        )
    if "proposed" in asked and not proposed:
        log.warning(f"{study.name}: no Seq-Well cluster stands out as poor, so none is proposed.")
    return asked | proposed if "proposed" in asked else asked
