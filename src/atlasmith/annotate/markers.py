"""Marker genes, from sums that are gathered one block of cells at a time.

A gene that a study did not measure is not zero there: that study's cells are left out of its test.
"""

import numba
import numpy as np
import pandas as pd
from scipy import sparse, special

from atlasmith.annotate.clusters import parent

MIN_PSEUDOBULK_CELLS = 10
MAX_OTHER_PSEUDOBULKS = 0.2
MIN_OWN_CELLS = 0.3
N_SPECIFIC = 3

STATISTICS = ["t", "log2_fold_change", "adjusted_p", "share_in", "share_out"]


@numba.njit(cache=True)
def _add_moments(
    sums: np.ndarray, groups: np.ndarray, indptr: np.ndarray, genes: np.ndarray, data: np.ndarray
) -> None:
    # Taken group by group, the sums that are being added to stay in the processor's cache.
    for cell in np.argsort(groups, kind="mergesort"):
        row = sums[groups[cell]]
        for entry in range(indptr[cell], indptr[cell + 1]):
            value, gene = np.float64(data[entry]), genes[entry]
            row[gene, 1] += 1
            row[gene, 2] += value
            row[gene, 3] += value * value


@numba.njit(cache=True)
def _add_detection(
    seen: np.ndarray,
    shares: np.ndarray,
    bulks: np.ndarray,
    types: np.ndarray,
    sizes: np.ndarray,
    indptr: np.ndarray,
    genes: np.ndarray,
) -> None:
    for cell, bulk in enumerate(bulks):
        if bulk >= 0:
            share, weight = shares[types[bulk]], 1 / sizes[bulk]
            for gene in genes[indptr[cell] : indptr[cell + 1]]:
                seen[bulk, gene] = True
                share[gene] += weight


