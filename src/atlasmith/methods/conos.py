"""Conos (Barkas et al. 2019) in gene space: one graph of links between and within batches."""

from itertools import combinations

import numpy as np
from scipy import sparse

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.numerics.cosine import mutual_cosine_neighbours
from atlasmith.numerics.matrices import above_floor, groups, unit_rows
from atlasmith.numerics.neighbours import self_neighbours
from atlasmith.numerics.pca import decompose
from atlasmith.numerics.scaling import SEURAT_CAP, sparse_scale
from atlasmith.numerics.threads import thread_map
from atlasmith.variable_genes.vst import vst_genes

GENES = 2_000
COMPONENTS = 100
BETWEEN_NEIGHBOURS, WITHIN_NEIGHBOURS = 15, 10
WITHIN_WEIGHT = 0.1
MIN_SIMILARITY = 1e-5

type Edges = tuple[np.ndarray, np.ndarray, np.ndarray]


def conos(data: MethodInput) -> Integration:
    batches = groups(data.batches)
    n_cells, n_genes = data.values.shape
    parts = [above_floor(data.values[rows]) for rows in batches]
    variable = np.zeros((len(batches), n_genes), bool)
    for chosen, (values, _) in zip(variable, parts, strict=True):
        chosen[vst_genes(values, GENES) if n_genes > GENES else slice(None)] = True

    def within(i: int) -> Edges:
        scaled, centre = sparse_scale(parts[i][0], SEURAT_CAP)
        genes = variable[i] if variable[i].any() else slice(None)
        scores = decompose(scaled[:, genes], COMPONENTS, centre[genes], data.seed).scores
        found, distances = self_neighbours(unit_rows(scores), WITHIN_NEIGHBOURS + 1)
        weights = WITHIN_WEIGHT * np.maximum(1 - distances[:, 1:] ** 2 / 2, 0)
        cells = batches[i]
        return np.repeat(cells, weights.shape[1]), cells[found[:, 1:]].ravel(), weights.ravel()

    def between(pair: tuple[int, int]) -> Edges:
        votes = variable[list(pair)].sum(axis=0)
        genes = np.sort(np.argsort(-votes, kind="stable")[:GENES])
        a, b = [(parts[i][0][:, genes], parts[i][1][genes]) for i in pair]
        left, right, similarity = mutual_cosine_neighbours(a, b, BETWEEN_NEIGHBOURS)
        kept = similarity >= MIN_SIMILARITY
        return batches[pair[0]][left[kept]], batches[pair[1]][right[kept]], similarity[kept]

    edges = thread_map(within, range(len(batches)))
    edges += thread_map(between, combinations(range(len(batches)), 2))
    first, second, weights = map(np.concatenate, zip(*edges, strict=True))
    graph = sparse.csr_matrix((weights, (first, second)), (n_cells, n_cells), dtype=np.float32)
    return Integration(graph=graph + graph.T)
