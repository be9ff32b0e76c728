"""From a picture to what the model sees: uint8 planes `[y, channel, x]` of JPEG's Y, Cb and Cr."""

import numpy as np

from bgsub_kernels.fastmath import fill, to_level
from bgsub_kernels.jit import Array, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes
from bgsub_kernels.rows import load, load_triples, prefetch, store, within

NEUTRAL = 128
# The sum of a block with this side just fits in 16 bits.
LARGEST_FACTOR = 16


@inline
def ycbcr(blue: Lanes, green: Lanes, red: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """With chroma centred on 0."""
    luma = 0.114 * blue + 0.587 * green + 0.299 * red
    return luma, 0.564 * (blue - luma), 0.713 * (red - luma)


@inline
def load_color(planes: Array, y: int, x: int) -> tuple[Lanes, Lanes, Lanes]:
    luma, blue, red = load(planes, (y, 0, x), 3)
    return luma, blue - NEUTRAL, red - NEUTRAL


@inline
def store_color(planes: Array, y: int, x: int, color: tuple[Lanes, Lanes, Lanes]) -> None:
    store(planes, (y, 0, x), (to_level(color[0]), to_level(color[1] + NEUTRAL), to_level(color[2] + NEUTRAL)))


@kernel
def from_bgr(rows: Array, planes: Array, start: int, stop: int) -> None:
    """`rows` is a uint8 BGR picture as height x (3 * width)."""
    width = planes.shape[2]
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            prefetch(rows, (y + 1, 3 * x), 1)
            blue, green, red = load_triples(rows, (y, 3 * x))
            store_color(planes, y, x, ycbcr(blue, green, red))


@kernel
def from_larger_bgr(rows: Array, factor: int, planes: Array, start: int, stop: int) -> None:
    """The same, with each pixel the mean of a `factor` x `factor` block, up to LARGEST_FACTOR."""
    length, width, share = rows.shape[1], planes.shape[2], 1 / (factor * factor)
    down, across = np.empty(length, np.uint16), np.empty(length, np.uint16)
    blocks, step = np.empty((3, width), np.uint16), np.uint64(3 * factor)
    for y in range(start, stop):
        fill(down, 0)
        fill(across, 0)
        for row in range(y * factor, (y + 1) * factor):
            for i in range(length):
                down[i] += rows[row, i]
        for column in range(factor):
            further = down[3 * column :]
            for i in range(further.size):
                across[i] += further[i]
        for x in range(np.uint64(width)):
            prefetch(rows, ((y + 1) * factor, x * 3 * factor * factor), 1)
            for channel in range(np.uint64(3)):
                blocks[channel, x] = across[step * x + channel]
        for x in range(0, width, WIDTH):
            blue, green, red = load(blocks, (0, x), 3)
            store_color(planes, y, x, ycbcr(blue * share, green * share, red * share))
