"""Harmony (Korsunsky et al. 2019), by harmonypy, on components of globally scaled genes."""

import numpy as np
from harmonypy import run_harmony

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.numerics.pca import decompose, pca
from atlasmith.numerics.scaling import scale, sparse_scale
from atlasmith.numerics.threads import thread_count

COMPONENTS = 50


def harmony(data: MethodInput) -> Integration:
    if isinstance(data.values, np.ndarray):
        scores = pca(scale(data.values), COMPONENTS, data.seed).scores
    else:
        scaled, centre = sparse_scale(data.values)
        scores = decompose(scaled, COMPONENTS, centre, data.seed).scores
    if np.ptp(data.batches) == 0:
        return Integration(embedding=scores)
    result = run_harmony(
        scores.T,
        {"batch": data.batches},
        "batch",
        nclust=min(max(round(len(scores) / 30), 1), 100),  # Its own rule, but never 0.
        random_state=data.seed,
        ncores=thread_count(),
        verbose=False,
    )
    return Integration(embedding=np.ascontiguousarray(result.Z_corr, dtype=np.float32))
