"""The baseline: principal components of the uncorrected values."""

import numpy as np

from atlasmith.methods.contract import Integration, MethodInput
from atlasmith.numerics.pca import pca


def unintegrated(data: MethodInput) -> Integration:
    return Integration(embedding=components(data))


def components(data: MethodInput) -> np.ndarray:
    return pca(data.values, seed=data.seed).scores if data.pcs is None else data.pcs
