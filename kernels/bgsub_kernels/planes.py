"""From a picture to what the model sees: uint8 planes `[y, channel, x]` of JPEG's Y, Cb and Cr."""

import numpy as np

from bgsub_kernels.fastmath import to_level
from bgsub_kernels.jit import Array, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, spread
from bgsub_kernels.rows import load, load_triples, prefetch, store, within

NEUTRAL = 128


@inline
def ycbcr(blue: Lanes, green: Lanes, red: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """With chroma centred on 0."""
    luma = 0.114 * blue + 0.587 * green + 0.299 * red
    return luma, 0.564 * (blue - luma), 0.713 * (red - luma)


@inline
def load_color(planes: Array, y: int, x: int) -> tuple[Lanes, Lanes, Lanes]:
    return load(planes, (y, 0, x)), load(planes, (y, 1, x)) - NEUTRAL, load(planes, (y, 2, x)) - NEUTRAL


@inline
def store_color(planes: Array, y: int, x: int, color: tuple[Lanes, Lanes, Lanes]) -> None:
    store(planes, (y, 0, x), to_level(color[0]))
    store(planes, (y, 1, x), to_level(color[1] + NEUTRAL))
    store(planes, (y, 2, x), to_level(color[2] + NEUTRAL))


@kernel
def from_bgr(rows: Array, planes: Array, start: int, stop: int) -> None:
    """`rows` is a uint8 BGR picture as height x (3 * width)."""
    width = planes.shape[2]
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            prefetch(rows, (y + 1, 3 * x))
            blue, green, red = load_triples(rows, (y, 3 * x))
            store_color(planes, y, x, ycbcr(blue, green, red))


@kernel
def from_larger_bgr(rows: Array, factor: int, planes: Array, start: int, stop: int) -> None:
    """The same, with each pixel the mean of a `factor` x `factor` block."""
    length, width = rows.shape[1], planes.shape[2]
    down, blocks = np.empty(length + WIDTH, np.uint16), np.empty(3 * width + WIDTH, np.float32)
    share = 1 / (factor * factor)
    for y in range(start, stop):
        for i in range(length):
            down[i] = rows[y * factor, i]
        for row in range(y * factor + 1, (y + 1) * factor):
            for i in range(length):
                down[i] += rows[row, i]
        for x in range(width):  # only the first three lanes count: the next pixel overwrites the rest
            block = spread(0)
            for pixel in range(x * factor, (x + 1) * factor):
                block += load(down, (3 * pixel,))
            store(blocks, (3 * x,), block)
        for x in range(0, width, WIDTH):
            blue, green, red = load_triples(blocks, (3 * x,))
            store_color(planes, y, x, ycbcr(blue * share, green * share, red * share))
