"""Growing the foreground into the plain parts of an object that the model has taken for background.

Someone who is in view from the first frame differs from the background only along their outline, where they
fidget. A patch is a connected set of cells of nearly one colour that match the background. It is grown if
most of its outline moves, and the foreground has carried its colour past a part of that outline.
`grown` is uint8 `[y, x]`: for how many more checks each cell counts as foreground.
"""

import numpy as np

from bgsub_kernels.cells import COLOR, DIFFERENCE, KNOWN_COLOR
from bgsub_kernels.jit import Array, Scalar, inline, kernel

# Grey levels over all channels: the most between neighbours in a patch; the most between a cell and a
# background that it matches; and the height from which an edge has a full vote.
STEP, MATCH, CLEAR_EDGE = 8, 20, 40
# An edge moves if its baseline difference exceeds the patch's by this share of its height.
MOVING = 0.04
# The shares of its outline that must move, and have advanced: to grow a patch, and to keep it grown.
TO_GROW, TO_KEEP = (0.5, 0.1), (0.3, 0.03)
# Cells. Smaller patches are the gaps between leaves, and the network fills them where it should.
LEAST_AREA = 50
# The mean weight of the sides on a patch's outline. Fainter patches are paving and shadows.
LEAST_CLARITY = 0.6
# A patch that touches more sides of the picture is the wall behind someone, whose outline it shares.
MOST_SIDES = 2

_WAYS = (0, 1), (1, 0), (0, -1), (-1, 0)


@inline
def _distance(measures: Array, y: int, x: int, field: int, v: int, u: int) -> Scalar:
    """Between the frame's colour at (y, x), and the frame's or the background's at (v, u)."""
    y_, x_, v_, u_ = np.uint64(y), np.uint64(x), np.uint64(v), np.uint64(u)
    luma = abs(measures[y_, COLOR, x_] - measures[v_, field, u_])
    blue = abs(measures[y_, COLOR + 1, x_] - measures[v_, field + 1, u_])
    return luma + blue + abs(measures[y_, COLOR + 2, x_] - measures[v_, field + 2, u_])


@inline
def _matches(measures: Array, y: int, x: int) -> Scalar:
    return _distance(measures, y, x, KNOWN_COLOR, y, x) <= MATCH


@inline
def _any(row: Array) -> bool:
    found = 0
    for x in range(len(row)):
        found |= row[x]
    return found != 0


@inline
def _votes(measures: Array, baselines: Array, foreground: Array, y: int, x: int, dy: int, dx: int) -> Scalar:
    """The weight of a cell's side on an outline; and the same if it moves, and if it has advanced."""
    rows, columns = foreground.shape
    height, baseline, has_advanced = _distance(measures, y, x, KNOWN_COLOR, y + dy, x + dx), 0.0, False
    for far in range(1, 3):  # an edge is blurred over two cells
        v, u = min(max(y + far * dy, 0), rows - 1), min(max(x + far * dx, 0), columns - 1)
        step = _distance(measures, y, x, COLOR, v, u)
        height, baseline = max(height, step), max(baseline, baselines[v, DIFFERENCE, u])
        has_advanced |= foreground[v, u] > 0 and _distance(measures, y, x, KNOWN_COLOR, v, u) > step + MATCH
    moves = has_advanced or baseline - baselines[y, DIFFERENCE, x] > MOVING * height
    weight = min(height / CLEAR_EDGE, 1.0)
    return weight, weight * moves, weight * has_advanced


@inline
def _is_seed(measures: Array, baselines: Array, foreground: Array, y: int, x: int) -> bool:
    """Whether the foreground carries a cell's colour past one of its sides, as it does for few patches."""
    if not (0 < y < len(foreground) - 1 and 0 < x < foreground.shape[1] - 1):
        return False
    advanced = 0.0
    for dy, dx in _WAYS:
        if foreground[y + dy, x + dx] and not _matches(measures, y + dy, x + dx):
            advanced += _votes(measures, baselines, foreground, y, x, dy, dx)[2]
    return advanced > 0


