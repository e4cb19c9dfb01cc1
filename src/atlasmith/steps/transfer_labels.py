"""Label the mapped studies from their reference neighbours, and write them out."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.atlas_file import provenance, write_atlas
from atlasmith.harmonise.columns import concat_tables
from atlasmith.harmonise.labels import number_labels
from atlasmith.inputs.regroup import regroup
from atlasmith.mapping.reference import Reference
from atlasmith.mapping.transfer import Neighbourhoods, neighbourhoods
from atlasmith.parameters.mapping import TransferSettings
from atlasmith.steps.outputs import result_path, write_table
from atlasmith.store import CountFile, load, save
from atlasmith.vocabulary import UNKNOWN

log = logging.getLogger(__name__)


def transfer_labels(
    settings: TransferSettings,
    parameters: dict[str, Any],
    queries: list[Path],
    mapped: list[Path],
    reference: Path,
    atlas: Path | None,
    out: Path,
) -> None:
    """Publish query.h5ad, and write out/cells.h5ad with the reference's cells too, for the report.

    `queries[i]` gave `mapped[i]`. Given `atlas`, also publish extended_atlas.h5ad.
    """
    known = Reference(reference)
    known_obs, known_obsm = load(reference, "obs"), load(reference, "obsm")
    files = [CountFile(query / "counts.h5ad") for query in queries]
    found = [{name: load(folder / "mapped.h5", name) for name in _MAPPED} for folder in mapped]
    embedding = np.concatenate([study["embedding"] for study in found])
    owners = np.repeat(np.arange(len(files)), [file.shape[0] for file in files])
    near = neighbourhoods(embedding, owners, known_obsm["X_integrated"], settings.transfer_weights)
    # A cell with no counts in the model's genes is embedded by its batch alone.
    near.familiarity[np.concatenate([study["empty"] for study in found])] = 0
    obs = concat_tables(
        [
            file.obs.assign(size_factor=_rescaled(study["size_factor"], file.obs, known_obs))
            for file, study in zip(files, found, strict=True)
        ]
    )
    obs.index = _unique([name for file in files for name in file.obs.index])
    obs = obs.assign(**_predictions(near, known_obs, settings.uncertainty_threshold))
    obsm = {"X_integrated": embedding, "X_umap": near.place(known_obsm["X_umap"])}
    studies = pd.Index([file.obs["study"].iloc[0] for file in files])
    listed = [np.isin(np.arange(len(known.var)), study["positions"]) for study in found]
    measured = pd.DataFrame(np.column_stack(listed), known.var.index, studies)

    def blocks() -> Iterator[sparse.csr_matrix]:
        for file, study in zip(files, found, strict=True):
            for _, block in file.blocks():
                yield regroup(block, study["positions"], len(known.var))

    def elements(kind: str, **rest: Any) -> dict[str, Any]:
        record = provenance(kind, known.provenance["final_method"], parameters)
        return {"var": known.var, "uns": {"atlasmith": record}, **rest}

    alone = elements("mapping", obs=obs, obsm=obsm, varm={"measured": measured})
    write_atlas(result_path(out, "query.h5ad"), blocks(), **alone)
    both = concat_tables([known_obs.assign(role="reference"), obs.assign(role="query")])
    both.index = _unique([*known_obs.index, *obs.index])
    every_study = pd.concat([load(reference, "varm/measured"), measured], axis=1)
    together = elements(
        "mapping" if "reference" in parameters else "atlas",
        obs=both,
        obsm={name: np.concatenate([known_obsm[name], obsm[name]]) for name in obsm},
        varm={"measured": every_study.T.groupby(level=0, sort=False).any().T},
    )
    save(out / "cells.h5ad", **together)
    if atlas:
        write_atlas(result_path(out, "extended_atlas.h5ad"), blocks(), atlas, **together)
    _summarise(obs, pd.DataFrame([study["summary"] for study in found], index=studies), out)


_MAPPED = ("embedding", "size_factor", "empty", "positions", "summary")


def _rescaled(factors: np.ndarray, obs: pd.DataFrame, reference: pd.DataFrame) -> np.ndarray:
    """A study's own SCRAN factors, scaled to give the reference's median normalised total."""
    wanted = np.median(reference["total_counts"] / reference["size_factor"])
    return factors * np.median(obs["total_counts"] / factors) / wanted


def _unique(names: list[str]) -> pd.Index:
    """A name that is taken gets a number; the first to have it keeps it."""
    index = pd.Series(names)
    while (repeated := index.duplicated()).any():
        index[repeated] += "-" + index.groupby(index).cumcount()[repeated].astype(str)
    return pd.Index(index)


def _predictions(
    near: Neighbourhoods, reference: pd.DataFrame, threshold: float
) -> dict[str, np.ndarray]:
    columns = {}
    for name in (name for name in reference if re.fullmatch(r"label(_level_\d+)?", name)):
        codes, labels = number_labels(reference[name])
        winners, uncertainty = near.vote(codes)
        nearest = np.append(np.asarray(labels, object), UNKNOWN)[winners]
        columns[f"predicted_{name}"] = np.where(uncertainty > threshold, UNKNOWN, nearest)
        columns[name.replace("label", "uncertainty")] = uncertainty
        if name == "label":
            columns["nearest_label"] = nearest
    return columns


def _summarise(obs: pd.DataFrame, studies: pd.DataFrame, out: Path) -> None:
    unknown = (obs["predicted_label"] == UNKNOWN).groupby(obs["study"].to_numpy())
    table = studies.assign(cells=unknown.size(), unknown_share=unknown.mean().round(4))
    order = ["cells", "genes_matched", "genes_in_model", "unknown_share", "epochs"]
    write_table(out, "mapping/studies.csv", table[order].rename_axis("study").reset_index())
    for study, share in table.loc[table["unknown_share"] > 0.25, "unknown_share"].items():
        log.warning("%.0f%% of the mapped cells of %s got no label.", 100 * share, study)
