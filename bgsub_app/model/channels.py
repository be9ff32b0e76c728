"""The network's inputs and outputs as NumPy sees them. The kernels hold them as `bgsub_kernels.pairs`."""

import numpy as np

from bgsub_app.images import Array
from bgsub_kernels.pairs import LIMIT, UNIT, padded


def shape(height: int, channels: int, width: int) -> tuple[int, int, int]:
    """The shape of the int32 array that holds so many channels."""
    return height, channels // 2, padded(width)


def steps(pairs: Array, channel: int, width: int) -> Array:
    """An int16 view `[y, x]` of one channel, in steps of 1 / UNIT."""
    return pairs.view(np.int16)[:, channel // 2, 2 + channel % 2 : 2 + 2 * width : 2]


def values(pairs: Array, channel: int, width: int) -> Array:
    """One channel as float32 `[y, x]`."""
    return steps(pairs, channel, width) * np.float32(1 / UNIT)


def unpack(pairs: Array, width: int) -> Array:
    """All channels as float32 `[channel, y, x]`."""
    return np.stack([values(pairs, channel, width) for channel in range(2 * pairs.shape[1])])


def pack(channels: Array) -> Array:
    """The inverse of `unpack`."""
    whole = np.clip(channels * UNIT, -LIMIT, LIMIT).round().astype(np.int16)
    count, height, width = whole.shape
    wide = np.pad(whole, [(0, 0), (0, 0), (1, padded(width) - width - 1)], "edge")
    return wide.reshape(count // 2, 2, height, -1).transpose(2, 0, 3, 1).copy().view(np.int32)[..., 0]