@kernel
def grow(measures: Array, baselines: Array, foreground: Array, checks: int, least: int, grown: Array) -> None:
    """Judge each patch that has a cell in `grown`, or a seed in `foreground`, by flooding it.

    A patch that advances is grown for so many `checks`. While its outline only moves, they run down.
    A new one needs the `least` area, and more cells than its outline has sides, which a line has not.
    """
    rows, columns = grown.shape
    is_seen, patch = np.zeros(grown.shape, np.uint8), np.empty((grown.size, 2), np.int32)
    for top in range(rows):
        for left in range(columns if _any(foreground[top]) or _any(grown[top]) else 0):
            if (
                not (foreground[top, left] or grown[top, left])
                or is_seen[top, left]
                or not _matches(measures, top, left)
            ):
                continue
            if not (grown[top, left] or _is_seed(measures, baselines, foreground, top, left)):
                continue
            patch[0, 0], patch[0, 1], is_seen[top, left] = top, left, 1
            done, area, known, remaining, sides, length = 0, 1, 0, 0, 0, 0
            outline = moving = advanced = 0.0
            while done < area:
                y, x, done = patch[done, 0], patch[done, 1], done + 1
                known, remaining = known + (grown[y, x] > 0), max(remaining, grown[y, x])
                for way, (dy, dx) in enumerate(_WAYS):
                    v, u = y + dy, x + dx
                    if not (0 <= v < rows and 0 <= u < columns):
                        outline, length, sides = outline + 1, length + 1, sides | 1 << way
                    elif _distance(measures, y, x, COLOR, v, u) > STEP or not (
                        is_seen[v, u] or _matches(measures, v, u)
                    ):
                        votes = _votes(measures, baselines, foreground, y, x, dy, dx)
                        outline, moving, advanced = outline + votes[0], moving + votes[1], advanced + votes[2]
                        length += 1
                    elif not is_seen[v, u]:
                        patch[area, 0], patch[area, 1], is_seen[v, u], area = v, u, 1, area + 1
            was_grown = 2 * known > area
            least_moving, least_advanced = TO_KEEP if was_grown else TO_GROW
            touched = (sides & 1) + (sides >> 1 & 1) + (sides >> 2 & 1) + (sides >> 3)
            remaining = checks if advanced > least_advanced * outline else (remaining - 1) * was_grown
            is_object = area >= LEAST_AREA and touched <= MOST_SIDES and moving > least_moving * outline
            is_object &= was_grown or (area >= max(least, length) and outline > LEAST_CLARITY * length)
            for cell in range(area):
                grown[patch[cell, 0], patch[cell, 1]] = remaining * is_object


@kernel
def release(measures: Array, grown: Array) -> None:
    """Clear the cells that no longer match the background. The network judges those."""
    for y in range(len(grown)):
        for x in range(grown.shape[1] if _any(grown[y]) else 0):
            if grown[y, x] and not _matches(measures, y, x):
                grown[y, x] = 0


@kernel
def mark(measures: Array, grown: Array, least: int, log_odds: Array) -> None:
    """Raise the pixels' log-odds to `least` in grown cells that match, and in their blurred edge."""
    rows, columns = grown.shape
    for y in range(rows):
        for x in range(columns if _any(grown[y]) else 0):
            if grown[y, x] and _matches(measures, y, x):
                is_inside = 0 < y < rows - 1 and 0 < x < columns - 1
                is_inside = (
                    is_inside and min(grown[y - 1, x], grown[y + 1, x], grown[y, x - 1], grown[y, x + 1]) > 0
                )
                reach = 0 if is_inside else 2
                for v in range(max(2 * y - reach, 0), min(2 * y + 2 + reach, len(log_odds))):
                    for u in range(max(2 * x - reach, 0), min(2 * x + 2 + reach, log_odds.shape[1])):
                        log_odds[v, u] = max(log_odds[v, u], least)
