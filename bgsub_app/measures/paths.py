"""A noisy path made fit to measure: smoothed, then reduced to straight legs at constant speed.

Points are complex numbers, at equal steps of time. Tolerances are shares of the object's length.
"""

import numpy as np

from bgsub_app.images import Array

LEG_TOLERANCE = 0.05  # lengths by which a leg may leave the path: about the sway of a walk
REST_RADIUS = 0.1  # lengths within which a centre wanders while its object rests
SHARP_TURN = 0.2  # lengths of the second difference over the smoothing's reach: more than jitter gives
ROUNDED_OFF = 0.15  # of that difference: a little more than a parabola takes from a corner


def smoothed(values: Array, reach: int) -> Array:
    """By a parabola through `reach` samples on each side, which keeps bends (Savitzky and Golay, 1964).

    The ends stay where they are, so that a path can be smoothed piece by piece. `reach` is less than the
    number of values.
    """
    if reach < 2:
        return values
    weights = 3 * reach * (reach + 1) - 1 - 5 * np.arange(-reach, reach + 1) ** 2
    return np.convolve(_extended(values, reach), weights / weights.sum(), "valid")


def smoothed_path(points: Array, reach: int, lengths: Array) -> Array:
    """`smoothed` rounds a sharp turn off, so there a point goes back outwards, towards where it was seen."""
    smooth = smoothed(points, reach)
    if reach < 2:
        return smooth
    around = _extended(smooth, reach)
    turns = 2 * smooth - around[: -2 * reach] - around[2 * reach :]
    sharp = np.flatnonzero(np.abs(turns) > SHARP_TURN * lengths)
    smooth[sharp] += turns[sharp] * ((points - smooth)[sharp] / turns[sharp]).real.clip(0, ROUNDED_OFF)
    return smooth


def _extended(values: Array, reach: int) -> Array:
    """Continued straight on at both ends."""
    before, after = 2 * values[0] - values[reach:0:-1], 2 * values[-1] - values[-2 : -reach - 2 : -1]
    return np.concatenate([before, values, after])


def corners(points: Array, tolerance: Array) -> Array:
    """The indices of those points between which constant velocity stays within `tolerance` of the rest.

    Douglas and Peucker's method with the distance at equal times (Meratnia and de By, 2004), so that
    stopping is a corner too. Jitter within the tolerance adds no length, whatever the frame rate.
    """
    steps, kept = np.arange(len(points)), np.array([0, len(points) - 1])
    while True:
        errors = (np.abs(points - np.interp(steps, kept, points[kept])) / tolerance)[:-1]
        worst = np.repeat(np.maximum.reduceat(errors, kept[:-1]), np.diff(kept))
        added = np.flatnonzero((errors == worst) & (errors > 1))
        if not added.size:
            return kept
        kept = np.sort(np.concatenate([kept, added]))


def legs(points: Array, lengths: Array, start: complex) -> tuple[Array, Array]:
    """The indices at which legs meet, and the places there. A leg of rest has the same place at both ends.

    `start` is where the path before this one came to, or else the first point.
    """
    indices, places = [0], [start]
    for corner in corners(points, LEG_TOLERANCE * lengths)[1:].tolist():
        if abs(points[corner] - places[-1]) < REST_RADIUS * lengths[corner]:
            places.append(places[-1])
        elif (middle := (indices[-1] + corner) // 2) > indices[-1]:  # or a leg would cut its bend short
            indices.append(middle)
            places += [points[middle], points[corner]]
        else:
            places.append(points[corner])
        indices.append(corner)
    return np.array(indices), np.array(places)


def runs(flags: Array) -> Array:
    """N x 2: the first index of each run of true values, and the index after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
