"""The tracker's state, as arrays of records. Lengths are in working pixels, and times in seconds."""

import math
from typing import Any

import numpy as np

from bgsub_kernels.jit import Array, Scalar, inline

BANDS, BINS = 3, 200  # of a colour histogram: an object's top, middle and bottom; 8 lumas by 5 by 5 chromas
SHAPE_CUES, PICTURE_CUES = 16, 21
CUES = SHAPE_CUES + PICTURE_CUES
PIECES_CUE, OWN_CUE, STEPPED_CUE, CHANGED_CUE = 0, 1, SHAPE_CUES + 1, SHAPE_CUES + 3
KINDS = 6  # of thing that a track may follow
SIZE_CLASSES = 24  # by the natural logarithm of the area
GRID = 12  # cells across and down the frame, in which the usual size of an object is learned
SIZE_SUMS = 7  # in `sizes`, of a track's own samples or of all: of 1, of the squared log area, of `log_sizes`
MANY = 10  # beyond this, a count or a ratio tells the networks no more


def _record(floats: str, integers: str, **arrays: tuple[int, ...]) -> np.dtype[Any]:
    scalars = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()]
    sizes = [("sizes", "f8", (GRID, GRID, SIZE_SUMS))] if arrays else []  # whose differences must be exact
    return np.dtype([*scalars, *sizes, *((name, "f4", shape) for name, shape in arrays.items())], align=True)


BODY = _record(
    "area x y xx xy yy "  # the centroid and the covariance of its pixels
    "left top right bottom probability "
    "outline brightness "  # the mean absolute and the mean signed step in luma at its border
    "pieces "  # the share of its area outside its largest region
    "own shown",  # the shares that no other body covers, and in which it is the one in front
    "arena group",
)
"""Some pixels of one frame: a region, or all that belongs to one track. An area of 0 stands for none."""

TRACK = _record(
    "x y u v pp pv vv "  # a Kalman filter: position, velocity, and their covariance along either axis
    "agility "  # the logarithm of its process noise, for each pixel of its area
    "miss gain "  # the latest innovation's length, and the log-likelihood ratio of its latest region
    "area xx xy yy "  # its usual shape
    "slow_area largest last_area last_x last_y first_x first_y sampled_x sampled_y reach path was_at_edge "
    "born time moved "  # when it was first seen, last seen, and last seen to move
    "apart "  # for how long it has had no neighbour
    "joining "  # the evidence, in log-odds times seconds, that it is part of a neighbour
    "stirring "  # likewise, that it moves
    "part two "  # the probabilities that it is part of a neighbour, and that it is two objects
    "score inherited",  # the smoothed log-odds that it is an object, and those of its parent
    "serial frames misses clear arena "  # `clear` counts the successive frames with a clear view
    "parent absorber "  # the serials of the tracks that it parted from and that it joined, or 0
    "group next",  # the first and the next track among those that share its regions, or -1
    kinds=(KINDS,),  # the sums of its probabilities of each
    box=(4,),
    first_box=(4,),
    recent_box=(4,),
    slow_box=(4,),
    recent=(CUES,),  # the means of its cues over the last moment
    lasting=(CUES,),  # and over the last several seconds
    colors=(BANDS * BINS,),  # its usual histogram
    fresh=(BANDS * BINS,),  # that of this frame
    clear_colors=(BANDS * BINS,),  # the sum over its latest clear view
)

SCENE = _record(
    "width height time elapsed age "  # `elapsed` is since the frame before
    "agility noise",  # the mean of its objects' agilities, and the mean change of a pixel
    "serial",
    births=(SIZE_CLASSES,),  # tracks begun in a frame
    crowd=(
        SIZE_CLASSES,
        4,
    ),  # running sums over tracks of 1, the downward share of the speed, x and x squared
)
"""What has been learned about all tracks of one view."""


