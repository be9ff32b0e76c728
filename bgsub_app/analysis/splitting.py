"""Two objects that came as one, told from one object that falls into pieces."""

import math

from bgsub_app.analysis.regions import Point, Region
from bgsub_app.analysis.sizes import UsualSizes
from bgsub_app.analysis.working import WorkingFrame

LIKENESS = 0.45  # the least ratio of the two areas: a smaller part is a head, a bag or a shadow
UPRIGHT = 1.6  # height over width, from which a part looks like a whole figure
LEAST_WAY = 0.1  # of a part's size: how far the two must go before their gap can be judged
LONGER_WAY = 0.5  # the same for a part that is much the smaller, and so may be a cab or a trailer
GAP_FOLLOWS = 0.6  # the share of that way which the gap goes too; a post's gap stays where it is


class Splitting:
    """Watches the two largest regions of one track."""

    def __init__(self) -> None:
        self._first: tuple[Point, Point] | None = None
        self._time = -math.inf

    def are_two(
        self, one: Region, other: Region, frame: WorkingFrame, sizes: UsualSizes, expected: bool
    ) -> bool:
        """Whether the smaller, `other`, looks like a whole object, and their gap travels with them.

        If another object is `expected`, any part of a like size may be it.
        """
        if frame.time - self._time > 1.5 * frame.interval:
            self._first = None
        self._time, is_like = frame.time, other.area >= LIKENESS * one.area
        if not ((is_like and (expected or _stand_abreast(one, other))) or sizes.is_whole(other, frame.size)):
            return False
        gap, middle = _between(one, other)
        old_gap, old_middle = self._first = self._first or (gap, middle)
        way = middle[0] - old_middle[0], middle[1] - old_middle[1]
        along, length = (gap[0] - old_gap[0]) * way[0] + (gap[1] - old_gap[1]) * way[1], math.hypot(*way)
        return (
            length >= (LEAST_WAY if is_like else LONGER_WAY) * math.sqrt(other.area)
            and along >= GAP_FOLLOWS * length**2
        )


def _stand_abreast(one: Region, other: Region) -> bool:
    dx, dy = (abs(a - b) for a, b in zip(one.centroid, other.centroid, strict=True))
    return dx > dy and all(each.box[3] >= UPRIGHT * each.box[2] for each in (one, other))


def _between(one: Region, other: Region) -> tuple[Point, Point]:
    """The middle of the gap between two boxes, and the middle of the box around both."""
    starts = [sorted((one.box[axis], other.box[axis])) for axis in (0, 1)]
    ends = [sorted(each.box[axis] + each.box[axis + 2] for each in (one, other)) for axis in (0, 1)]
    gap = (starts[0][1] + ends[0][0]) / 2, (starts[1][1] + ends[1][0]) / 2
    return gap, ((starts[0][0] + ends[0][1]) / 2, (starts[1][0] + ends[1][1]) / 2)
