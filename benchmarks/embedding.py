"""Grade the default atlas beside its peers, on cells whose labels none of them saw.

    .venv/bin/python benchmarks/embedding.py [SET …] [--only CONTENDER …]

Every contender runs alone, in a process of its own, once a seed. Its embeddings are kept in the
work folder, so a stopped run goes on where it was; delete a contender's folder to run it again.
"""

import argparse
import pickle
from functools import partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from grades import grade, own_neighbours
from harness import PeerAbsent, markdown, measure, timed
from peers.embeddings import CONTENDERS, Embeddings
from withheld import SETS, prepare

from atlasmith.normalise.cells import log_values
from atlasmith.store import load
from atlasmith.vocabulary import UNLABELLED

AT_SCALE = ("atlasmith", "PCA", "Harmony", "fastMNN")
"""The others would take hours on the simulated cells."""
WITH_NOVEL_TYPE = ("atlasmith", "PCA")


def kept_cells(obs: pd.DataFrame, novel: str | None) -> np.ndarray:
    return (obs["withheld"] | (obs["truth"] != novel)).to_numpy()


def embed(contender: str, seed: int, novel: str | None, path: Path) -> tuple[float, Embeddings]:
    cells = anndata.read_h5ad(path)
    if novel:
        cells = cells[kept_cells(cells.obs, novel)].copy()
    cells.obs["label"] = np.where(cells.obs["withheld"], UNLABELLED, cells.obs["truth"])
    del cells.obs["truth"], cells.obs["malignant"]
    cells.X.data = cells.X.data.astype(np.float32)
    cells.layers["counts"] = cells.X
    if contender not in ("atlasmith", "hlca", "scvi-tools"):
        cells.X = log_values(cells.X, cells.obs["size_factor"].to_numpy())
    else:
        import scvi  # noqa: F401  Importing is not training.
    return timed(CONTENDERS[contender], cells, seed)


def run(data: Path, contender: str, seed: int, novel: str | None = None) -> tuple:
    """Seconds, peak GB and the embeddings."""
    kept = data.parent / contender / f"{seed}{'_novel' if novel else ''}.pickle"
    if not kept.exists():
        result = measure(partial(embed, contender, seed, novel), data)
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(result))
    return pickle.loads(kept.read_bytes())


def graded(name: str, data: Path, contender: str, seed: int) -> pd.DataFrame:
    obs, novel = load(data, "obs"), SETS[name].novel
    seconds, gigabytes, embeddings = run(data, contender, seed)
    rows = {kind: grade(points, obs) for kind, points in embeddings.items()}
    next(iter(rows.values())).update({"seconds": seconds, "GB": gigabytes})
    if novel and contender in WITH_NOVEL_TYPE:
        members = (obs["truth"] == novel).to_numpy()[kept_cells(obs, novel)]
        for kind, points in run(data, contender, seed, novel)[2].items():
            rows[kind]["novel type"] = own_neighbours(points, members)
    titles = [contender, f"{contender}, before labels"][: len(rows)]
    return pd.DataFrame(list(rows.values()), titles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", choices=list(SETS), metavar="SET", help=", ".join(SETS))
    parser.add_argument("--only", nargs="+", choices=list(CONTENDERS), default=list(CONTENDERS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("work/benchmarks/embedding"))
    given = parser.parse_args()
    for name in given.sets or SETS:
        data = given.work / name / "cells.h5ad"
        if not data.exists():
            data.parent.mkdir(parents=True, exist_ok=True)
            prepare(name, given.data, data)
        tables = []
        for contender in (c for c in given.only if name != "simulated" or c in AT_SCALE):
            try:
                tables += [graded(name, data, contender, seed) for seed in given.seeds]
            except PeerAbsent as absent:
                print(f"{contender} is absent: {absent}")
        means = pd.concat(tables).groupby(level=0, sort=False).mean().rename_axis(name)
        print(markdown(means.round(3).round({"seconds": 1, "GB": 1})), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
