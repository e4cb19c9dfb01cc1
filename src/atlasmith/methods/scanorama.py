"""Scanorama (Hie et al. 2019): stitch batches into panoramas along their mutual neighbours."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.methods.scanorama_components import components
from atlasmith.methods.scanorama_forest import forest_neighbours
from atlasmith.methods.scanorama_shift import shift, shift_through_components
from atlasmith.numerics.matrices import dense, groups, unit_rows
from atlasmith.numerics.neighbours import mutual_pairs

NEIGHBOURS = 20
MIN_OVERLAP = 0.1
"""Two batches align if more than this share of either's cells are matched."""
MAX_ALIGNMENTS = 3
"""An alignment is passed over once both its batches have had this many."""
EXACT_CELLS = 5_000
"""With more cells, the features' kernel runs on the components, to save time."""


def scanorama(data: MethodInput) -> Integration:
    values, batches = unit_rows(data.values), groups(data.batches)
    fit = components(values, data.seed)
    embedding = fit.scores
    moves = list(_moves(batches, _matches(unit_rows(embedding), batches, data.seed)))
    for moving, pairs in moves:
        shift(embedding, moving, pairs)
    if data.embedding_only:
        return Integration(embedding=embedding)
    features = values if isinstance(values, np.ndarray) else dense(values)
    for moving, pairs in moves:
        if len(features) <= EXACT_CELLS:
            shift(features, moving, pairs)
        else:
            shift_through_components(features, moving, pairs, fit)
    return Integration(embedding=embedding, features=features)


def _matches(
    points: np.ndarray, batches: list[np.ndarray], seed: int
) -> dict[tuple[int, int], np.ndarray]:
    """Matched cells, as rows of the whole, for each ordered pair of batches that has any.

    A cell seeks neighbours among all earlier batches together, and again among all later ones.
    """
    order, sizes = np.concatenate(batches), [len(rows) for rows in batches]
    points, ends = points[order], np.cumsum(sizes)
    later, earlier = np.empty((2, len(points), NEIGHBOURS), np.int32)
    for start, end in zip(ends - sizes, ends, strict=True):
        earlier[start:end] = forest_neighbours(points[start:end], points[:start], NEIGHBOURS, seed)
        found = forest_neighbours(points[start:end], points[end:], NEIGHBOURS, seed)
        later[start:end] = np.where(found < 0, -1, end + found)
    pairs = np.column_stack(mutual_pairs(later, earlier))
    owners = np.searchsorted(ends, pairs, side="right")
    matches = {}
    for rows in groups(owners @ [len(batches), 1]) if len(pairs) else []:
        i, j = owners[rows[0]].tolist()
        matches[i, j] = order[pairs[rows]]
        matches[j, i] = matches[i, j][:, ::-1]
    return matches


def _moves(
    batches: list[np.ndarray], matches: dict[tuple[int, int], np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The cells to move at each step, and the (moving, fixed) pairs that guide them."""
    matched = {
        (i, j): len(np.unique(pairs[:, 0])) / len(batches[i]) for (i, j), pairs in matches.items()
    }
    overlaps = [(max(matched[i, j], matched[j, i]), i, j) for i, j in matches if i < j]
    panorama = {i: [i] for i in range(len(batches))}
    turns: Counter[int] = Counter()
    for overlap, i, j in sorted(overlaps, reverse=True):
        turns.update((i, j))
        if overlap <= MIN_OVERLAP or min(turns[i], turns[j]) > MAX_ALIGNMENTS:
            continue
        # Batch i moves. A lone batch joins a panorama; of two lone batches the smaller moves.
        if len(panorama[j]) == 1 and (len(panorama[i]) > 1 or len(batches[j]) <= len(batches[i])):
            i, j = j, i
        guides = panorama[j] if len(panorama[i]) == 1 else [j]
        yield (
            np.concatenate([batches[member] for member in panorama[i]]),
            np.concatenate([matches[i, guide] for guide in guides if (i, guide) in matches]),
        )
        joined = sorted({*panorama[i], *panorama[j]})
        panorama.update(dict.fromkeys(joined, joined))
