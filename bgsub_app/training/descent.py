"""Stochastic gradient descent on the context network, in PyTorch."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from bgsub_app.images import Array
from bgsub_app.model.network import Network
from bgsub_app.training.examples import Example
from bgsub_kernels.features import FEATURES
from bgsub_kernels.network import BLOCK

CHANNELS = 12, 16, 24, 24, 24
_BATCH, _SIDE = 12, 64
_RATE, _DECAY = 0.012, 0.03
# What the ghost and light outputs count for, beside the foreground.
_OTHER_OUTPUTS = 0.2


def train(random: Generator, pool: Sequence[Example], steps: int, start: Network | None = None) -> Network:
    """A network that makes the pool's targets likely, from `start` or from random weights."""
    torch.set_num_threads(1)  # which also makes it repeatable
    start = start or _random_network(random)
    # Descent is quicker on standardised features, and the first layer can take that in afterwards.
    seen = np.concatenate(
        [_crop(random, pool).features.reshape(-1, FEATURES) for _ in range(100)], dtype="f4"
    )
    mean, spread = seen.mean(0), seen.std(0) + 0.1
    start = _rescaled(start, spread, mean)
    shapes = [each.transpose(0, 2, 3, 1).shape for each in start.weights]
    matrices = [torch.tensor(each.transpose(0, 2, 3, 1).reshape(len(each), -1)) for each in start.weights]
    biases, pixel = [torch.tensor(each) for each in start.biases], torch.tensor(start.pixel)
    for each in (*matrices, *biases, pixel):
        each.requires_grad_()
    optimisers = [
        torch.optim.Muon(matrices[:-1], _RATE, _DECAY, momentum=0.9),
        torch.optim.AdamW([matrices[-1], *biases, pixel], _RATE / 3, (0.9, 0.99), weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / 50, 1, 1.4 * (1 - step / steps))
        )
        for each in optimisers
    ]

    def weights() -> list[Tensor]:
        return [each.view(shape).permute(0, 3, 1, 2) for each, shape in zip(matrices, shapes, strict=True)]

    for _ in range(steps):
        crops = zip(*(_crop(random, pool)[:3] for _ in range(_BATCH)), strict=True)
        inputs, cells, pixels = (torch.from_numpy(np.stack(each)).float() for each in crops)
        inputs.sub_(torch.from_numpy(mean)).div_(torch.from_numpy(spread))
        _loss(_forward(inputs.permute(0, 3, 1, 2), weights(), biases), pixel, cells, pixels).backward()
        torch.nn.utils.clip_grad_norm_([*matrices, *biases, pixel], 1)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    layers, offsets = (tuple(each.detach().numpy().copy() for each in part) for part in (weights(), biases))
    found = Network(layers, offsets, pixel.item())
    return _rescaled(found, 1 / spread, -mean / spread)


def _forward(inputs: Tensor, weights: list[Tensor], biases: list[Tensor]) -> Tensor:
    layers = zip(weights, biases, strict=True)

    def convolve(source: Tensor) -> Tensor:
        return functional.conv2d(functional.pad(source, (1, 1, 1, 1), "replicate"), *next(layers))

    level, skips = functional.conv2d(inputs, *next(layers)).relu_(), []
    for _ in CHANNELS[1:]:
        skips.append(level)
        level = convolve(functional.avg_pool2d(level, 2)).relu_()
    while skips:
        level = (_doubled(convolve(level)) + skips.pop()).relu_()
    return convolve(level)


def _doubled(values: Tensor) -> Tensor:
    return functional.interpolate(values, scale_factor=2, mode="bilinear")


def _loss(outputs: Tensor, pixel: Tensor, cells: Tensor, pixels: Tensor) -> Tensor:
    """Cross-entropy. A crop full of objects counts for less, as it does in a mean of F-measures."""
    target, counts, ratio = pixels.permute(3, 0, 1, 2).contiguous()
    share = (1 + (target * counts).sum((1, 2), keepdim=True) / 400).rsqrt()
    log_odds = _doubled(outputs[:, :1].contiguous())[:, 0] + pixel * ratio
    loss = functional.binary_cross_entropy_with_logits
    others = loss(outputs.permute(0, 2, 3, 1)[..., 1:3], cells[..., :2], cells[..., 2:] * share[..., None])
    return 30 * (loss(log_odds, target, counts * share) + 2 * _OTHER_OUTPUTS * others)


def _crop(random: Generator, pool: Sequence[Example]) -> Example:
    """Of a random example, turned or mirrored at random. Most lie where there is an object."""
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
    (top, left), (down, across), transposes = (
        corner,
        random.choice([1, -1], 2, p=[0.6, 0.4]),
        random.random() < 0.3,
    )

    def cut(values: Array, scale: int) -> Array:
        part = values[scale * top :, scale * left :][: scale * _SIDE, : scale * _SIDE]
        part = part.view(f"V{part.strides[1]}")[::down, ::across]  # whole pixels copy far more quickly
        return np.ascontiguousarray(part.swapaxes(0, 1) if transposes else part).view(values.dtype)

    return Example(cut(example.features, 1), cut(example.cells, 1), cut(example.pixels, 2))


def _random_network(random: Generator) -> Network:
    down = [(after, before, 3, 3) for before, after in pairwise(CHANNELS)]
    up = [(before, after, 3, 3) for after, before, *_ in reversed(down)]
    shapes = [(CHANNELS[0], FEATURES, 1, 1), *down, *up, (BLOCK, CHANNELS[0], 3, 3)]
    weights = [
        random.standard_normal(each, np.float32) / np.float32(np.prod(each[1:]) ** 0.5) for each in shapes
    ]
    biases = [np.zeros(each[0], np.float32) for each in shapes]
    weights[-1] *= 0.1
    biases[-1] -= 3
    return Network(tuple(weights), tuple(biases), 0.05)


def _rescaled(network: Network, factor: Array, offset: Array) -> Network:
    """One that gives for x what this one gives for factor * x + offset."""
    first = network.weights[0]
    bias = network.biases[0] + first[..., 0, 0] @ offset
    return Network(
        (first * factor[:, None, None], *network.weights[1:]), (bias, *network.biases[1:]), network.pixel
    )
