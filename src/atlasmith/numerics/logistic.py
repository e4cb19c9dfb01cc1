"""Multinomial logistic regression with a ridge penalty, on dense or sparse features."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from atlasmith.numerics.matrices import Matrix, moments, product, transposed_product
from atlasmith.numerics.threads import serial_blas


@dataclass(frozen=True)
class Logistic:
    coefficients: np.ndarray
    intercepts: np.ndarray

    def log_probabilities(self, features: Matrix) -> np.ndarray:
        return log_softmax(product(features, self.coefficients) + self.intercepts, axis=1)


def fit_logistic(
    features: Matrix, labels: np.ndarray, weights: np.ndarray, ridge: float
) -> Logistic:
    """Minimise the weighted cross-entropies plus `ridge` / 2 times the squared coefficients."""
    mean, variance = (each.astype(np.float32) for each in moments(features))
    weights, cells = weights.astype(np.float32), np.arange(len(labels))
    # Centred features, and steps in units of the curvature, let L-BFGS settle far sooner.
    sizes = np.bincount(labels, weights)
    scale = (np.outer(np.append(variance, 1), sizes) / 4 + ridge) ** -0.5

    def unpack(flat: np.ndarray) -> Logistic:
        values = (flat.reshape(scale.shape) * scale).astype(np.float32)
        return Logistic(values[:-1], values[-1] - mean @ values[:-1])

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        model = unpack(flat)
        logs = model.log_probabilities(features)
        errors = np.exp(logs)
        errors[cells, labels] -= 1
        errors *= weights[:, None]
        sums = errors.sum(axis=0)
        slopes = transposed_product(features, errors) - np.outer(mean, sums)
        gradient = np.vstack([slopes + ridge * model.coefficients, sums]) * scale
        penalty = ridge / 2 * np.square(model.coefficients).sum(dtype=float)
        return penalty - (weights * logs[cells, labels]).sum(dtype=float), gradient.ravel()

    with serial_blas():
        options = {"maxiter": 100, "ftol": 1e-5}
        found = minimize(cost, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options)
    return unpack(found.x)
