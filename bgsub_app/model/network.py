"""The context network: a small U-Net (Ronneberger, Fischer and Brox, 2015) on the first stage's evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from bgsub_app.images import Array
from bgsub_app.model import channels
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.preprocessing import all_tiles
from bgsub_app.storage import AnyPath, atomic_write
from bgsub_kernels import network as kernels
from bgsub_kernels.pairs import LIMIT, UNIT

FOREGROUND, GHOST, LIGHT = range(3)
"""The outputs: an object; background that the model has wrong; background in another light."""

SHIPPED = Path(__file__).with_name("network.npz")
OUTPUTS = "outputs"  # their name among the buffers
_RELU, _LINEAR = 0, -LIMIT
_WEIGHT_UNIT = 2**kernels.WEIGHT_BITS


class _Step(NamedTuple):
    """One call of a kernel, on what the step before has written."""

    kernel: Callable[..., None]
    rows: int
    out: str
    shape: tuple[int, int, int]
    arguments: tuple[object, ...]


@dataclass(frozen=True, eq=False)
class Network:
    """Its layers: a 1 x 1 convolution, 3 x 3 ones down the levels, as many up, and one to the outputs."""

    weights: tuple[Array, ...]
    """Float32 `[output channel, input channel, dy, dx]`."""
    biases: tuple[Array, ...]
    pixel: float
    """The weight of a pixel's own log-likelihood ratio, beside its cell's log-odds."""

    def __call__(
        self, features: Array, width: int, bands: Bands, buffers: Buffers, tiles: Array | None = None
    ) -> Array:
        """From the features of `width` cells a row to their log-odds, both in the form of `channels`.

        Outside the active `tiles`, each layer keeps what it has in `buffers`.
        """
        tiles = all_tiles(len(features), width) if tiles is None else tiles
        source = features
        for step in self._steps(len(features), width):
            out = buffers.get(step.out, step.shape, np.int32)
            bands.run(step.kernel, step.rows, source, out, tiles, *step.arguments)
            source = out
        return source

    def shapes(self, height: int, width: int) -> dict[str, tuple[int, int, int]]:
        """Of the buffers that it fills for so many cells."""
        return {step.out: step.shape for step in self._steps(height, width)}

    @lru_cache(maxsize=8)  # noqa: B019
    def _steps(self, height: int, width: int) -> list[_Step]:
        (weights, bias), *rest = self._blocked
        layers = iter(rest)

        def convolve(out: str, level: int, least: int) -> _Step:
            (weights, bias), (height, width) = next(layers), sizes[level]
            shape = channels.shape(height, bias.size, width)
            return _Step(
                kernels.convolve, (height + 1) // 2, out, shape, (width, level, weights, bias, least)
            )

        sizes = [(-(-height >> level), -(-width >> level)) for level in range(len(self.weights) // 2)]
        skips = [
            _Step(
                kernels.project,
                height,
                "down_0",
                channels.shape(height, bias.size, width),
                (width, weights, bias),
            )
        ]
        steps = skips.copy()
        for level, (rows, columns) in enumerate(sizes[1:], 1):
            shape = channels.shape(rows, 2 * skips[-1].shape[1], columns)
            skips.append(convolve(f"down_{level}", level, _RELU))
            steps += _Step(kernels.halve, rows, f"halved_{level}", shape, (columns, level - 1)), skips[-1]
        for level, (rows, columns) in reversed(list(enumerate(sizes[:-1]))):
            added = _Step(kernels.add_doubled, rows, skips[level].out, skips[level].shape, (columns, level))
            steps += convolve(f"up_{level}", level + 1, _LINEAR), added
        return [*steps, convolve(OUTPUTS, 0, _LINEAR)]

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
