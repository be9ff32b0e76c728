"""Connected components of a mask, as runs: rows of (y, first x, x after the last, component)."""

import numpy as np

from bgsub_kernels.jit import Array, Scalar, inline, kernel

LEFT, TOP, RIGHT, BOTTOM, AREA, SUM_X, SUM_Y, SUM_VALUES, MEASURES = range(9)


@inline
def _root(runs: Array, run: Scalar) -> Scalar:
    while runs[run, 3] != run:
        runs[run, 3] = runs[runs[run, 3], 3]
        run = runs[run, 3]
    return run


@kernel
def find(mask: Array, runs: Array) -> tuple[int, int]:
    """Fill `runs` with those of a uint8 mask, 8-connected. Returns the counts of runs and of components."""
    count = above = 0
    for y in range(len(mask)):
        row, first = mask[y], count
        pixels = 0
        for x in range(len(row)):
            pixels += row[x] != 0
        x = 0
        while pixels:
            while not row[x]:
                x += 1
            start = x
            while x < len(row) and row[x]:
                x += 1
            pixels -= x - start
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = y, start, x, count
            while above < first and runs[above, 2] < start:
                above += 1
            for other in range(above, first):
                if runs[other, 1] > x:
                    break
                one, two = _root(runs, other), _root(runs, count)
                runs[max(one, two), 3] = min(one, two)
            count += 1
        above = first
    components = 0
    for run in range(count):  # a run's parent comes before it, and so has its number already
        parent = runs[run, 3]
        runs[run, 3] = components if parent == run else runs[parent, 3]
        components += parent == run
    return count, components


@kernel
def measure(runs: Array, values: Array, out: Array) -> None:
    """Fill zeros, components x MEASURES."""
    for run in range(len(runs)):
        y, start, stop, c = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        if not out[c, AREA]:
            out[c, LEFT], out[c, TOP] = start, y
        out[c, LEFT], out[c, RIGHT], out[c, BOTTOM] = (
            min(out[c, LEFT], start),
            max(out[c, RIGHT], stop),
            y + 1,
        )
        total = 0.0
        for x in range(start, stop):
            total += values[y, x]
        out[c, AREA] += stop - start
        out[c, SUM_X] += (stop - start) * (start + stop - 1) / 2
        out[c, SUM_Y] += (stop - start) * y
        out[c, SUM_VALUES] += total


@kernel
def paint(runs: Array, numbers: Array, labels: Array) -> None:
    """Give each component its number, in `runs` and on its pixels."""
    for run in range(len(runs)):
        row, runs[run, 3] = labels[runs[run, 0]], numbers[runs[run, 3]]
        for x in range(runs[run, 1], runs[run, 2]):
            row[x] = runs[run, 3]


@kernel
def tally(runs: Array, levels: Array, cell: int, out: Array) -> None:
    """Fill zeros, components x levels, with counts of pixels by their level in a uint8 map of cells."""
    for run in range(len(runs)):
        row, counts = levels[runs[run, 0] // cell], out[runs[run, 3]]
        for x in range(runs[run, 1], runs[run, 2]):
            counts[row[np.uint32(x) // np.uint32(cell)]] += 1
