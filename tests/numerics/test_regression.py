import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from atlasmith.numerics.regression import variance_explained


@given(st.integers(0, 999), st.integers(1, 6))
def test_agrees_with_scikit_learn(seed, n_groups):
    random = np.random.default_rng(seed)
    groups, amounts = random.integers(n_groups, size=40), random.normal(size=(40, 2))
    scores = random.normal(size=(40, 4)) * [4, 3, 2, 1] + groups[:, None] + amounts[:, :1]
    one_hot = np.eye(n_groups)[groups]
    for covariate, design in (
        (groups, one_hot),
        (pd.Series(groups * 0.5, dtype="category"), one_hot),
        (groups.astype(str), one_hot),
        (amounts, amounts),
        (amounts[:, 0], amounts[:, :1]),
    ):
        fitted = LinearRegression().fit(design, scores).predict(design)
        expected = fitted.var(axis=0).sum() / scores.var(axis=0).sum()
        assert variance_explained(scores, covariate) == pytest.approx(expected, abs=1e-9)


def test_constants_explain_nothing():
    assert variance_explained(np.ones((7, 2)), np.arange(7)) == 0
    assert variance_explained(np.arange(14.0).reshape(7, 2), np.full(7, 0.1)) == 0
