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
from bgsub_app.storage import AnyPath, atomic_write
from bgsub_kernels import network as kernels
from bgsub_kernels.lanes import WIDTH
from bgsub_kernels.pairs import LIMIT, UNIT
from bgsub_kernels.tiles import all_tiles, pyramid

FOREGROUND, GHOST, LIGHT = range(3)
"""The outputs: an object; background that the model has wrong; background in another light."""

SHIPPED = Path(__file__).with_name("network.npz")
OUTPUTS = "outputs"  # their name among the buffers
_RELU, _LINEAR = 0, -LIMIT
_WEIGHT_UNIT = 2**kernels.WEIGHT_BITS


class _Step(NamedTuple):
    """One call of a kernel, on what the step before has written."""

    kernel: Callable[..., None]
    level: int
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
        maps = np.zeros((self._levels, len(tiles), features.shape[2] // WIDTH), np.uint8)
        pyramid(tiles, maps)
        source = features
        for kernel, level, rows, name, shape, arguments in self._steps(len(features), width):
            out = buffers.get(name, shape, np.int32)
            bands.run(kernel, rows, source, out, maps[level], *arguments)
            source = out
        return source

    def shapes(self, height: int, width: int) -> dict[str, tuple[int, int, int]]:
        """The shapes of the buffers that the network fills for so many cells."""
        return {step.out: step.shape for step in self._steps(height, width)}

    @property
    def _levels(self) -> int:
        return len(self.weights) // 2

    @lru_cache(maxsize=8)  # noqa: B019
    def _steps(self, height: int, width: int) -> list[_Step]:
        (weights, bias), *rest = self._blocked
        layers, sizes = (
            iter(rest),
            [(-(-height >> level), -(-width >> level)) for level in range(self._levels)],
        )

        def convolve(out: str, level: int, least: int) -> _Step:
            (weights, bias), (rows, columns) = next(layers), sizes[level]
            shape = channels.shape(rows, bias.size, columns)
            return _Step(
                kernels.convolve, level, (rows + 1) // 2, out, shape, (columns, weights, bias, least)
            )

        shape = channels.shape(height, bias.size, width)
        steps = [_Step(kernels.project, 0, height, "down_0", shape, (width, weights, bias))]
        skips = []
        for level, (rows, columns) in enumerate(sizes[1:], 1):
            skips.append(steps[-1])
            shape = channels.shape(rows, 2 * steps[-1].shape[1], columns)
            steps.append(_Step(kernels.halve, level - 1, rows, f"halved_{level}", shape, (columns,)))
            steps.append(convolve(f"down_{level}", level, _RELU))
        for skip in reversed(skips):
            rows, columns = sizes[skip.level]
            steps.append(convolve(f"up_{skip.level}", skip.level + 1, _LINEAR))
            steps.append(skip._replace(kernel=kernels.add_doubled, rows=rows, arguments=(columns,)))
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
