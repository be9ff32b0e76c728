"""Which tiles of a frame need the mixture and the network.

A tile is one vector of cells wide and two cells high: 32 x 4 pixels. A map of tiles is uint8 `[y, x]`.
A kernel that takes one works on the active tiles, and leaves its output as it is in the others.
"""

from functools import lru_cache

import numpy as np

from bgsub_kernels import pairs
from bgsub_kernels.cells import COLOR, DIFFERENCE, mean_color
from bgsub_kernels.fastmath import fill
from bgsub_kernels.jit import Array, inline, kernel
from bgsub_kernels.lanes import WIDTH, bits
from bgsub_kernels.rows import load, prefetch, store, within
from bgsub_kernels.threads import distribute

QUIET, CHANGED, DUE = range(3)
"""CHANGED and DUE tiles are active. A DUE tile is a quiet tile whose turn it is."""

# A cell has changed if its luma, or its chroma, is further from the background than so many times its
# baseline and so many grey levels. Noise hardly gets that far.
LUMA_BASELINES, CHROMA_BASELINES, LEVELS = 4, 3, 3
# Log-odds of foreground above which the network follows a cell that shows no change.
UNSURE = -2.5
# A changed cell also activates the tiles within this many cells sideways, and within one up and down.
MARGIN = 2


@lru_cache(maxsize=8)
def all_tiles(height: int, width: int) -> Array:
    """For so many cells, the map of tiles in which all have changed. Callers share the array."""
    return np.full(((height + 1) // 2, -(-width // WIDTH)), CHANGED, np.uint8)


@inline
def tile_at(tiles: Array, y: int, x: int) -> int:
    """The state of the tile with the cell (y, x). Unsigned indices spare Numba a test of their sign."""
    return int(tiles[np.uint64(y) // np.uint64(2), np.uint64(x) // np.uint64(WIDTH)])


@inline
def any_active(tiles: Array, y: int) -> bool:
    """Whether any tile is active in the row of cells `y`."""
    found = 0
    for x in range(tiles.shape[1]):
        found |= tiles[y >> 1, x]
    return found != 0


@kernel
def pyramid(tiles: Array, out: Array) -> None:
    """In zeros `[level, y, x]`, mark the active tiles of cells that have been halved `level` times.

    A convolution spreads a change by one of these cells, so all that lie within so much are active too.
    """
    rows, columns = tiles.shape
    for y in range(rows):
        for x in range(columns):
            if tiles[y, x]:
                for level in range(len(out)):
                    down, across = (1 << level) >> 1, 1 if 1 << level > MARGIN else 0
                    top, low = max(y - down, 0) >> level, min(y + down, rows - 1) >> level
                    left, right = max(x - across, 0) >> level, min(x + across, columns - 1) >> level
                    marks = out[level]
                    marks[top, left] = marks[top, right] = marks[low, left] = marks[low, right] = 1


@kernel
def compare(
    planes: Array,
    background: Array,
    baselines: Array,
    outputs: Array,
    measures: Array,
    changed: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """Fill the colours in `measures`, and uint16 `changed[y, tile]` with a bit for each cell.

    A cell also counts as changed if the network's last `outputs` are unsure of it, or call it a ghost.
    """
    stop = distribute(queue, start, stop)
    width = measures.shape[2]
    in_row = (1 << min(width, WIDTH)) - 1
    for y in range(start, stop):
        top, low = 2 * y, min(2 * y + 1, len(planes) - 1)
        for column in range(0, width, WIDTH):
            x = within(column, width)
            prefetch(planes, (top + 2, 0, 2 * x), 6)
            prefetch(background, (top + 2, 0, 2 * x), 7)
            prefetch(measures, (y + 1, COLOR, x), 6)
            prefetch(baselines, (y + 1, DIFFERENCE, x), 2)
            color, known = mean_color(planes, top, low, x), mean_color(background, top, low, x)
            store(measures, (y, COLOR, x), (*color, *known))
            difference, chroma = load(baselines, (y, DIFFERENCE, x), 2)  # the first has the second twice
            in_luma = abs(color[0] - known[0]) > LUMA_BASELINES * (difference - 2 * chroma) + LEVELS
            in_chroma = (
                abs(color[1] - known[1]) + abs(color[2] - known[2]) > CHROMA_BASELINES * chroma + LEVELS
            )
            log_odds, ghost = pairs.unpacked(outputs, y, 0, x)
            found = bits(in_luma | in_chroma | (log_odds > UNSURE) | (ghost > 0))
            changed[y, column // WIDTH] = (found & in_row) >> (column - x)


@kernel
def activate(changed: Array, first: int, last: int, tiles: Array) -> None:
    """Mark tiles CHANGED around changed cells, and else DUE in rows `first` to `last`, cyclically."""
    rows, columns = tiles.shape
    for y in range(rows):
        fill(tiles[y], DUE if (y - first) % rows < last - first else QUIET)
    for y in range(len(changed)):
        for x in range(columns):
            cells = changed[y, x]
            if cells:
                left = max(x - (cells % 2**MARGIN > 0), 0)
                right = min(x + (cells >= 2 ** (WIDTH - MARGIN)), columns - 1)
                for row in (max(y - 1, 0) // 2, min((y + 1) // 2, rows - 1)):
                    tiles[row, left] = tiles[row, x] = tiles[row, right] = CHANGED
