"""The negative binomial loss and its gradient in one pass over sparse counts.

With inverse dispersion θ, mean μ = total · softmax(logits) and u = μ/θ, a count x costs
θ·log(1 + u) − x·log(u / (1 + u)) − log(Γ(x + θ) / (Γ(θ)·x!)). Only the first term is dense.
"""

import math
from typing import Any

import numba
import numpy as np
import torch
from scvi.distributions import NegativeBinomial

from atlasmith.training.minibatch import Minibatch

_SMALL_COUNT = 8
_LOG_ROOT_TAU = math.log(math.tau) / 2


def reconstruction_loss(
    logits: torch.Tensor, log_theta: torch.Tensor, part: Minibatch
) -> torch.Tensor:
    """The mean over cells of the negative log-likelihood of their measured genes."""
    logits = part.among_measured(logits)
    if part.cells.fused:
        return _Fused.apply(logits, log_theta, part)
    mean = logits.softmax(dim=1) * part.dense.sum(dim=1, keepdim=True)
    model = NegativeBinomial(mu=mean, theta=log_theta.exp())
    return -model.log_prob(part.dense).sum(dim=1).mean()


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, logits: torch.Tensor, log_theta: torch.Tensor, part: Minibatch
    ) -> torch.Tensor:
        counts = part.cells.counts
        shares, theta = logits.softmax(dim=1), log_theta.exp()
        totals = _totals(counts.indptr, counts.data, part.rows)
        # torch's logarithm is vectorised and numba's is not.
        logs = shares.div(theta).mul_(torch.from_numpy(totals)[:, None]).log1p_()
        exact = theta.double()
        loss, by_theta = _loss_and_gradients(
            counts.indptr,
            counts.indices,
            counts.data,
            part.rows,
            totals,
            shares.numpy(),
            logs.numpy(),
            theta.numpy(),
            exact.lgamma().numpy(),
            exact.digamma().numpy(),
        )
        ctx.gradients = (logs, torch.from_numpy(by_theta))
        return torch.tensor(loss, dtype=logits.dtype)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        by_logits, by_theta = ctx.gradients
        if grads[0].item() != 1:
            by_logits, by_theta = by_logits * grads[0], by_theta * grads[0]
        return by_logits, by_theta, None


@numba.njit(cache=True, nogil=True, fastmath=True)
def _totals(indptr: np.ndarray, data: np.ndarray, rows: np.ndarray) -> np.ndarray:
    totals = np.empty(len(rows), np.float32)
    for cell, row in enumerate(rows):
        totals[cell] = data[indptr[row] : indptr[row + 1]].sum()
    return totals


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")
def _loss_and_gradients(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    totals: np.ndarray,
    shares: np.ndarray,
    logs: np.ndarray,
    theta: np.ndarray,
    lgamma_theta: np.ndarray,
    digamma_theta: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The loss and its gradient by log θ. `logs` holds log(1 + u), then the gradient by logits."""
    n_cells, n_genes = shares.shape
    loss, by_theta = 0.0, np.zeros(n_genes, np.float32)
    by_mean = np.empty(n_genes, np.float32)
    scale = np.float32(1 / n_cells)
    for cell, row in enumerate(rows):
        total, dense_loss, pull = totals[cell], np.float32(0), np.float32(0)
        for gene in range(n_genes):
            mean = total * shares[cell, gene]
            cost = theta[gene] * logs[cell, gene]
            slope = theta[gene] * mean / (theta[gene] + mean)
            by_mean[gene] = slope
            by_theta[gene] += cost - slope
            dense_loss += cost
            pull += slope
        loss += float(dense_loss)
        product = 1.0
        for entry in range(indptr[row], indptr[row + 1]):
            gene, count = indices[entry], np.float64(data[entry])
            r, mu = np.float64(theta[gene]), np.float64(total * shares[cell, gene]) + 1e-8
            odds = mu / (r + mu)
            if count <= _SMALL_COUNT and count == int(count):
                # The gamma ratio is a short product, and many terms can share one logarithm.
                rising, derivative, power = r, 1.0, odds
                for k in range(1, int(count)):
                    derivative = derivative * (r + k) + rising
                    rising *= r + k
                    power *= odds / (k + 1)
                digammas = derivative / rising
                product *= rising * power
                if product < 1e-150 or product > 1e150:
                    loss -= math.log(product)
                    product = 1.0
            else:
                log_gamma, digamma = _log_gamma_and_slope(count + r)
                log_factorial = _log_gamma_and_slope(count + 1)[0]
                loss -= log_gamma - lgamma_theta[gene] - log_factorial + count * math.log(odds)
                digammas = digamma - digamma_theta[gene]
            push = count * (1 - odds)
            by_mean[gene] -= push
            by_theta[gene] += push - r * digammas
            pull -= np.float32(push)
        loss -= math.log(product)
        for gene in range(n_genes):
            logs[cell, gene] = scale * (by_mean[gene] - pull * shares[cell, gene])
    return loss / n_cells, by_theta * scale


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _log_gamma_and_slope(x: float) -> tuple[float, float]:
    """Recurrence up to 6, then the two asymptotic series, which share a logarithm."""
    log_shift, shift = 0.0, 0.0
    while x < 6:
        log_shift += math.log(x)
        shift += 1 / x
        x += 1
    log, inverse = math.log(x), 1 / x
    square = inverse * inverse
    log_gamma = (x - 0.5) * log - x + _LOG_ROOT_TAU + inverse * (1 / 12 - square * (1 / 360))
    slope = log - 0.5 * inverse - square * (1 / 12 - square * (1 / 120 - square * (1 / 252)))
    return log_gamma - log_shift, slope - shift
