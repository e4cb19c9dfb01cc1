"""Small made-up studies, and the steps from a samplesheet to one table of cells."""

from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.harmonise.cells import merge_cells
from atlasmith.inputs.samplesheet import by_study, read_samplesheet
from atlasmith.parameters.counts import ReadSettings
from atlasmith.parameters.studies import CellSettings, CheckSettings, PrepareSettings
from atlasmith.steps.check import check
from atlasmith.steps.prepare import prepare
from atlasmith.steps.read import read
from atlasmith.store import load

HLCA = {
    name: field.json_schema_extra["hlca"]
    for name, field in CheckSettings.model_fields.items()
    if "hlca" in (field.json_schema_extra or {})
}


def typed_counts(types, n_genes=300, depth=1500, seed=0, effect=1.0):
    """Poisson counts of cells of the numbered types. `effect` multiplies cells by genes."""
    profiles = np.random.default_rng(99).lognormal(0, 0.6, (1 + max(types), n_genes))
    profiles *= np.random.default_rng(98).lognormal(0, 0.6, n_genes)
    random = np.random.default_rng(seed)
    means = profiles[types] * effect
    means *= (depth * random.lognormal(0, 0.2, len(means)) / means.sum(axis=1))[:, None]
    return random.poisson(means)


def write_study(path, counts=None, genes=None, barcodes=None, **columns):
    if counts is None:
        counts = typed_counts([0] * max(map(len, columns.values()), default=6), depth=3000)
    genes = genes or [f"GENE{n}" for n in range(counts.shape[1])]
    obs = pd.DataFrame(columns, pd.RangeIndex(len(counts)))
    obs.index = barcodes or [f"cell{n}" for n in range(len(counts))]
    path.parent.mkdir(parents=True, exist_ok=True)
    matrix = sparse.csr_matrix(counts, dtype=np.int32)
    anndata.AnnData(matrix, obs, pd.DataFrame(index=genes)).write_h5ad(path)


def write_text(path, *lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return str(path)


def run_check(folder, *sheet, **parameters):
    rows = read_samplesheet(write_text(folder / "sheet.csv", *sheet))
    (folder / "check").mkdir(exist_ok=True)
    check(CheckSettings(**parameters), rows, folder / "check")
    return rows


def run_studies(folder, *sheet, **parameters):
    """Check, read, prepare and merge the cells. Gives `.cells`, `.tables` and `.uns` by study."""

    def settings(kind):
        return kind(**{k: v for k, v in parameters.items() if k in kind.model_fields})

    def step(function, *arguments):
        function(*arguments, out := Path(mkdtemp(dir=folder)))
        return out

    studies = {}
    for name, rows in by_study(run_check(folder, *sheet, **parameters)).items():
        parts = [step(read, settings(ReadSettings), row) for row in rows]
        studies[name] = step(prepare, settings(PrepareSettings), rows, parts)
    tables = {}
    for path in (path for out in studies.values() for path in out.glob("tables/qc/*.csv")):
        tables[path.stem] = pd.concat([tables.get(path.stem), pd.read_csv(path)], ignore_index=True)
    cells = [load(out / "cells.h5ad", "obs") for out in studies.values()]
    return SimpleNamespace(
        cells=merge_cells(cells, settings(CellSettings)),
        tables=tables,
        uns={name: load(out / "cells.h5ad", "uns") for name, out in studies.items()},
    )


def values(column):
    """A column as a list, with None for whatever is missing."""
    return [None if pd.isna(value) else value for value in column]
