"""Where a track is, and where it is going."""

import math

from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.regions import Point, Region
from bgsub_app.analysis.working import WorkingFrame


class TrackState:
    """A constant-velocity filter on a region's centroid.

    Attributes:
        region: The latest observation, made at `time`.
        since: The time of the first.
        in_place_since: Since when it has lain in a place that changes by itself; else infinite.
        observations: How many there have been.
        misses: Frames without one: since the last if the track is confirmed, else in all.
        score: How unlikely it is, in nats, that its observations are clutter lined up by chance.
        usual_area: A running mean, and `largest_area` the maximum, in pixels.
    """

    def __init__(self, region: Region, time: float, parameters: TrackerParameters) -> None:
        self.parameters = parameters
        self.region, self.time, self.since = region, time, time
        self.is_confirmed = False
        self.in_place_since = math.inf
        self.velocity = (0.0, 0.0)
        self.observations, self.misses = 1, 0
        self.score = 0.0
        self.usual_area = self.largest_area = region.area

    @property
    def is_coherent(self) -> bool:
        """Whether its observations are surely of one thing."""
        return self.score >= self.parameters.coherent_score

    @property
    def is_in_place(self) -> bool:
        return self.in_place_since < math.inf

    def shift(self, time: float) -> Point:
        """How far it should have gone by `time`."""
        return self.velocity[0] * (time - self.time), self.velocity[1] * (time - self.time)

    def observe(self, region: Region, frame: WorkingFrame, rivals: int) -> None:
        """Continue on a region, which `rivals` other unexplained regions of the frame resemble."""
        p, time = self.parameters, frame.time
        (x, y), (old_x, old_y), (u, v) = region.centroid, self.region.centroid, self.velocity
        residual = math.dist((x - old_x, y - old_y), self.shift(time))
        chance = (rivals + p.least_clutter) * min(math.pi * (residual + 1) ** 2 / frame.area, 1)
        self.score = min(self.score + min(-math.log(chance) - p.link_cost, p.link_cost), 2 * p.coherent_score)
        self.observations += 1
        if (elapsed := time - self.time) > 0:
            # A sudden change of size moves the centroid though the object has not moved.
            likeness = min(region.area, self.region.area) / max(region.area, self.region.area)
            gain = 1.0 if self.observations == 2 else p.velocity_gain * likeness**2
            self.velocity = u + gain * ((x - old_x) / elapsed - u), v + gain * ((y - old_y) / elapsed - v)
        weight = max(1 / self.observations, 1 - math.exp(-elapsed / p.size_memory))
        self.usual_area += weight * (region.area - self.usual_area)
        self.largest_area = max(self.largest_area, region.area)
        if self.is_confirmed:
            self.misses = 0
        self.region, self.time = region, time

    def is_lost(self, time: float, track_gap: float) -> bool:
        if (self.misses and time - self.time > track_gap) or self.score <= -self.parameters.coherent_score:
            return True
        return not self.is_confirmed and self.misses > self.parameters.miss_share * self.observations
