"""The pixels of a group's regions, divided among its tracks by expectation-maximisation.

An object is an ellipse with a colour histogram for each of its BANDS, from top to bottom, and it carries its
pixels along at its velocity. Unlike the
components of a plain mixture, objects hide each other. So the E-step gives two probabilities: that a pixel
shows an object, and that the object covers it, seen or not. The M-step centres the object on what it covers.
"""

import math

import numpy as np

from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.tracking.tables import BANDS, BINS

X, Y, COLOR, OWNER, LUMA, COLUMNS = range(6)
"""Of the sampled points. The owner is the index of the track that a point most probably shows."""

POINTS = 128  # sampled for each object: its centre is then right to a fiftieth of its size
ITERATIONS = 5  # from a predicted place, more change nothing
BAND_EDGE = 0.53  # standard deviations from the centre, which cut an ellipse into thirds
UNSEEN_COLOR = 0.01  # added to each bin's probability, since light changes and the far side comes into view
CHANGE = 14  # grey levels: more than noise
UNFOLLOWED = 0.15  # the likelihood of a change that an object's velocity does not explain, as of a limb
IN_BOX = 0.6  # the probability of covering a point from which an object's box holds it

# Bins are narrow where most coats and clothes are: dark, and nearly grey.
_LEVELS = np.arange(256)
LUMA_BINS = np.minimum(np.log1p(_LEVELS / 32) * 4, 7).astype(np.uint8)
CHROMA_BINS = np.clip((_LEVELS - 128) / 11 + 2.5, 0, 4).astype(np.uint8)


@inline
def luma_at(planes: Array, x: float, y: float) -> float:
    """Of the nearest pixel in the frame."""
    row, column = min(max(round(y), 0), len(planes) - 1), min(max(round(x), 0), planes.shape[2] - 1)
    return float(planes[row, 0, column])


@inline
def band(dy: Scalar, variance: Scalar) -> Scalar:
    return 1 if dy * dy < BAND_EDGE**2 * variance else 0 if dy < 0 else 2


