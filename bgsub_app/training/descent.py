"""Stochastic gradient descent on the context network, in PyTorch."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from bgsub_app.images import Array
from bgsub_app.model.network import Network
from bgsub_app.training import symmetry
from bgsub_app.training.examples import RATIO_SCALE, UNIT, Example

_BATCH, _SIDE = 10, 64
# Muon's learning rates for the first layer and for the later ones, and Adam's for all else.
_FIRST_RATE, _RATE, _ADAM_RATE = 0.012, 0.005, 0.004
_DECAY, _MOMENTUM = 0.02, 0.9
# What the ghost and light outputs count for, beside the foreground.
_OTHER_OUTPUTS = 0.2


def train(random: Generator, pool: Sequence[Example], steps: int, start: Network | None = None) -> Network:
    """A network that makes the pool's targets likely, from `start` or from random weights."""
    torch.set_num_threads(1)  # which also makes it repeatable
    # Descent is quicker on standardised features, and the first layer can take that in afterwards.
    seen = np.concatenate([_crop(random, pool).features[::4, ::4] for _ in range(400)]) / np.float32(UNIT)
    mean, spread = seen.mean((0, 1)), seen.std((0, 1)) + 0.1
    start = _rescaled(start, spread, mean) if start else _random_network(random)
    weights, biases = ([torch.tensor(each) for each in part] for part in (start.weights, start.biases))
    pixel, momenta = torch.tensor(start.pixel), [torch.zeros_like(each) for each in weights[:-1]]
    parameters = [each.requires_grad_() for each in (*weights, *biases, pixel)]
    adam = torch.optim.Adam(parameters[len(momenta) :], betas=(0.9, 0.99), fused=True)
    scale, offset = torch.from_numpy(1 / (UNIT * spread)), torch.from_numpy(mean / spread)
    centres = [np.zeros(each.shape[1], np.float32) for each in weights]
    for step in range(steps):
        crops = zip(*(_crop(random, pool)[:3] for _ in range(_BATCH)), strict=True)
        inputs, cells, pixels = (torch.from_numpy(np.stack(each)) for each in crops)
        first = weights[0][..., 0, 0]
        level = functional.linear(inputs.float(), first * scale, biases[0] - first @ offset).relu_()
        outputs = _forward(level.permute(0, 3, 1, 2), weights[1:], biases[1:], centres[1:])
        _backward(outputs, pixel, cells, pixels)
        pace = min((step + 1) / 50, 1, 1.4 * (1 - step / steps))
        # Each layer descends as if its inputs were centred. Else most of the coarse levels' ReLUs die.
        for layer, bias, centre in zip(weights, biases, centres, strict=True):
            np.asarray(layer.grad)[...] -= np.outer(np.asarray(bias.grad), centre)[..., None, None]
        for each, ties in zip(parameters, symmetry.ties(), strict=False):
            each.grad = torch.from_numpy(np.asarray(each.grad).take(ties).mean(0))
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        for number, momentum in enumerate(momenta):
            change = _muon_step(weights[number], momentum, pace * (_RATE if number else _FIRST_RATE))
            weights[number].detach().numpy()[...] += change
            biases[number].detach().numpy()[...] -= change.sum((2, 3)) @ centres[number]
        adam.param_groups[0]["lr"] = pace * _ADAM_RATE
        adam.step()
        adam.zero_grad()
    found = symmetry.network([each.detach().numpy() for each in parameters[:-1]], pixel.item())
    return _rescaled(found, 1 / spread, -mean / spread)


def _muon_step(weights: Tensor, momentum: Tensor, rate: float) -> Array:
    """Muon (Jordan and others, 2024). PyTorch's own works in bfloat16, which is slow on most processors."""
    gradient, weights.grad = weights.grad, None
    assert gradient is not None
    update = gradient.lerp(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM).flatten(1).numpy()
    update /= np.linalg.norm(update) + 1e-7
    for _ in range(5):
        square = update @ update.T
        update = 3.4445 * update + (2.0315 * square @ square - 4.775 * square) @ update
    change: Array = -rate * (update.reshape(weights.shape) + _DECAY * weights.detach().numpy())
    return change


