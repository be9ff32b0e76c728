"""From a picture to what the model sees: uint8 planes `[y, channel, x]` of JPEG's Y, Cb and Cr."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import fill, to_level
from bgsub_kernels.jit import Array, Scalar, inline, kernel

NEUTRAL = 128


@inline
def _store(planes: Array, y: int, x: int, blue: Scalar, green: Scalar, red: Scalar) -> None:
    luma = f32(0.114) * blue + f32(0.587) * green + f32(0.299) * red
    planes[y, 0, x] = to_level(luma)
    planes[y, 1, x] = to_level(f32(NEUTRAL) + f32(0.564) * (blue - luma))
    planes[y, 2, x] = to_level(f32(NEUTRAL) + f32(0.713) * (red - luma))


@kernel
def from_bgr(rows: Array, planes: Array, start: int, stop: int) -> None:
    """`rows` is a uint8 BGR picture as height x (3 * width)."""
    for y in range(start, stop):
        row = rows[y]
        for x in range(planes.shape[2]):
            _store(planes, y, x, f32(row[3 * x]), f32(row[3 * x + 1]), f32(row[3 * x + 2]))


@kernel
def from_larger_bgr(rows: Array, factor: int, planes: Array, start: int, stop: int) -> None:
    """The same, with each pixel the mean of a `factor` x `factor` block."""
    length, width = rows.shape[1], planes.shape[2]
    down, across = np.empty(length, np.uint16), np.empty(length, np.float32)
    picked = np.empty((3, width), np.float32)
    share, step = f32(1 / factor**2), np.uint64(3 * factor)
    for y in range(start, stop):
        fill(down, np.uint16(0))
        for row in range(y * factor, (y + 1) * factor):
            for i in range(length):
                down[i] += rows[row, i]
        fill(across, f32(0))
        for shift in range(0, 3 * factor, 3):
            shifted = down[shift:]
            for i in range(length - shift):
                across[i] += f32(shifted[i])
        for channel in range(3):
            firsts = across[channel:]
            for x in range(width):
                picked[channel, x] = firsts[np.uint64(x) * step]
        for x in range(width):
            _store(planes, y, x, picked[0, x] * share, picked[1, x] * share, picked[2, x] * share)
