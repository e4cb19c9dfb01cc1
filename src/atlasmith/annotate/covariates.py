"""How much of the variation between samples each covariate explains, within a cell type."""

import numpy as np
import pandas as pd

from atlasmith.numerics.regression import variance_explained

MIN_TYPE_CELLS = 50
MIN_SAMPLE_CELLS = 10

COLUMNS = ["cell_type", "covariate", "samples", "variance_explained", "by_chance"]


def covariate_variance(
    embedding: np.ndarray, types: pd.Series, samples: pd.Series, covariates: pd.DataFrame
) -> pd.DataFrame:
    """Regress each type's mean embedding per sample on each covariate alone.

    All arguments have one row a cell. `by_chance` is what a covariate with as many values explains
    on average when shuffled. One that gives every sample its own term explains everything whatever
    the data, so it has no row.
    """
    by_sample = covariates.groupby(pd.Categorical(samples), observed=True)
    described = by_sample.first().where(by_sample.nunique() == 1)
    points = pd.DataFrame(embedding, index=pd.Categorical(samples), dtype=np.float64)
    rows = []
    for cell_type, cells in points.groupby(pd.Categorical(types), observed=True):
        if len(cells) < MIN_TYPE_CELLS:
            continue
        grouped = cells.groupby(level=0, observed=True)
        means = grouped.mean()[grouped.size() >= MIN_SAMPLE_CELLS]
        for name, column in described.loc[means.index].items():
            known = column.notna().to_numpy()
            values = column[known]
            terms = values.nunique() - 1
            if pd.api.types.is_numeric_dtype(values):
                values, terms = values.astype(float), min(terms, 1)
            if 0 < terms < len(values) - 1:
                share = variance_explained(means.to_numpy()[known], values)
                rows.append((cell_type, name, len(values), share, terms / (len(values) - 1)))
    return pd.DataFrame(rows, columns=COLUMNS)