def _forward(level: Tensor, weights: list[Tensor], biases: list[Tensor], centres: list[Array]) -> Tensor:
    """From the first layer's activations to the outputs, which lack the outermost cells.

    `centres` follow the mean input of each layer but the last.
    """
    layers, skips = zip(weights, biases, centres, strict=True), []

    def convolve(source: Tensor) -> Tensor:
        layer, bias, centre = next(layers)
        centre += 0.1 * (source.detach()[:, :, ::2, ::2].mean((0, 2, 3)).numpy() - centre)
        return functional.conv2d(functional.pad(source, (1, 1, 1, 1), "replicate"), layer, bias)

    for _ in symmetry.LEVELS[1:]:
        skips.append(level)
        level = convolve(functional.avg_pool2d(level, 2)).relu_()
    while skips:
        level = (
            functional.interpolate(convolve(level), scale_factor=2, mode="bilinear").add_(skips.pop()).relu_()
        )
    return functional.conv2d(level, weights[-1], biases[-1])


def _backward(outputs: Tensor, pixel: Tensor, cells: Tensor, pixels: Tensor) -> None:
    """The gradient of cross-entropy. A crop full of objects counts for less, as in a mean of F-measures."""
    target, counts, ratio = pixels[:, 2:-2, 2:-2].permute(3, 0, 1, 2).contiguous().float().div_(UNIT)
    share = (1 + (target * counts).sum((1, 2), keepdim=True) / 400).rsqrt() * 30 / target.numel()
    log_odds = _doubling() @ outputs[:, 0].contiguous() @ _doubling().T + RATIO_SCALE * pixel * ratio
    known = cells[:, 1:-1, 1:-1].permute(0, 3, 1, 2).contiguous().float().div_(UNIT)
    others = outputs[:, 1:3].contiguous()
    errors = (
        log_odds.detach().sigmoid().sub_(target).mul_(counts).mul_(share),
        others.detach()
        .sigmoid()
        .sub_(known[:, :2])
        .mul_(known[:, 2:])
        .mul_(4 * _OTHER_OUTPUTS * share[:, None]),
    )
    torch.autograd.backward((log_odds, others), errors)


@cache
def _doubling() -> Tensor:
    """Bilinear enlarging as a matrix, which for one channel is quicker."""
    return functional.interpolate(torch.eye(_SIDE - 2)[None], scale_factor=2, mode="linear")[0].T.contiguous()


def _crop(random: Generator, pool: Sequence[Example]) -> Example:
    """A part of a random example. A third of the crops are put where there is an object."""
    example = pool[int(random.integers(len(pool)))]
    if min(example.cells.shape[:2]) < _SIDE:
        lack = [(0, max(_SIDE - side, 0)) for side in example.cells.shape[:2]]
        features, cells = (np.pad(each, [*lack, (0, 0)], "symmetric") for each in example[:2])
        example = Example(
            features, cells, np.pad(example.pixels, [*np.multiply(lack, 2), (0, 0)], "symmetric")
        )
    room = np.subtract(example.cells.shape[:2], _SIDE)
    corner = random.integers(room + 1)
    if random.random() < 0.35 and len(inside := np.argwhere(example.pixels[::4, ::4, 0])):
        corner = np.clip(2 * random.choice(inside) - random.integers(_SIDE, size=2), 0, room)
    top, left = corner
    window = np.s_[top : top + _SIDE, left : left + _SIDE]
    pixels = np.s_[2 * top : 2 * (top + _SIDE), 2 * left : 2 * (left + _SIDE)]
    return Example(example.features[window], example.cells[window], example.pixels[pixels])


def _random_network(random: Generator) -> Network:
    shapes = [each.shape[1:] for each in symmetry.ties()]
    weights = [
        random.standard_normal(each, np.float32) * np.float32(1.3 / np.prod(each[1:]) ** 0.5)
        for each in shapes[: len(shapes) // 2]
    ]
    biases = [np.zeros(len(each), np.float32) for each in weights]
    weights[-1] *= 0.1
    biases[-1] -= 3
    return symmetry.network(weights + biases, 0.05)


def _rescaled(network: Network, factor: Array, offset: Array) -> Network:
    """A network that gives for x what `network` gives for factor * x + offset."""
    first = network.weights[0]
    bias = network.biases[0] + first[..., 0, 0] @ offset
    return Network(
        (first * factor[:, None, None], *network.weights[1:]), (bias, *network.biases[1:]), network.pixel
    )
