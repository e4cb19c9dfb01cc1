"""Write the atlas from what the steps before have added."""

import shutil
from pathlib import Path
from typing import Any

from atlasmith.atlas_file import provenance, write_atlas
from atlasmith.normalise.cells import NormalisedCells
from atlasmith.parameters.base import Settings
from atlasmith.steps.outputs import result_path
from atlasmith.store import load, save


def assemble(
    settings: Settings,
    parameters: dict[str, Any],
    merged: Path,
    normalised: Path,
    genes: Path,
    integrated: Path,
    laid_out: Path,
    annotated: Path,
    out: Path,
) -> None:
    """Publish atlas.h5ad, cells.h5ad, and the counts of donors kept out of the core."""
    cells, embedding = NormalisedCells(merged, normalised), integrated / "embedding.h5"
    obs = load(genes / "variable.h5ad", "obs")
    for added in (load(embedding, "obs"), load(annotated / "cells.h5", "obs")):
        obs[list(added)] = added.set_axis(obs.index)
    variable = cells.var.index.isin(load(genes / "variable.h5ad", "var").index)
    elements = {
        "obs": obs,
        "var": cells.var.assign(highly_variable=variable),
        "varm": {"measured": cells.measured},
        "obsm": {
            "X_integrated": load(embedding, "embedding"),
            "X_unsupervised": load(embedding, "unsupervised"),
            "X_umap": load(laid_out / "umap.h5", "umap"),
        },
        "obsp": load(laid_out / "umap.h5", "obsp"),
        "uns": {
            "atlasmith": provenance("atlas", load(embedding, "method"), parameters),
            "neighbors": load(laid_out / "umap.h5", "neighbors"),
        },
    }
    write_atlas(result_path(out, "atlas.h5ad"), (b for _, b in cells.count_blocks()), **elements)
    save(result_path(out, "cells.h5ad"), **elements)
    for study in merged.glob("excluded/*"):
        shutil.copyfile(study / "counts.h5ad", result_path(out, f"excluded/{study.name}.h5ad"))
