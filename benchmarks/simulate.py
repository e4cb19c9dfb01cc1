"""Simulated studies that are about as hard as real ones.

A cell's molecules come from its type, from a sister type that it overlaps, and from a few activity
programmes that all types share. Types are nested and some are rare; batches are uneven, differ in
depth and composition, and scale every gene, partly in a way that depends on the lineage.

    python benchmarks/simulate.py FOLDER --cells 600000 --genes 28000 --batches 14
"""

import argparse
from pathlib import Path

import h5py
import numba
import numpy as np
import pandas as pd
from scipy import sparse

from atlasmith.harmonise.genes_table import symbols_for
from atlasmith.store import MatrixWriter, save

LINEAGES, TYPES_PER_LINEAGE, PROGRAMMES = 6, 5, 12
TYPES = LINEAGES * TYPES_PER_LINEAGE
QUANTILES = 1 << 18
BLOCK = 4000


def simulate(folder: Path, n_cells: int, n_genes: int, n_batches: int, seed: int = 0) -> Path:
    """Write one .h5ad a batch, and return their samplesheet."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)

    def changes(n: int, share: float, size: float) -> np.ndarray:
        return (random.random((n, n_genes)) < share) * random.normal(0, size, (n, n_genes))

    base = random.normal(0, 1.9, n_genes).clip(max=5.5)
    lineages = np.repeat(changes(LINEAGES, 0.10, 1.5), TYPES_PER_LINEAGE, axis=0)
    profiles = base + np.vstack(
        [lineages + changes(TYPES, 0.03, 1.3), changes(PROGRAMMES, 0.02, 3)]
    )
    abundance = random.lognormal(0, 1.4, TYPES)
    shares = random.lognormal(0, 0.7, n_batches)
    sizes = np.diff(np.round(np.cumsum([0, *shares]) / shares.sum() * n_cells)).astype(int)
    var = pd.DataFrame(index=gene_names(n_genes))
    for batch, size in enumerate(sizes):
        logits = profiles + changes(1, 1, 0.35)
        logits[:TYPES] += np.repeat(changes(LINEAGES, 1, 0.15), TYPES_PER_LINEAGE, axis=0)
        cumulative = np.cumsum(np.exp(logits), axis=1)
        points = (np.arange(QUANTILES) + random.random(QUANTILES)) / QUANTILES
        tables = np.array([np.searchsorted(row / row[-1], points) for row in cumulative], np.uint16)
        mix = abundance * random.lognormal(0, 0.8, TYPES) * (random.random(TYPES) < 0.9)
        types = random.choice(TYPES, size, p=mix / mix.sum())
        depth = random.lognormal(0, 0.25) * random.lognormal(np.log(2900), 0.5, size)
        path = folder / f"study{batch:02}.h5ad"
        with h5py.File(path, "w") as file:
            writer = MatrixWriter(file, "X", n_genes)
            for start in range(0, size, BLOCK):
                part = slice(start, start + BLOCK)
                writer.append(_block(random, tables, types[part], depth[part], n_genes))
        obs = pd.DataFrame(
            {
                "cell_type": [f"type {code:02}" for code in types],
                "donor": [f"d{donor}" for donor in random.integers(0, 8, size)],
            },
            index=[f"cell{number}" for number in range(size)],
        )
        save(path, obs=obs, var=var)
    names = [f"study{batch:02}" for batch in range(n_batches)]
    sheet = {"study": names, "path": [f"{name}.h5ad" for name in names]}
    pd.DataFrame(sheet | {"label_key": "cell_type", "donor_key": "donor"}).to_csv(
        folder / "samplesheet.csv", index=False
    )
    return folder / "samplesheet.csv"


def gene_names(n: int) -> list[str]:
    """Real human symbols where possible, so that the cell-cycle metric has its genes."""
    symbols = pd.unique(symbols_for([f"ENSG{number:011}" for number in range(1, 200_000)]))
    real = [symbol for symbol in symbols if symbol][:n]
    return real + [f"GENE{number}" for number in range(n - len(real))]


def _block(
    random: np.random.Generator,
    tables: np.ndarray,
    types: np.ndarray,
    depth: np.ndarray,
    n_genes: int,
) -> sparse.csr_matrix:
    n = len(types)
    sisters = types - types % TYPES_PER_LINEAGE + random.integers(0, TYPES_PER_LINEAGE, n)
    overlap = 0.5 * random.beta(0.7, 2, n)
    weights = np.zeros((n, TYPES + PROGRAMMES))
    weights[np.arange(n), types] = 0.8 * (1 - overlap)
    weights[np.arange(n), sisters] += 0.8 * overlap
    weights[:, TYPES:] = 0.2 * random.dirichlet(np.full(PROGRAMMES, 0.2), n)
    bursts = random.poisson(weights * depth[:, None])
    data, indices, indptr = _draw(tables, bursts, n_genes, random.integers(1, 2**63, dtype="u8"))
    return sparse.csr_matrix((data, indices, indptr), shape=(n, n_genes))


@numba.njit(cache=True)
def _draw(
    tables: np.ndarray, bursts: np.ndarray, n_genes: int, state: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each burst picks a gene by its quantile, and gives one to four molecules of it."""
    data, indices = np.empty((2, bursts.sum() + 1), np.int32)
    indptr, counts = np.zeros(len(bursts) + 1, np.int64), np.zeros(n_genes, np.int32)
    molecules = np.array([1, 1, 1, 1, 1, 2, 2, 4], np.int32)
    at = 0
    for cell in range(len(bursts)):
        for source in range(len(tables)):
            for _ in range(bursts[cell, source]):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                gene = tables[source, state >> np.uint64(46)]
                counts[gene] += molecules[(state >> np.uint64(43)) & np.uint64(7)]
        for gene in range(n_genes):
            data[at], indices[at] = counts[gene], gene
            at += counts[gene] > 0
        counts[:] = 0
        indptr[cell + 1] = at
    return data[:at], indices[:at], indptr


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cells", type=int, default=30_000)
    parser.add_argument("--genes", type=int, default=15_000)
    parser.add_argument("--batches", type=int, default=6)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    print(simulate(given.folder, given.cells, given.genes, given.batches, given.seed))
