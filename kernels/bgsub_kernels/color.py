"""Quadratics of a pixel's colour, of which every colour model is made.

With (b, g, r) the levels less 128, a row of ten coefficients multiplies
1, b, g, r, bb, bg, br, gg, gr, rr. `rows` is a uint8 BGR picture as height x (3 * width).
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, MAX_LOG_ODDS, clip, exp, log, to_log_odds
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.threads import distribute

CENTRE = 128


@inline
def _held(c: Array) -> Scalar:
    """The coefficients as values, which stay in registers while a loop writes to memory."""
    return c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9]


@inline
def _quadratic(c: Scalar, blue: Scalar, green: Scalar, red: Scalar) -> Scalar:
    b, g, r = f32(blue) - f32(CENTRE), f32(green) - f32(CENTRE), f32(red) - f32(CENTRE)
    with_blue = c[1] + c[4] * b + c[5] * g + c[6] * r
    return c[0] + b * with_blue + g * (c[2] + c[7] * g + c[8] * r) + r * (c[3] + c[9] * r)


@kernel
def quadratic(rows: Array, coefficients: Array, out: Array, queue: int, start: int, stop: int) -> None:
    """One quadratic, as log-odds."""
    stop = distribute(queue, start, stop)
    c = _held(coefficients)
    for y in range(start, stop):
        row = rows[y]
        for x in range(out.shape[1]):
            value = _quadratic(c, row[3 * x], row[3 * x + 1], row[3 * x + 2])
            out[y, x] = clip(value, -MAX_LOG_ODDS, MAX_LOG_ODDS)


@kernel
def log_sum(rows: Array, coefficients: Array, out: Array, queue: int, start: int, stop: int) -> None:
    """log sum_k exp(quadratic_k): the log density of a mixture."""
    stop = distribute(queue, start, stop)
    components, width = len(coefficients), out.shape[1]
    levels, terms = np.empty((3, width), np.float32), np.empty((components, width), np.float32)
    largest, total = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(start, stop):
        row = rows[y]
        for x in range(width):
            levels[0, x], levels[1, x], levels[2, x] = row[3 * x], row[3 * x + 1], row[3 * x + 2]
        largest[:], total[:] = -1e30, 0
        for k in range(components):
            c = _held(coefficients[k])
            for x in range(width):
                terms[k, x] = term = _quadratic(c, levels[0, x], levels[1, x], levels[2, x])
                largest[x] = max(largest[x], term)
        for k in range(components):
            for x in range(width):
                total[x] += exp(terms[k, x] - largest[x])
        for x in range(width):
            out[y, x] = largest[x] + log(total[x])


@inline
def _place(row: Array, x: int) -> Scalar:
    """A colour's index in a table of all 2^24. Shades of one hue lie together, and so stay in the cache."""
    blue, green, red = np.int32(row[3 * x]), np.int32(row[3 * x + 1]), np.int32(row[3 * x + 2])
    return np.uint32((blue - green & 255) << 16 | (red - green & 255) << 8 | green)


@kernel
def tabulate(rows: Array, log_odds: Array, table: Array) -> None:
    """Store each pixel's log-odds under its colour, as int16."""
    for y in range(len(rows)):
        row = rows[y]
        for x in range(log_odds.shape[1]):
            table[_place(row, x)] = to_log_odds(log_odds[y, x])


@kernel
def look_up(rows: Array, table: Array, out: Array, queue: int, start: int, stop: int) -> None:
    stop = distribute(queue, start, stop)
    width = out.shape[1]
    places, found = np.empty(width, np.uint32), np.empty(width, np.int16)
    for y in range(start, stop):
        row = rows[y]
        for x in range(width):
            places[x] = _place(row, x)
        for x in range(width):
            found[x] = table[places[x]]
        for x in range(width):
            out[y, x] = f32(found[x]) * f32(1 / LOG_ODDS_UNIT)
