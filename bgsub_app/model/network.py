"""The context network: a small U-Net (Ronneberger, Fischer and Brox, 2015) on the first stage's evidence."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from bgsub_app.images import Array
from bgsub_app.model import channels
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_app.storage import AnyPath, atomic_write
from bgsub_kernels import network as kernels
from bgsub_kernels.pairs import LIMIT, UNIT

FOREGROUND, GHOST, LIGHT = range(3)
"""The outputs: an object; background that the model has wrong; background in another light."""

SHIPPED = Path(__file__).with_name("network.npz")
_RELU, _LINEAR = 0, -LIMIT
_WEIGHT_UNIT = 2**kernels.WEIGHT_BITS


@dataclass(frozen=True, eq=False)
class Network:
    """Its layers: a 1 x 1 convolution, 3 x 3 ones down the levels, as many up, and one to the outputs."""

    weights: tuple[Array, ...]
    """Float32 `[output channel, input channel, dy, dx]`."""
    biases: tuple[Array, ...]
    pixel: float
    """The weight of a pixel's own log-likelihood ratio, beside its cell's log-odds."""

    def __call__(self, features: Array, width: int, bands: Bands, buffers: Buffers) -> Array:
        """From the features of `width` cells a row to their log-odds, both in the form of `channels`."""
        layers, numbers = iter(self._blocked), count()

        def activations(height: int, depth: int, width: int) -> Array:
            return buffers.get(next(numbers), channels.shape(height, depth, width), np.int32)

        def convolve(source: Array, width: int, least: int) -> Array:
            weights, bias = next(layers)
            out = activations(len(source), bias.size, width)
            bands.run(kernels.convolve, (len(out) + 1) // 2, source, weights, bias, least, width, out)
            return out

        height = len(features)
        level = activations(height, self.biases[0].size, width)
        bands.run(kernels.project, height, features, *next(layers), width, level)
        skips = []
        for _ in range(len(self.weights) // 2 - 1):
            skips.append((level, width))
            height, width = (height + 1) // 2, (width + 1) // 2
            halved = activations(height, 2 * level.shape[1], width)
            bands.run(kernels.halve, height, level, width, halved)
            level = convolve(halved, width, _RELU)
        while skips:
            coarse = convolve(level, width, _LINEAR)
            level, width = skips.pop()
            bands.run(kernels.add_doubled, len(level), level, coarse, width)
        return convolve(level, width, _LINEAR)

    @cached_property
    def _blocked(self) -> list[tuple[Array, Array]]:
        layers: list[tuple[Array, Array]] = []
        for weights, bias in zip(self.weights, self.biases, strict=True):
            rows = np.einsum("tr,oirx->otix", kernels.TERMS, weights) if layers else weights.swapaxes(1, 2)
            whole = (rows * _WEIGHT_UNIT).round().astype(np.int16)
            # To the order block, term, pair, dx, output, and the two of a pair.
            split = whole.reshape(-1, kernels.BLOCK, rows.shape[1], rows.shape[2] // 2, 2, rows.shape[3])
            taps = split.transpose(0, 2, 3, 5, 1, 4).copy().view(np.int32).reshape(-1, kernels.BLOCK)
            start = (bias * UNIT + 0.5) * _WEIGHT_UNIT  # with half a step, which makes the shift round
            layers.append((taps, start.astype(np.int32).reshape(-1, kernels.BLOCK)))
        return layers

    def __reduce__(self) -> tuple[object, ...]:
        """By value alone, so that equal networks pickle alike."""
        arrays = (tuple(np.array(each, order="C") for each in part) for part in (self.weights, self.biases))
        return Network, (*arrays, self.pixel)

    def save(self, path: AnyPath) -> None:
        with atomic_write(path) as file:
            np.savez_compressed(file, *self.weights, *self.biases, self.pixel)

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        with np.load(path) as file:
            *arrays, pixel = file.values()
        return cls(tuple(arrays[: len(arrays) // 2]), tuple(arrays[len(arrays) // 2 :]), float(pixel))


@cache
def shipped() -> Network:
    return Network.load(SHIPPED)
