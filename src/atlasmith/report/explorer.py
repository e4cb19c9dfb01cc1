"""The data behind the interactive UMAP: a sample of the cells, and each way to colour them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from atlasmith.report.blocks import heading, shortened
from atlasmith.report.colours import GREY, RED
from atlasmith.report.drawing import sample_cells
from atlasmith.report.results import Results

MAX_CATEGORIES = 1000
MAX_COVARIATES = 12
_SHADES = 64

_GROUPS = {
    "Cell types": "consensus_label|label|predicted_label.*|label_level_\\d+|original_label",
    "Label checks": "uncertainty.*|mislabelled|label_support",
    "Origin": "role|study|dataset|donor|sample",
    "Clusters": "leiden_\\d",
    "Quality": "total_counts|n_genes|pct_mito|pct_ribo|size_factor|doublet_score",
}
_TITLES = {
    "mislabelled": "Likely mislabelled",
    "n_genes": "Genes detected",
    "pct_mito": "Mitochondrial counts (%)",
    "pct_ribo": "Ribosomal counts (%)",
    "role": "Reference or query",
}
_LOGARITHMIC = ("total_counts", "n_genes", "size_factor")


def explorer_data(results: Results) -> dict[str, Any]:
    obs = results.obs
    first = results.type_column or "dataset"
    if results.is_mapping and results.type_column:
        first = "predicted_label"
    cells = sample_cells(pd.Series(2 * pd.factorize(obs[first])[0] + results.is_query))
    cells = cells[np.argsort(results.is_query[cells], kind="stable")]

    groups = {
        group: [name for part in pattern.split("|") for name in obs if re.fullmatch(part, name)]
        for group, pattern in _GROUPS.items()
    }
    covariates = results.table("annotation/covariates.csv").get("covariate", ())
    others = [name for name in dict.fromkeys(covariates) if name not in groups["Origin"]]
    groups["Samples"] = [name for name in others if name in obs][:MAX_COVARIATES]
    fields = [
        {"key": name, "title": _TITLES.get(name, heading(name)), "group": group}
        | _field(results, name, cells)
        for group, names in groups.items()
        for name in names
        if name == first or obs[name].nunique() > 1
    ]
    points = results.umap[cells].astype(float)
    points = (points - points.min(axis=0)) * 4000 / (np.ptp(points, axis=0).max() or 1)
    x, y = points.round().astype(int).T.tolist()
    return {
        "x": x,
        "y": y,
        "total": len(obs),
        "references": int((~results.is_query[cells]).sum()),
        "show": "query" if results.is_mapping else "reference",
        "first": first,
        "fields": fields,
    }


def _field(results: Results, name: str, cells: np.ndarray) -> dict[str, Any]:
    """Names, their colours, and each cell's position among them; -1 where it has no value."""
    values = results.obs[name]
    if name == "mislabelled":
        codes = values.astype(float).fillna(-1).astype(int).iloc[cells].tolist()
        return {"names": ["no", "yes"], "colours": [GREY, RED], "codes": codes}
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return _shaded(name, values.astype(float).to_numpy()[cells])
    colours = dict(list(results.colours(name).items())[:MAX_CATEGORIES])
    codes = pd.Index(list(colours)).get_indexer(values.iloc[cells].astype(str)).tolist()
    names = [shortened(name, 100) for name in colours]
    return {"names": names, "colours": list(colours.values()), "codes": codes}


def _shaded(name: str, values: np.ndarray) -> dict[str, Any]:
    """A quantity in even steps. One extreme cell must not take the whole range."""
    known = np.isfinite(values)
    low, high = np.percentile(values[known], [0.5, 99.5]) if known.any() else (0, 1)
    if name.startswith("uncertainty") or name == "label_support":
        low, high = 0, 1
    spaced = np.geomspace if name in _LOGARITHMIC and low > 0 else np.linspace
    steps = spaced(low, high, _SHADES)
    codes = np.where(known, np.searchsorted((steps[1:] + steps[:-1]) / 2, values), -1)
    return {
        "names": [f"{step:,.0f}" if abs(step) >= 10 else f"{step:.2g}" for step in steps],
        "colours": list(map(to_hex, colormaps["viridis"](np.linspace(0, 0.96, _SHADES)))),
        "codes": codes.tolist(),
        "continuous": True,
    }
