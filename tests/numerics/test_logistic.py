import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from atlasmith.numerics.logistic import fit_logistic


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("seed", range(3))
def test_probabilities_are_scikit_learns(kind, seed):
    random = np.random.default_rng(seed)
    labels, weights = random.choice(4, 400, p=[0.6, 0.25, 0.1, 0.05]), random.uniform(0.5, 2, 400)
    features = random.poisson(random.lognormal(0, 0.5, (4, 25))[labels]).astype(np.float32)
    model = fit_logistic(kind(features), labels, weights, 30)
    peer = LogisticRegression(C=1 / 30, tol=1e-8, max_iter=1000).fit(features, labels, weights)
    found = np.exp(model.log_probabilities(kind(features)))
    np.testing.assert_allclose(found, peer.predict_proba(features), atol=0.02)
