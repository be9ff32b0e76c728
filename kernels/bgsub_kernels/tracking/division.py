"""The pixels of a group of regions, divided among the objects in it by expectation-maximisation.

An object is an ellipse with a colour histogram for each of its BANDS, from top to bottom. Unlike the
components of a plain mixture, objects hide each other. So the E-step gives two probabilities: that a pixel
shows an object, and that the object covers it, seen or not. The M-step centres the object on what it covers.
"""

import numpy as np

from bgsub_kernels.jit import Array, Scalar, inline, kernel

BANDS = 3
X, Y, XX, XY, YY, COVERED, SHOWN, OWN, LEFT, TOP, RIGHT, BOTTOM, MEASURES = range(13)
"""Centre, covariance, the share of the points covered, the shares of those shown and not shared, and box."""

ITERATIONS = 5  # from a predicted place, more change nothing
BAND_EDGE = 0.53  # standard deviations from the centre, which cut an ellipse into thirds
UNSEEN_COLOR = 0.01  # added to each bin's probability, since light changes and the far side comes into view
IN_BOX = 0.6  # the probability of covering a point from which an object's box holds it
LEAST_VARIANCE = 0.25  # pixels squared: that of a thing which is a pixel or two wide


@kernel
def sample(labels: Array, groups: Array, grids: Array, points: Array, starts: Array) -> None:
    """Fill `points` with the x and y of each group's pixels on its grid: left, top, right, bottom and step.

    `groups` has each label's group. Group g's points are those from starts[g] to starts[g + 1].
    """
    count = 0
    for g in range(len(grids)):
        step = grids[g, 4]
        for y in range(grids[g, 1], grids[g, 3], step):
            for x in range(grids[g, 0], grids[g, 2], step):
                if groups[labels[y, x]] == g:
                    points[count, 0], points[count, 1] = x, y
                    count += 1
        starts[g + 1] = count


@inline
def _fit(points: Array, bins: Array, shapes: Array, known: Array, shown: Array, covered: Array) -> None:
    """Move the centres in `shapes`, and fill the two probabilities, objects x points."""
    objects = len(shapes)
    for k in range(objects):
        for band in range(BANDS):
            total = 1e-6
            for color in range(known.shape[2]):
                total += known[k, band, color]
            for color in range(known.shape[2]):
                known[k, band, color] = known[k, band, color] * (1 / total) + UNSEEN_COLOR
    for _ in range(ITERATIONS):
        for k in range(objects):
            x, y, xx, xy, yy = shapes[k, X], shapes[k, Y], shapes[k, XX], shapes[k, XY], shapes[k, YY]
            scale = 1 / (4 * (xx * yy - xy * xy))  # the edge of an even ellipse is two deviations out
            for n in range(len(points)):
                dx, dy = points[n, 0] - x, points[n, 1] - y
                radius = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) * scale
                outside = (radius * radius) * (radius * radius)
                # Heavy tails, so that a limb far from every ellipse goes to the nearest.
                shown[k, n] = known[k, _band(dy, yy), bins[n]] / (1 + outside)
                covered[k, n] = 1 / (1 + 2 * outside * outside)
        for n in range(len(points)):
            total = 0.0
            for k in range(objects):
                total += shown[k, n]
            for k in range(objects):
                shown[k, n] *= 1 / total
                covered[k, n] = shown[k, n] + (1 - shown[k, n]) * covered[k, n]
        for k in range(objects):
            mass, x, y = 1.0, shapes[k, X], shapes[k, Y]  # one point's worth, for an object that has none
            for n in range(len(points)):
                weight = covered[k, n]
                mass, x, y = mass + weight, x + weight * points[n, 0], y + weight * points[n, 1]
            shapes[k, X], shapes[k, Y] = x / mass, y / mass


@inline
def _describe(points: Array, bins: Array, shown: Array, covered: Array, out: Array, colors: Array) -> None:
    for k in range(len(out)):
        mass, x, y, xx, xy, yy, visible, alone = 1e-9, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        left, top, right, bottom = 1e9, 1e9, -1.0, -1.0
        for n in range(len(points)):
            weight, u, v = covered[k, n], float(points[n, 0]), float(points[n, 1])
            mass, x, y = mass + weight, x + weight * u, y + weight * v
            xx, xy, yy = xx + weight * u * u, xy + weight * u * v, yy + weight * v * v
            own = weight
            for other in range(len(out)):
                own *= 1.0 if other == k else 1 - covered[other, n]
            visible, alone = visible + shown[k, n], alone + own
            if weight > IN_BOX:
                left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
        x, y = x / mass, y / mass
        out[k, X], out[k, Y], out[k, XY] = x, y, xy / mass - x * y
        out[k, XX], out[k, YY] = xx / mass - x * x + LEAST_VARIANCE, yy / mass - y * y + LEAST_VARIANCE
        out[k, COVERED], out[k, SHOWN], out[k, OWN] = mass / max(len(points), 1), visible / mass, alone / mass
        out[k, LEFT], out[k, TOP], out[k, RIGHT], out[k, BOTTOM] = left, top, right, bottom
        for n in range(len(points)):  # squared, so that a doubtful point teaches little
            colors[k, _band(points[n, 1] - y, out[k, YY]), bins[n]] += shown[k, n] * shown[k, n]


@inline
def _band(dy: Scalar, variance: Scalar) -> Scalar:
    return 1 if dy * dy < BAND_EDGE**2 * variance else 0 if dy < 0 else 2


@kernel
def divide(
    points: Array,
    bins: Array,
    starts: Array,
    firsts: Array,
    shapes: Array,
    known: Array,
    out: Array,
    colors: Array,
    owners: Array,
) -> None:
    """Divide each group's points, from starts[g], among its objects, from firsts[g].

    `bins` has each point's colour. An object in a group of several has a predicted x, y, xx, xy and yy in
    `shapes`, and colour counts in `known`, objects x BANDS x bins; both are overwritten. The zeros `out` and
    `colors` are filled with the objects' MEASURES, and with the counts of the colours that show of them.
    `owners` is given the object that each point most probably shows.
    """
    for g in range(len(starts) - 1):
        start, stop, first, last = starts[g], starts[g + 1], firsts[g], firsts[g + 1]
        own, seen, weights = points[start:stop], bins[start:stop], np.empty((2, last - first, stop - start))
        shown, covered = weights[0], weights[1]
        for n in range(stop - start):
            shown[0, n] = covered[0, n] = 1
        if last - first > 1:
            _fit(own, seen, shapes[first:last], known[first:last], shown, covered)
        _describe(own, seen, shown, covered, out[first:last], colors[first:last])
        for n in range(stop - start):
            best = 0
            for k in range(1, last - first):
                best = k if shown[k, n] > shown[best, n] else best
            owners[start + n] = first + best
