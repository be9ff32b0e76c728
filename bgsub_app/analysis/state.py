"""Where a track is, and where it is going."""

import math

from bgsub_app.analysis.appearance import Appearance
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
        appearance: Its shape and colours, once it is confirmed.
        may_share: It is surely an object of its own, and so keeps its part of a region that others join.
        is_sharing: Its latest region is a part of one that it shares.
        whole_area: Its area of late, when nothing hid it.
        usual_area: A running mean, and `largest_area` the maximum, in pixels.
    """

    __slots__ = (
        "appearance",
        "in_place_since",
        "is_confirmed",
        "is_sharing",
        "largest_area",
        "may_share",
        "misses",
        "observations",
        "parameters",
        "region",
        "score",
        "since",
        "time",
        "usual_area",
        "velocity",
        "whole_area",
    )

    def __init__(self, region: Region, time: float, parameters: TrackerParameters) -> None:
        self.parameters = parameters
        self.region, self.time, self.since = region, time, time
        self.is_confirmed = self.may_share = self.is_sharing = False
        self.appearance: Appearance | None = None
        self.in_place_since = math.inf
        self.velocity = (0.0, 0.0)
        self.observations, self.misses = 1, 0
        self.score = 0.0
        self.usual_area = self.whole_area = self.largest_area = region.area

    @property
    def is_coherent(self) -> bool:
        """Whether its observations are surely of one thing."""
        return self.score >= self.parameters.coherent_score

    @property
    def is_in_place(self) -> bool:
        return self.in_place_since < math.inf

    @property
    def expected_area(self) -> float:
        """How much of it the next frame should hold: no more than now, if it stands behind something."""
        return self.whole_area if self.is_sharing or self.whole_area < self.region.area else self.region.area

    @property
    def is_travelling(self) -> bool:
        """Whether it is faster than its mask's jitter would make it."""
        return math.hypot(*self.velocity) > self.parameters.least_speed * self.region.length

    def expectation(self, frame: WorkingFrame) -> tuple[float, ...]:
        """Where it should be, and how far from there it may be, as the kernel `affinity` takes it."""
        p, region, elapsed = self.parameters, self.region, frame.time - self.time
        (x, y), dx, dy = region.centroid, self.velocity[0] * elapsed, self.velocity[1] * elapsed
        if self.observations == 1:
            leeway = min(p.top_speed * elapsed, p.top_step) * frame.diagonal
        else:
            leeway = math.hypot(dx, dy) * (1 if self.is_confirmed else p.swerve)
        is_object, in_place = (
            1.0 if self.is_confirmed else 0.0,
            1.0 if self.in_place_since < math.inf else 0.0,
        )
        return x + dx, y + dy, region.length, region.area, self.usual_area, leeway, is_object, in_place

    def ellipse(self, frame: WorkingFrame) -> tuple[float, ...]:
        """Its predicted x and y, and the xx, xy and yy of its shape's covariance, in working pixels."""
        assert self.appearance
        (x, y), (dx, dy) = self.region.centroid, self.shift(frame.time)
        return *frame.to_working((x + dx, y + dy)), *self.appearance.covariance

    def shift(self, time: float) -> Point:
        """How far it should have gone by `time`."""
        return self.velocity[0] * (time - self.time), self.velocity[1] * (time - self.time)

    def observe(self, region: Region, frame: WorkingFrame, rivals: int, trust: float = 1.0) -> None:
        """Continue on a region, which `rivals` other unexplained regions of the frame resemble.

        `trust` is the share of it that was seen rather than inferred.
        """
        p, time, area, old_area = self.parameters, frame.time, region.area, self.region.area
        (x, y), (old_x, old_y), (u, v) = region.centroid, self.region.centroid, self.velocity
        elapsed = time - self.time
        miss_x, miss_y = x - old_x - u * elapsed, y - old_y - v * elapsed
        if (
            not self.is_confirmed
            or self.score < 2 * p.coherent_score
            or miss_x**2 + miss_y**2 > p.sure_miss**2 * area
        ):
            share = min(math.pi * (math.hypot(miss_x, miss_y) + 1) ** 2 / frame.area, 1)
            evidence = min(-math.log((rivals + p.least_clutter) * share) - p.link_cost, p.link_cost)
            self.score = min(self.score + evidence, 2 * p.coherent_score)
        self.observations += 1
        if elapsed > 0:
            # A sudden change of size moves the centroid though the object has not moved.
            likeness = area / old_area if area < old_area else old_area / area
            gain = p.velocity_gain
            if self.is_confirmed and elapsed < gain * p.velocity_memory:
                gain = elapsed / p.velocity_memory
            gain = 1.0 if self.observations == 2 else gain * trust * likeness**2
            self.velocity = u + gain * miss_x / elapsed, v + gain * miss_y / elapsed
        weight = max(1 / self.observations, 1 - math.exp(-elapsed / p.size_memory))
        self.usual_area += weight * (area - self.usual_area)
        if not self.appearance:
            self.whole_area = area
        if area > self.largest_area:
            self.largest_area = area
        if self.is_confirmed:
            self.misses = 0
        self.region, self.time = region, time

    def is_lost(self, time: float, track_gap: float) -> bool:
        if (self.misses and time - self.time > track_gap) or self.score <= -self.parameters.coherent_score:
            return True
        return not self.is_confirmed and self.misses > self.parameters.miss_share * self.observations
