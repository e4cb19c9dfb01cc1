"""Seurat 3's reciprocal PCA: anchors between batches that are projected on each other's axes."""

import numpy as np

from atlasmith.methods.anchors import (
    DIMENSIONS,
    SCORE_NEIGHBOURS,
    Anchors,
    Neighbourhoods,
    all_anchors,
    candidate_pairs,
    merge_batches,
    score_pairs,
)
from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.numerics.matrices import Matrix, groups, product, unit_rows
from atlasmith.numerics.neighbours import nearest, self_neighbours
from atlasmith.numerics.pca import decompose
from atlasmith.numerics.scaling import SEURAT_CAP, sparse_scale, standardiser
from atlasmith.numerics.threads import thread_map

COMPONENTS = 50


def rpca(data: MethodInput) -> Integration:
    batches = groups(data.batches)
    anchors = rpca_anchors(data.values, batches, data.seed)
    return Integration(features=merge_batches(data.values, batches, anchors, data.seed))


def rpca_anchors(
    values: Matrix, batches: list[np.ndarray], seed: int
) -> dict[tuple[int, int], Anchors]:
    scaled = thread_map(lambda rows: sparse_scale(values[rows], SEURAT_CAP), batches)
    fits = thread_map(lambda batch: decompose(batch[0], COMPONENTS, batch[1], seed), scaled)
    own = [self_neighbours(fit.scores[:, :DIMENSIONS], SCORE_NEIGHBOURS)[0] for fit in fits]

    def looking(home: int, away: int) -> Neighbourhoods:
        """A cell seeks the other batch's cells in its own batch's space."""
        (matrix, centre), fit = scaled[away], fits[home]
        guests = product(matrix, fit.loadings) - centre @ fit.loadings
        joint = np.concatenate([fit.scores, guests])
        joint = unit_rows(joint / standardiser(joint)[1])
        n = len(fit.scores)
        return Neighbourhoods(own[home], nearest(joint[:n], joint[n:], SCORE_NEIGHBOURS)[0])

    def find(i: int, j: int) -> Anchors:
        left, right = looking(i, j), looking(j, i)
        return score_pairs(candidate_pairs(left, right), left, right)

    return all_anchors(batches, find)