@inline
def _sample(
    first: int, whole: Scalar, step: int, regions: Array, labels: Array, planes: Array, out: Array
) -> int:
    """Fill `out` with the points of a group on a grid. Returns their number."""
    count = 0
    for y in range(int(whole.top) + step // 2, int(whole.bottom), step):
        for x in range(int(whole.left) + step // 2, int(whole.right), step):
            if labels[y, x] and regions[labels[y, x] - 1].group == first:
                chroma = 5 * CHROMA_BINS[planes[y, 1, x]] + CHROMA_BINS[planes[y, 2, x]]
                out[count, X], out[count, Y], out[count, OWNER] = x, y, first
                out[count, COLOR] = 25 * LUMA_BINS[planes[y, 0, x]] + chroma
                out[count, LUMA], count = planes[y, 0, x], count + 1
    return count


@inline
def fit(
    points: Array, tracks: Array, members: Array, before: Array, elapsed: float, shown: Array, covered: Array
) -> None:
    """Fill the two probabilities, members x points. `before` has the planes of `elapsed` seconds ago."""
    count, one = len(points), np.float32(1)
    likelihood, rows = np.empty((len(members), count), np.float32), np.empty((3, count), np.float32)
    xs, ys, totals, centres = rows[0], rows[1], rows[2], np.empty((len(members), 2), np.float32)
    for n in range(count):
        xs[n], ys[n] = points[n, X], points[n, Y]
    for k in range(len(members)):
        track, total = tracks[members[k]], 1e-6
        centres[k, 0], centres[k, 1] = track.x, track.y
        for index in range(BANDS * BINS):
            total += track.colors[index]
        for n in range(count):
            index = band(ys[n] - track.y, track.yy) * BINS + points[n, COLOR]
            likelihood[k, n] = track.colors[index] * BANDS / total + UNSEEN_COLOR
            change = points[n, LUMA] - luma_at(before, xs[n] - track.u * elapsed, ys[n] - track.v * elapsed)
            likelihood[k, n] *= UNFOLLOWED + 1 / (1 + (change / CHANGE) ** 2)
    for _ in range(ITERATIONS):
        for n in range(count):
            totals[n] = 1e-30
        for k in range(len(members)):
            track, x, y = tracks[members[k]], centres[k, 0], centres[k, 1]
            scale = 1 / (4 * (track.xx * track.yy - track.xy * track.xy))
            a, b, c = (
                np.float32(track.yy * scale),
                np.float32(-2 * track.xy * scale),
                np.float32(track.xx * scale),
            )
            for n in range(count):
                dx, dy = xs[n] - x, ys[n] - y
                radius = min(a * dx * dx + b * dx * dy + c * dy * dy, np.float32(1e4))
                outside = (radius * radius) * (radius * radius)
                # Heavy tails, so that a limb far from every ellipse goes to the nearest.
                shown[k, n] = likelihood[k, n] / (one + outside)
                covered[k, n] = one / (one + np.float32(2) * outside * outside)
                totals[n] += shown[k, n]
        for k in range(len(members)):
            for n in range(count):
                shown[k, n] /= totals[n]
                covered[k, n] = shown[k, n] + (one - shown[k, n]) * covered[k, n]
            mass, x, y = one, centres[k, 0], centres[k, 1]  # one point's worth, for an object that has none
            for n in range(count):
                mass, x, y = mass + covered[k, n], x + covered[k, n] * xs[n], y + covered[k, n] * ys[n]
            centres[k, 0], centres[k, 1] = x / mass, y / mass


@inline
def measure_part(points: Array, weights: Array, step: int, whole: Scalar, count: int, body: Scalar) -> None:
    """Set a body's area, moments and box from weighted points, of which `count` stand for the `whole`."""
    mass, x, y, xx, xy, yy = 1e-9, 0.0, 0.0, 0.0, 0.0, 0.0
    left, top, right, bottom = whole.right, whole.bottom, 0.0, 0.0
    for n in range(len(points)):
        weight, u, v = float(weights[n]), float(points[n, X]), float(points[n, Y])
        mass, x, y = mass + weight, x + weight * u, y + weight * v
        xx, xy, yy = xx + weight * u * u, xy + weight * u * v, yy + weight * v * v
        if weight > IN_BOX:
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    x, y, cell = x / mass, y / mass, step * step / 12
    body.area, body.x, body.y = whole.area * mass / count if right >= left else 0.0, x, y
    body.xx, body.xy, body.yy = xx / mass - x * x + cell, xy / mass - x * y, yy / mass - y * y + cell
    before, after = (step - 1) / 2, (step + 1) / 2
    body.left, body.top = max(left - before, whole.left), max(top - before, whole.top)
    body.right, body.bottom = min(right + after, whole.right), min(bottom + after, whole.bottom)


@inline
def grid_step(area: float, objects: int) -> int:
    return max(round(math.sqrt(area / (POINTS * objects))), 1)


@kernel
def divide(
    tracks: Array,
    wholes: Array,
    regions: Array,
    labels: Array,
    pictures: tuple[Array, ...],
    elapsed: float,
    bodies: Array,
    points: Array,
) -> int:
    """Fill the zeros `bodies`, the tracks' fresh colours, and `points`, whose number is returned.

    The first two `pictures` are the planes of this frame and of the one before.
    """
    used, members = 0, np.empty(len(tracks), np.int64)
    for t in range(len(tracks)):
        for index in range(BANDS * BINS):
            tracks[t].fresh[index] = 0
    for first in range(len(tracks)):
        if tracks[first].group != first:
            continue
        whole, count, member = wholes[first], 0, first
        while member >= 0:
            members[count], count, member = member, count + 1, tracks[member].next
        step = grid_step(whole.area, count)
        own = points[used : used + _sample(first, whole, step, regions, labels, pictures[0], points[used:])]
        used += len(own)
        if count == 1 or not len(own):
            bodies[first] = whole
            for n in range(len(own)):
                tracks[first].fresh[band(own[n, Y] - whole.y, whole.yy) * BINS + own[n, COLOR]] += 1
            continue
        weights = np.empty((2, count, len(own)), np.float32)
        shown, covered, layers = weights[0], weights[1], np.empty(len(own), np.float32)
        fit(own, tracks, members[:count], pictures[1], elapsed, shown, covered)
        for n in range(len(own)):
            best, layers[n] = 0, 0
            for k in range(count):
                best, layers[n] = k if shown[k, n] > shown[best, n] else best, layers[n] + covered[k, n]
            own[n, OWNER] = members[best]
        for k in range(count):
            bodies[members[k]] = whole
            body, fresh = bodies[members[k]], tracks[members[k]].fresh
            measure_part(own, covered[k], step, whole, len(own), body)
            mass, visible, alone = 1e-9, 0.0, 0.0
            for n in range(len(own)):
                mass, visible = mass + covered[k, n], visible + shown[k, n]
                alone += covered[k, n] * max(1 + covered[k, n] - layers[n], 0)
                # Squared, so that a doubtful point teaches little.
                fresh[band(own[n, Y] - body.y, body.yy) * BINS + own[n, COLOR]] += shown[k, n] ** 2
            body.own, body.shown, body.pieces = min(alone / mass, 0.999), visible / mass, 0
    return used