def _measuring(groups: np.ndarray, n: int, studies: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Groups by genes: how many members come from a study that measured the gene."""
    members = np.zeros((n, measured.shape[1]))
    np.add.at(members, (groups, studies), 1)
    return members @ measured.T


class GroupSums:
    """Per group and gene: cells that measure it, cells that show it, its sum and sum of squares.

    `groups` and `studies` are codes, one a cell; `measured` is genes by studies.
    """

    def __init__(self, groups: np.ndarray, studies: np.ndarray, measured: np.ndarray) -> None:
        self.groups = groups.astype(np.int32)
        self.sums = np.zeros((self.groups.max() + 1, len(measured), 4))
        self.sums[:, :, 0] = _measuring(groups, len(self.sums), studies, measured)

    def add(self, cells: np.ndarray, block: sparse.csr_matrix) -> None:
        _add_moments(self.sums, self.groups[cells], block.indptr, block.indices, block.data)


class Pseudobulks:
    """Which genes are seen in each sample's cells of each type. All arguments are as GroupSums'."""

    def __init__(
        self, types: np.ndarray, samples: np.ndarray, studies: np.ndarray, measured: np.ndarray
    ) -> None:
        cells = pd.DataFrame({"type": types, "study": studies, "sample": samples})
        grouped = cells.groupby(list(cells))
        sizes = grouped.size()
        large = sizes.to_numpy() >= MIN_PSEUDOBULK_CELLS
        self.bulks = np.where(large, np.cumsum(large) - 1, -1)[grouped.ngroup()]
        bulks = sizes[large].reset_index(name="cells")
        self.types = np.array(bulks["type"], np.int64)
        self.sizes = np.array(bulks["cells"], np.int64)
        self.seen = np.zeros((len(bulks), len(measured)), bool)
        self.shares = np.zeros((int(types.max()) + 1, len(measured)))
        self.measuring = _measuring(self.types, len(self.shares), bulks["study"], measured)

    def add(self, cells: np.ndarray, block: sparse.csr_matrix) -> None:
        bulks = self.bulks[cells], self.types, self.sizes
        _add_detection(self.seen, self.shares, *bulks, block.indptr, block.indices)

    def specific(self) -> np.ndarray:
        """Types by genes: common in the type's cells, and rare in each other type's pseudobulks."""
        measuring = np.maximum(self.measuring, 1)
        seen = np.array([self.seen[self.types == code].sum(0) for code in range(len(measuring))])
        common = seen / measuring > MAX_OTHER_PSEUDOBULKS
        return (self.shares / measuring >= MIN_OWN_CELLS) & (common.sum(0) == common)


def welch(inside: np.ndarray, outside: np.ndarray) -> pd.DataFrame:
    """Welch's t-test of every gene that two cells on each side measure, highest t first.

    Both arguments are one group's sums. The index is the gene's number.
    """
    genes = np.flatnonzero((inside[:, 0] > 1) & (outside[:, 0] > 1))
    n, detected, total, squares = np.stack([inside[genes].T, outside[genes].T], axis=1)
    mean = total / n
    error = np.maximum(squares - total * mean, 0) / (n - 1) / n
    both = np.maximum(error.sum(0), 1e-20)
    t = (mean[0] - mean[1]) / np.sqrt(both)
    # Welch and Satterthwaite's degrees of freedom.
    freedom = np.maximum(both**2 / np.maximum((error**2 / (n - 1)).sum(0), 1e-40), 1)
    p = 2 * special.stdtr(freedom, -np.abs(t))
    # Benjamini and Hochberg's adjustment.
    order = np.argsort(p)[::-1]
    p[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    fold = np.log2(np.expm1(np.maximum(mean, 0)) + 1e-9)
    columns = (t, fold[0] - fold[1], p, *(detected / n))
    table = pd.DataFrame(dict(zip(STATISTICS, columns, strict=True)), index=genes)
    return table.iloc[np.argsort(-t, kind="stable")]


def _listed(tests: pd.DataFrame, genes: pd.Index, **keys: object) -> pd.DataFrame:
    return pd.DataFrame({**keys, "gene": genes[tests.index]}, index=tests.index).join(tests)


def _raised(inside: np.ndarray, within: np.ndarray) -> pd.DataFrame:
    """The ranked genes that are higher in a group than in the rest of the cells that it is in."""
    tests = welch(inside, within - inside)
    tests.insert(0, "rank", np.arange(1, len(tests) + 1))
    return tests[tests["t"] > 0]


def cluster_markers(sums: np.ndarray, names: list[str], genes: pd.Index, n: int) -> pd.DataFrame:
    """Each cluster's top genes against all other cells, and against its sisters.

    `sums` and `names` are those of the finest clusters; coarser ones are added up from them.
    """
    everything = sums.sum(0)
    clusters = dict(zip(names, sums, strict=True))
    tables = []
    for level in range(names[0].count(".") + 1, 0, -1):
        parents: dict[str, np.ndarray] = {}
        for name, own in clusters.items():
            parents[parent(name)] = parents.get(parent(name), 0) + own
        for name, own in clusters.items():
            sides = {"all": everything} | ({"sisters": parents[parent(name)]} if level > 1 else {})
            for against, within in sides.items():
                top = _raised(own, within).head(n)
                tables.append(_listed(top, genes, level=level, cluster=name, against=against))
        clusters = parents
    return pd.concat(tables, ignore_index=True).sort_values("level", kind="stable")


def type_markers(
    sums: np.ndarray, specific: np.ndarray, names: list[str], genes: pd.Index, n: int
) -> pd.DataFrame:
    """Each type's top genes against all other cells, with its best three specific ones."""
    everything = sums.sum(0)
    tables = []
    for name, own, passes in zip(names, sums, specific, strict=True):
        tests = _raised(own, everything)
        passes = passes[tests.index]
        tests = tests.assign(specific=passes & (np.cumsum(passes) <= N_SPECIFIC))
        top = tests[(tests["rank"] <= n) | tests["specific"]]
        tables.append(_listed(top, genes, cell_type=name))
    return pd.concat(tables, ignore_index=True)


def marker_panel(
    sums: np.ndarray, markers: pd.DataFrame, names: list[str], genes: pd.Index, per_type: int = 2
) -> pd.DataFrame:
    """The expression, in every type, of the few markers that set each type apart most clearly."""
    clearest = markers.assign(gap=markers["share_in"] - markers["share_out"])
    clearest = clearest.sort_values("gap", ascending=False, kind="stable").drop_duplicates("gene")
    chosen = clearest.groupby("cell_type").head(per_type).sort_index()
    n, detected, total, _ = sums[:, genes.get_indexer(chosen["gene"])].reshape(-1, 4).T
    n = np.where(n > 0, n, np.nan)
    return pd.DataFrame(
        {
            "cell_type": np.repeat(names, len(chosen)),
            "gene": np.tile(chosen["gene"], len(names)),
            "marks": np.tile(chosen["cell_type"], len(names)),
            "mean": total / n,
            "share": detected / n,
        }
    )
