"""The scVI and scANVI objectives, over the parameters of scvi-tools' own modules."""

from typing import Any

import torch
from torch.nn.functional import cross_entropy, mse_loss

from atlasmith.training.input_layer import input_layer
from atlasmith.training.likelihood import reconstruction_loss
from atlasmith.training.minibatch import Minibatch

CLASSIFIER_WEIGHT = 50
UNLIKELY = 0.05
"""In training, a label less probable than this is sampled instead of always evaluated."""


def first_layer(module: Any) -> torch.nn.Linear:
    return module.z_encoder.encoder.fc_layers[0][0]


def last_layer(module: Any) -> torch.nn.Linear:
    return module.decoder.px_scale_decoder[0]


def encoder_hidden(module: Any, part: Minibatch) -> torch.Tensor:
    first = first_layer(module)
    hidden = input_layer(first, part)
    for block in module.z_encoder.encoder.fc_layers:
        for layer in block:
            if layer is not None and layer is not first:
                hidden = layer(hidden)
    return hidden


def posterior_mean(module: Any, part: Minibatch) -> torch.Tensor:
    return module.z_encoder.mean_encoder(encoder_hidden(module, part))


def scvi_loss(module: Any, part: Minibatch, kl_weight: float) -> torch.Tensor:
    """The mean negative ELBO, with its KL term weighted."""
    return _negative_elbo(module, encoder_hidden(module, part), part, kl_weight)


def guided_loss(
    module: Any,
    part: Minibatch,
    guide: torch.Tensor,
    decoded: int,
    elbo_weight: float,
    kl_weight: float,
) -> torch.Tensor:
    """The mean squared distance from the guide, plus scVI's loss on the first `decoded` cells."""
    hidden = encoder_hidden(module, part)
    distance = mse_loss(module.z_encoder.mean_encoder(hidden), guide, reduction="sum") / len(guide)
    elbo = _negative_elbo(module, hidden[:decoded], part.head(decoded), kl_weight)
    return distance + elbo_weight * elbo


def label_loss(module: Any, part: Minibatch, labels: torch.Tensor) -> torch.Tensor:
    """The terms of scANVI's loss that its own layers decide, given the encoder and the labels."""
    with torch.no_grad():
        mean, _, _, z = _sample(module.z_encoder, encoder_hidden(module, part))
    return cross_entropy(module.classifier(mean), labels) + _label_cost(module, z, labels, 1).mean()


def scanvi_loss(
    module: Any, part: Minibatch, kl_weight: float, unlikely: float = 0.0
) -> torch.Tensor:
    """The mean negative ELBO with the label summed out. It uses no cell's real label.

    The sum runs two networks for every cell and label, mostly for labels of no weight. So a label
    of probability p < `unlikely` is kept with chance p / `unlikely` and weighted up to match, which
    leaves the expected loss and gradient unchanged.
    """
    _, variance, noise, z = _sample(module.z_encoder, encoder_hidden(module, part))
    reconstruction = _decode(module, z, part)
    if unlikely:
        log_p = module.classifier(z).log_softmax(dim=1)
        cost = _sampled_label_cost(module, z, log_p.exp(), kl_weight, unlikely)
    else:
        labels = torch.arange(module.n_labels, device=z.device).repeat_interleave(len(z))
        costs = _label_cost(module, z.repeat(module.n_labels, 1), labels, kl_weight)
        log_p = module.classifier(z).log_softmax(dim=1)
        cost = (costs.view(module.n_labels, -1).T * log_p.exp()).sum()
    label_kl = (log_p.exp() * (log_p - module.y_prior.log())).sum()
    # The 2π of this density cancels that of the one in `_label_cost`.
    log_q = -0.5 * (noise.square() + variance.log()).sum()
    return reconstruction + (log_q + cost + kl_weight * label_kl) / len(z)


def classification_loss(module: Any, part: Minibatch, labels: torch.Tensor) -> torch.Tensor:
    logits = module.classifier(posterior_mean(module, part))
    return CLASSIFIER_WEIGHT * cross_entropy(logits, labels)


def _negative_elbo(
    module: Any, hidden: torch.Tensor, part: Minibatch, kl_weight: float
) -> torch.Tensor:
    mean, variance, _, z = _sample(module.z_encoder, hidden)
    return _decode(module, z, part) + kl_weight * _kl_from_prior(mean, variance).mean()


def _sample(
    encoder: Any, hidden: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor]:
    mean = encoder.mean_encoder(hidden)
    variance = encoder.var_encoder(hidden).exp() + encoder.var_eps
    noise = torch.randn_like(mean)
    return mean, variance, noise, torch.addcmul(mean, noise, variance.sqrt())


def _kl_from_prior(mean: torch.Tensor, variance: torch.Tensor) -> torch.Tensor:
    return 0.5 * (mean.square() + variance - variance.log() - 1).sum(dim=1)


def _decode(module: Any, z: torch.Tensor, part: Minibatch) -> torch.Tensor:
    hidden = module.decoder.px_decoder(z, part.batches)
    return reconstruction_loss(last_layer(module)(hidden), module.px_r, part)


def _label_cost(
    module: Any, z: torch.Tensor, labels: torch.Tensor, kl_weight: float
) -> torch.Tensor:
    """−log p(z | z2, label) + weighted KL(z2), for each pair of a cell's z and a label."""
    encoder, decoder, labels = module.encoder_z2_z1, module.decoder_z1_z2, labels[:, None]
    mean, variance, _, z2 = _sample(encoder, encoder.encoder(z, labels))
    hidden = decoder.decoder(z2, labels)
    log_variance = decoder.var_decoder(hidden)
    misfit = (z - decoder.mean_decoder(hidden)).square() * (-log_variance).exp() + log_variance
    return 0.5 * misfit.sum(dim=1) + kl_weight * _kl_from_prior(mean, variance)


def _sampled_label_cost(
    module: Any, z: torch.Tensor, p: torch.Tensor, kl_weight: float, unlikely: float
) -> torch.Tensor:
    """Σ p·cost, as the likeliest label's cost plus the sampled others' excess over it."""
    with torch.no_grad():
        likeliest = p.argmax(dim=1)
        chance = (p / unlikely).clamp(max=1).scatter_(1, likeliest[:, None], 0)
        cells, others = (torch.rand_like(chance) < chance).nonzero(as_tuple=True)
    costs = _label_cost(module, torch.cat([z, z[cells]]), torch.cat([likeliest, others]), kl_weight)
    base, rest = costs[: len(z)], costs[len(z) :]
    return base.sum() + (p[cells, others] / chance[cells, others] * (rest - base[cells])).sum()
