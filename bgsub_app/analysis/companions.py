"""Objects that came in one region and parted later, traced back through the time that they were together."""

import math
from typing import NamedTuple

from bgsub_app.analysis.identity import Observation
from bgsub_app.analysis.regions import enclosing


class Companions(NamedTuple):
    """From the frame `since`, the track of `one` also held `other`. Both are as they were on parting."""

    since: int
    one: Observation
    other: Observation

    def divide(self, whole: Observation) -> tuple[Observation, Observation]:
        """Each keeps its side of the box, and its share of the area."""
        return self._part(self.one, whole), self._part(self.other, whole)

    def _part(self, part: Observation, whole: Observation) -> Observation:
        both, share = (
            enclosing([self.one.box, self.other.box]),
            whole.area / (self.one.area + self.other.area),
        )
        starts, sides, centre = [], [], []
        for axis in (0, 1):
            start, side = part.box[axis], part.box[axis + 2]
            place = (start - both[axis] + 0.5) / (both[axis + 2] - side + 1)
            sides.append(min(max(round(side * math.sqrt(share)), 1), whole.box[axis + 2]))
            starts.append(whole.box[axis] + round(place * (whole.box[axis + 2] - sides[axis])))
            centre.append(starts[axis] + (part.centroid[axis] - start) * sides[axis] / side)
        box, centroid = (starts[0], starts[1], sides[0], sides[1]), (centre[0], centre[1])
        return Observation(
            whole.frame, whole.time, part.track, centroid, box, share * part.area, 0.0, (), True
        )
