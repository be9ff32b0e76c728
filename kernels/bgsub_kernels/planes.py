"""From a picture to what the model sees: uint8 planes `[y, channel, x]` of JPEG's Y, Cb and Cr."""

import numpy as np

from bgsub_kernels.fastmath import clip, fill
from bgsub_kernels.jit import Array, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes
from bgsub_kernels.rows import load, load_triples, prefetch, store, within
from bgsub_kernels.threads import distribute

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
    store(planes, (y, 0, x), (color[0] + 0.5, color[1] + (NEUTRAL + 0.5), color[2] + (NEUTRAL + 0.5)))


@kernel
def from_bgr(rows: Array, planes: Array, queue: int, start: int, stop: int) -> None:
    """`rows` is a uint8 BGR picture as height x (3 * width)."""
    stop = distribute(queue, start, stop)
    width = planes.shape[2]
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            prefetch(rows, (y + 1, 3 * x), 1)
            blue, green, red = load_triples(rows, (y, 3 * x))
            store_color(planes, y, x, ycbcr(blue, green, red))


@kernel
def from_larger_bgr(rows: Array, factor: int, planes: Array, queue: int, start: int, stop: int) -> None:
    """The same, with each pixel the mean of a `factor` x `factor` block, up to LARGEST_FACTOR."""
    stop = distribute(queue, start, stop)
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


@kernel
def from_decoded(
    planes: Array, decoded: tuple[Array, ...], boxes: Array, matrix: Array, queue: int, start: int, stop: int
) -> None:
    """From a decoder's three uint8 planes, each pixel from the sum of a box of each, of up to 256 values.

    For each plane, uint32 `boxes` has a row: their height, their width, the top of those in each row, and
    the left of those in each column. The 3 x 4 `matrix` takes the three sums and 1 to blue, green and red.
    """
    stop = distribute(queue, start, stop)
    height, width, m = len(planes), planes.shape[2], matrix
    scratch, sums = np.empty((2, decoded[0].shape[1]), np.uint16), np.empty((3, width), np.uint16)
    for y in range(start, stop):
        for channel in range(3):
            plane, box, picked = decoded[channel], boxes[channel], sums[channel]
            length, top, lefts = min(plane.shape[1], scratch.shape[1]), box[2 + y], box[2 + height :]
            down, across = scratch[0, :length], scratch[1, :length]
            fill(down, 0)
            fill(across, 0)
            for row in range(top, top + box[0]):
                values = plane[row]
                for i in range(length):
                    down[i] += values[i]
            for column in range(box[1]):
                further = down[column:]
                for i in range(further.size):
                    across[i] += further[i]
            for x in range(width):
                picked[x] = across[lefts[x]]
        for x in range(0, width, WIDTH):
            luma, blue, red = load(sums, (0, x), 3)
            color = ycbcr(
                _mix(m, 0, luma, blue, red), _mix(m, 1, luma, blue, red), _mix(m, 2, luma, blue, red)
            )
            store_color(planes, y, x, color)


@inline
def _mix(matrix: Array, row: int, luma: Lanes, blue: Lanes, red: Lanes) -> Lanes:
    return clip(matrix[row, 0] * luma + matrix[row, 1] * blue + matrix[row, 2] * red + matrix[row, 3], 0, 255)
