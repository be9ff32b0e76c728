"""Where an object is while it comes or goes through the frame's edge.

The centre of what shows then moves at half the object's speed, and a sliver such as a bumper is not even
abreast of it.
"""

import numpy as np

from bgsub_app.images import Array
from bgsub_app.measures.paths import runs

SLIVER = 0.5  # of its size: an object that ends with less than this in view has passed through the edge
NEAR = 0.02  # of the frame: a mask may stop so far short of the edge that cuts its object off


def anchor_in_box(anchor: str) -> tuple[float, float]:
    """An object's position, as shares of its box's width and height."""
    return 0.5, 1 if anchor == "bottom" else 0.5


def _cut(starts: Array, sizes: Array, frame: Array | int) -> tuple[Array, Array]:
    """Whether each box is cut off at its start, and at its end."""
    return starts <= NEAR * frame, starts + sizes >= (1 - NEAR) * frame


def completed(positions: Array, boxes: Array, size: tuple[int, int], anchor: tuple[float, float]) -> Array:
    """For a velocity: positions that move with the side of the box that is in view. Arguments as below."""
    starts, sizes, share = boxes[:2], boxes[2:], np.reshape(anchor, (2, 1))
    hidden = sizes.max(axis=1, keepdims=True) - sizes
    before, after = _cut(starts, sizes, np.reshape(size, (2, 1)))
    return np.asarray(positions + (before * (share - 1) + after * share) * hidden)


def uncut(positions: Array, boxes: Array, size: tuple[int, int], anchor: tuple[float, float]) -> Array:
    """A track's positions (2 x N) as if the frame had no edge.

    `boxes` is 4 x N, and `anchor` the position's place in a box, as shares of its width and height.
    """
    result = positions.copy()
    for axis in range(2):
        starts, sizes = boxes[axis], boxes[2 + axis]
        for is_cut, share in zip(
            _cut(starts, sizes, size[axis]), (anchor[axis] - 1, anchor[axis]), strict=True
        ):
            for first, after in runs(is_cut):
                shown, whole = sizes[first:after], sizes[first:after].max()
                is_sliver = shown < SLIVER * whole
                if (first == 0 and is_sliver[0]) or (after == len(sizes) and is_sliver[-1]):
                    result[axis, first:after] += share * (whole - shown)
                    across, steps = result[1 - axis, first:after], np.arange(len(shown))
                    across[:] = np.interp(steps, steps[~is_sliver], across[~is_sliver])
    return result
