"""Score a sample of an atlas's cells with `atlasmith score`, or measure what the shortcuts cost.

.venv/bin/python benchmarks/scoring.py ATLAS [--cells 372000] [--errors]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from harness import markdown, peak_gigabytes, timed

from atlasmith.metrics import kbet, lisi, silhouette
from atlasmith.metrics.evidence import Evidence
from atlasmith.metrics.from_anndata import read_cells
from atlasmith.metrics.grade import grade
from atlasmith.metrics.output import Output
from atlasmith.numerics import search
from atlasmith.numerics.neighbours import nearest
from atlasmith.store import CountFile, MatrixWriter, load, save

KEYS = {"batch_key": "dataset", "label_key": "label"}
RECALL_CELLS = 5000


def time_command(atlas: CountFile, rows: np.ndarray, embedding: np.ndarray, work: Path) -> None:
    with tempfile.TemporaryDirectory(dir=work) as folder:
        sample = Path(folder, "sample.h5ad")
        with h5py.File(sample, "w") as file:
            writer = MatrixWriter(file, "X", atlas.shape[1], np.float32)
            for _, block in atlas.blocks(rows):
                writer.append(block)
        save(sample, obs=atlas.obs.iloc[rows], var=atlas.var, obsm={"X_mine": embedding})
        options = KEYS | {"embedding": "X_mine", "outdir": Path(folder, "scores")}
        command = [Path(sys.executable).with_name("atlasmith"), "score", sample]
        command += [f"--{name}={value}" for name, value in options.items()]
        seconds, _ = timed(subprocess.run, command, check=True)
    memory = peak_gigabytes(resource.RUSAGE_CHILDREN)
    print(f"{len(rows):,} cells, with the three controls: {seconds:.0f} s and {memory:.1f} GB")


def measure_errors(obs: pd.DataFrame, embedding: np.ndarray) -> None:
    """The metrics of the embedding alone, as shipped and with every limit lifted."""
    cells = read_cells(obs, **KEYS)
    shipped = Evidence(Output(embedding), cells, None)
    values = {"Shipped": grade(shipped).values}
    search.EXACT_CELLS = silhouette.EXACT_CELLS = lisi.SAMPLED_CELLS = len(cells)
    kbet.TESTED_CELLS *= 8
    values["Exact"] = grade(Evidence(Output(embedding), cells, None)).values
    table = pd.DataFrame(values).rename_axis("Metric")
    print(markdown(table.assign(Error=table["Shipped"] - table["Exact"]).round(4)))
    asked = np.random.default_rng(0).permutation(len(cells))[:RECALL_CELLS]
    found, exact = shipped.neighbours[0][asked, :15], nearest(embedding[asked], embedding, 15)[0]
    print(f"Recall of 15 neighbours: {(found[:, :, None] == exact[:, None]).any(2).mean():.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("atlas", type=Path, help="An atlas.h5ad with labels, as scale.py leaves.")
    parser.add_argument("--cells", type=int, default=372_000)
    parser.add_argument("--errors", action="store_true", help="Compare with exact metrics.")
    parser.add_argument("--work", type=Path, default=Path("work/benchmarks"))
    given = parser.parse_args()
    atlas = CountFile(given.atlas)
    rows = np.sort(np.random.default_rng(0).permutation(atlas.shape[0])[: given.cells])
    embedding = load(given.atlas, "obsm/X_integrated")[rows]
    if given.errors:
        measure_errors(atlas.obs.iloc[rows], embedding)
    else:
        given.work.mkdir(parents=True, exist_ok=True)
        time_command(atlas, rows, embedding, given.work)


if __name__ == "__main__":
    main()
