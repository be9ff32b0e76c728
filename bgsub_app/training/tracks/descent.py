"""Gradient descent on the tracker's networks, with PyTorch."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import relu, softplus

from bgsub_app.images import Array
from bgsub_app.tracking.networks import KINDS, Perceptron
from bgsub_app.training.tracks.examples import IGNORED, SOME_CLUTTER
from bgsub_kernels.tracking import verdicts

BATCH = 512
MEMBERS = 2
NOISE = 0.07  # standard deviations, added to each feature, since real footage is unlike the generated

Forward = Callable[[Tensor], Tensor]
"""From the indices of examples to the network's outputs."""


def _binary(odds: Tensor, targets: Tensor) -> Tensor:
    return (cross_entropy(odds, targets.clamp(0).float(), reduction="none") * (targets != IGNORED)).mean()


def _track_loss(forward: Forward, drawn: Tensor, targets: Tensor) -> Tensor:
    outputs, kinds = forward(drawn), targets[:, 0]
    logs = outputs[:, : len(KINDS)].log_softmax(1)
    logs = torch.column_stack([logs, logs[:, 1:].logsumexp(1)])
    assert logs.shape[1] - 1 == SOME_CLUTTER
    return 3 * _binary(outputs[:, verdicts.MOVING :], targets[:, 1:4]) - logs.gather(1, kinds[:, None]).mean()


def _link_loss(forward: Forward, drawn: Tensor, targets: Tensor) -> Tensor:
    """The right links must beat having none, and each exchange, as `Links.certainties` weighs them."""
    outputs, is_right, others = forward(drawn), targets[:, 0], targets[:, 1:]
    one, other, third = (forward(others.flatten())[:, 0].view(-1, 3) * (others >= 0)).T
    exchange = softplus(outputs[:, 0] + relu(third) - one - other) / (1 + (third > 0))
    return (
        torch.where(is_right > 0, softplus(-outputs[:, 0]), exchange).mean()
        + _binary(outputs[:, 1], is_right) / 4
    )


def _plain_loss(forward: Forward, drawn: Tensor, targets: Tensor) -> Tensor:
    return _binary(forward(drawn), targets)


NETWORKS = {
    "track": ((96, 48, verdicts.OUTPUTS), _track_loss),
    "pair": ((64, 32, 1), _plain_loss),
    "link": ((32, 2), _link_loss),
    "chain": ((1,), _plain_loss),
}
"""The widths of each network's layers, and its loss."""


def fitted(name: str, features: Array, targets: Array, steps: int) -> Perceptron:
    """The mean of several networks, side by side in one. On real footage they err in different ways."""
    members = [_member(name, features, targets, steps, seed).layers for seed in range(MEMBERS)]
    layers = []
    for depth, same in enumerate(zip(*members, strict=True)):
        weights = [each[:-1] for each in same]
        layer = np.vstack(
            [block_diag(*weights) if depth else np.hstack(weights), np.hstack([each[-1] for each in same])]
        )
        layers.append(layer)
    layers[-1] = np.mean(np.hsplit(layers[-1], MEMBERS), axis=0)
    return Perceptron(tuple(layers))


def _member(name: str, features: Array, targets: Array, steps: int, seed: int) -> Perceptron:
    torch.manual_seed(seed)
    (widths, loss), mean, spread = NETWORKS[name], features.mean(0), features.std(0) + 1e-3
    inputs, answers = torch.from_numpy((features - mean) / spread), torch.from_numpy(targets).long()
    layers = [torch.nn.Linear(a, b) for a, b in zip((len(mean), *widths), widths, strict=False)]
    network = torch.nn.Sequential(*(each for layer in layers for each in (torch.nn.ReLU(), layer)))[1:]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    noise = NOISE * torch.randn(20 * BATCH, len(mean))

    def forward(drawn: Tensor) -> Tensor:
        start = int(torch.randint(len(noise) - len(drawn), ()))
        return network(inputs[drawn] + noise[start : start + len(drawn)])

    for _ in range(steps):
        drawn = torch.randint(len(inputs), (BATCH,))
        optimiser.zero_grad()
        loss(forward, drawn, answers[drawn]).backward()
        optimiser.step()
        schedule.step()
    first, *rest = (
        np.vstack([each.weight.detach().numpy().T, each.bias.detach().numpy()]) for each in layers
    )
    first[:-1] /= spread[:, None]
    first[-1] -= mean @ first[:-1]
    return Perceptron((first, *rest))