@inline
def unite(body: Scalar, other: Scalar) -> None:
    """Add the pixels of `other` to `body`."""
    if body.area == 0:
        body.left, body.top, body.right, body.bottom = other.left, other.top, other.right, other.bottom
    area = body.area + other.area
    share, dx, dy = other.area / area, other.x - body.x, other.y - body.y
    body.xx += share * (other.xx - body.xx + (1 - share) * dx * dx)
    body.xy += share * (other.xy - body.xy + (1 - share) * dx * dy)
    body.yy += share * (other.yy - body.yy + (1 - share) * dy * dy)
    body.pieces = 1 - max(body.area * (1 - body.pieces), other.area * (1 - other.pieces)) / area
    body.area, body.x, body.y, body.arena = area, body.x + share * dx, body.y + share * dy, other.arena
    body.left, body.top = min(body.left, other.left), min(body.top, other.top)
    body.right, body.bottom = max(body.right, other.right), max(body.bottom, other.bottom)
    body.probability += share * (other.probability - body.probability)
    body.outline += share * (other.outline - body.outline)
    body.brightness += share * (other.brightness - body.brightness)
    body.own += share * (other.own - body.own)
    body.shown += share * (other.shown - body.shown)


@inline
def axes(shape: Scalar) -> tuple[float, float]:
    """The variances along the long and the short axis of a body or a track."""
    mean, half = (shape.xx + shape.yy) / 2, math.hypot((shape.xx - shape.yy) / 2, shape.xy)
    return mean + half, max(mean - half, 1 / 12)


@inline
def squared_radius(shape: Scalar, dx: float, dy: float) -> float:
    """Of an offset from a shape's centre. It is 1 on the outline of an even ellipse, two deviations out."""
    across = shape.yy * dx * dx - 2 * shape.xy * dx * dy + shape.xx * dy * dy
    return float(across / (4 * (shape.xx * shape.yy - shape.xy * shape.xy)))


@inline
def fill(body: Scalar) -> float:
    """The logarithm of its area over that of the ellipse with its covariance."""
    major, minor = axes(body)
    return math.log(body.area / (4 * math.pi * math.sqrt(major * minor)))


@inline
def edges_touched(body: Scalar, scene: Scalar) -> tuple[bool, bool]:
    """Whether it touches a side of the frame, and whether the top or the bottom."""
    return body.left <= 0 or body.right >= scene.width, body.top <= 0 or body.bottom >= scene.height


@inline
def at_edge(body: Scalar, scene: Scalar) -> float:
    """1 if the frame's edge may cut it off, and else 0."""
    across, down = edges_touched(body, scene)
    return 1.0 if across or down else 0.0


@inline
def saturating(value: float) -> float:
    return math.log1p(min(value, MANY))


@inline
def size_class(area: float) -> int:
    return int(math.log1p(area))


@inline
def log_sizes(body: Scalar) -> tuple[float, ...]:
    """Of its area, and of its extents: along its long and short axes, and across and down the picture."""
    major, minor = axes(body)
    return (
        math.log(body.area),
        math.log(major) / 2,
        math.log(minor) / 2,
        math.log(body.xx) / 2,
        math.log(body.yy) / 2,
    )


@inline
def usual_size(body: Scalar, track: Scalar, scene: Scalar, out: Array) -> None:
    """Fill SIZE_SUMS values. First come its `log_sizes` less those of other objects seen near its place.

    Then come the spread of their areas, and how much has been seen of them.
    """
    cell = int(GRID * body.y / scene.height), int(GRID * body.x / scene.width)
    sums, own = scene.sizes[cell], track.sizes[cell]
    weight = sums[0] - own[0]
    is_known, share = weight > 1e-6 * sums[0], 1 / max(weight, 1e-12)
    for index, size in enumerate(log_sizes(body)):
        out[index] = is_known * (size - (sums[index + 2] - own[index + 2]) * share)
    variance = (sums[1] - own[1]) * share - ((sums[2] - own[2]) * share) ** 2
    out[SIZE_SUMS - 2], out[SIZE_SUMS - 1] = (
        is_known * math.sqrt(max(variance, 0)),
        saturating(max(weight, 0)),
    )


@inline
def share_of(elapsed: float, memory: float) -> float:
    """The weight of a new value in a running mean."""
    return -math.expm1(-elapsed / memory)


@inline
def similarity(one: Scalar, other: Scalar) -> Scalar:
    """The Bhattacharyya coefficient of two histograms, which need not add up to 1."""
    both, first, second = np.float32(0), np.float32(1e-6), np.float32(1e-6)
    for index in range(len(one)):
        first, second = first + one[index], second + other[index]
        if one[index] > 0:
            both += np.sqrt(one[index] * other[index])
    return np.float64(both / np.sqrt(first * second))
