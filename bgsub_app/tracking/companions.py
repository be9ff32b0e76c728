"""Objects that came in one region and parted later, traced back through the time that they were together."""

import math
from typing import NamedTuple

from bgsub_app.geometry import enclosing
from bgsub_app.tracking.records import End, Observation


class Companions(NamedTuple):
    """From the frame `since`, a track also held the one numbered `child`. The ends are both on parting."""

    since: int
    child: int
    of_parent: End
    of_child: End

    def divide(self, whole: Observation) -> tuple[Observation, Observation]:
        """Each keeps its side of the box, and its share of the area."""
        return self._part(self.of_parent, whole.track, whole), self._part(self.of_child, self.child, whole)

    def _part(self, part: End, track: int, whole: Observation) -> Observation:
        both = enclosing([self.of_parent.box, self.of_child.box])
        share = whole.area / (self.of_parent.area + self.of_child.area)
        starts, sides, centre = [], [], []
        for axis, middle in enumerate((part.x, part.y)):
            start, side = part.box[axis], part.box[axis + 2]
            place = (start - both[axis] + 0.5) / (both[axis + 2] - side + 1)
            sides.append(min(max(round(side * math.sqrt(share)), 1), whole.box[axis + 2]))
            starts.append(whole.box[axis] + round(place * (whole.box[axis + 2] - sides[axis])))
            centre.append(starts[axis] + (middle - start) * sides[axis] / side)
        box, centroid = (starts[0], starts[1], sides[0], sides[1]), (centre[0], centre[1])
        return whole._replace(track=track, centroid=centroid, box=box, area=share * part.area)
