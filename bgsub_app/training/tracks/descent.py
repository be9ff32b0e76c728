"""Gradient descent on the tracker's networks, with PyTorch."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import relu, softplus

from bgsub_app.images import Array
from bgsub_app.tracking.networks import KINDS, Perceptron
from bgsub_app.training.tracks.examples import IGNORED, SOME_CLUTTER
from bgsub_kernels.tracking import verdicts

BATCH = 256
MEMBERS = 4
NOISE = 0.07  # standard deviations, added to each feature, since real footage is unlike the generated
DROPOUT = 0.05  # the share of features that are replaced by their means, for the same reason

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
    one, other, third = (forward(others.flatten().clamp(0))[:, 0].view(-1, 3) * (others >= 0)).T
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
    "chain": ((16, 1), _plain_loss),
}
"""The widths of each network's layers, and its loss."""


def fitted(name: str, features: Array, targets: Array, steps: int) -> Perceptron:
    """Several networks at once, each on its own batches. On real footage they err in different ways."""
    torch.manual_seed(0)
    (widths, loss), mean, spread = NETWORKS[name], features.mean(0), features.std(0) + 1e-3
    inputs, answers = torch.from_numpy((features - mean) / spread), torch.from_numpy(targets).long()
    shapes = list(pairwise((len(mean), *widths)))
    weights = [(torch.randn(MEMBERS, a, b) / (3 * a) ** 0.5).requires_grad_() for a, b in shapes]
    biases = [torch.zeros(MEMBERS, 1, b, requires_grad=True) for _, b in shapes]
    optimiser = torch.optim.AdamW([*weights, *biases], weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    noise = NOISE * torch.randn(6 * MEMBERS * BATCH, len(mean))
    kept = (torch.rand_like(noise) >= DROPOUT).float()

    def forward(drawn: Tensor) -> Tensor:
        start = int(torch.randint(len(noise) - len(drawn), ()))
        some = slice(start, start + len(drawn))
        values = torch.addcmul(noise[some], inputs.index_select(0, drawn), kept[some]).view(
            MEMBERS, -1, len(mean)
        )
        for depth, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            values = torch.baddbmm(bias, relu(values) if depth else values, weight)
        return values.flatten(0, 1)

    for _ in range(steps):
        drawn = torch.randint(len(inputs), (MEMBERS * BATCH,))
        optimiser.zero_grad()
        loss(forward, drawn, answers[drawn]).backward()
        optimiser.step()
        schedule.step()
    first, *rest = (torch.cat(each, 1).detach().numpy() for each in zip(weights, biases, strict=True))
    first[:, :-1] /= spread[:, None]
    first[:, -1] -= mean @ first[:, :-1]
    return Perceptron((first, *rest))
