"""Whether a thing has gone somewhere, which digits, leaves and screens never do."""

import math

from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.regions import Box, Point, Region
from bgsub_app.analysis.working import WorkingFrame


class Journey:
    """Adds up a track's steps, in pixels.

    Attributes:
        displacement: From its first centroid to its latest.
        path: The length of the way between them.
    """

    def __init__(self, region: Region, parameters: TrackerParameters) -> None:
        self._parameters = parameters
        self._first = self._last = region
        self._steps = 0
        self._longest_step = self._reshaped = 0.0  # the second sums the steps at which its area jumped
        self._longest_thing = region.length
        self.displacement: Point = (0.0, 0.0)
        self.path = 0.0

    def add(self, region: Region) -> None:
        step = math.dist(region.centroid, self._last.centroid)
        areas = region.area, self._last.area
        self._reshaped += step * (min(areas) < self._parameters.steadiness * max(areas))
        self._steps, self._last, self.path = self._steps + 1, region, self.path + step
        self._longest_step = max(self._longest_step, step)
        self._longest_thing = max(self._longest_thing, region.length)
        (x, y), (first_x, first_y) = region.centroid, self._first.centroid
        self.displacement = x - first_x, y - first_y

    def has_travelled(self, frame: WorkingFrame, *, is_body: bool) -> bool:
        """By more than its length, or for a body by a good part of it; and not in one jump."""
        p, distance = self._parameters, math.hypot(*self.displacement)
        is_low_rate = frame.interval >= p.low_rate_interval
        if self._steps + 1 < (p.low_rate_frames if is_low_rate else p.travel_frames):
            return False
        if is_low_rate:  # a hop may well lead back to near the start
            return (
                self.path - self._longest_step >= p.travel * self._longest_thing
                and distance >= self._longest_thing
            )
        if self._longest_step > p.longest_step * distance:
            return False
        if distance >= p.travel * self._longest_thing:
            return True
        # A mask that grows in fragments shifts its box too, but by jumps.
        return (
            is_body
            and self._reshaped <= p.longest_step * distance
            and any(
                translation(self._first.box, self._last.box, axis, frame.size[axis])
                >= max(p.shift * self._last.box[axis + 2], p.least_shift * frame.diagonal)
                for axis in (0, 1)
            )
        )

    def flits(self, seconds: float, frame: WorkingFrame) -> bool:
        """Whether it is fast but keeps no course, like an insect before the lens."""
        p, distance = self._parameters, math.hypot(*self.displacement)
        is_fast = self.path > p.insect_speed * frame.diagonal * seconds
        keeps_course = distance >= max(p.straightness * self.path, p.crossing * frame.diagonal)
        return frame.interval < p.low_rate_interval and is_fast and not keeps_course


def translation(first: Box, last: Box, axis: int, extent: int) -> float:
    """How far both ends of a box have gone the same way. An end that the frame cuts off follows the other."""
    old_start, new_start = first[axis], last[axis]
    old_end, new_end = old_start + first[axis + 2], new_start + last[axis + 2]
    one, other = new_start - old_start, new_end - old_end
    one, other = other if old_start == new_start == 0 else one, one if old_end == new_end == extent else other
    return min(abs(one), abs(other)) if one * other > 0 else 0
