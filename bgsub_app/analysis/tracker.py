"""Regions followed from frame to frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from bgsub_app.analysis.association import Association
from bgsub_app.analysis.dismissals import Glimpse, Reason
from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.places import PlaceMap
from bgsub_app.analysis.precipitation import Precipitation
from bgsub_app.analysis.regions import Box, Region, overlap, union
from bgsub_app.analysis.target import Target
from bgsub_app.analysis.tracks import Track, TrackedObject
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Picture
from bgsub_app.settings import Settings

__all__ = ["Tracker", "TrackerOutput", "TrackerParameters"]


@dataclass
class TrackerOutput:
    """Observations of objects, the tracks that ended, and each rejection's reason, start, end and view."""

    observations: list[TrackedObject] = field(default_factory=list)
    ended: list[Track] = field(default_factory=list)
    rejected: list[tuple[Reason, float, float, Glimpse]] = field(default_factory=list)


class Tracker:
    """Gives each object a number that it keeps through rests and short gaps, and that is never used again.

    Each region that no track claims starts a candidate, which is confirmed or rejected by its behaviour.

    Args:
        parameters: Its constants.
        association: What assigns regions to tracks.

    Attributes:
        undecided_since: No observation, and no start of a motion, from before this time is still to come.
    """

    def __init__(
        self, parameters: TrackerParameters | None = None, association: Association | None = None
    ) -> None:
        self.parameters = parameters or TrackerParameters()
        self.undecided_since = math.inf
        self._association = association or Association(self.parameters)
        self._weather = Precipitation()
        self._places: PlaceMap | None = None
        self._targets: list[Target] = []
        self._numbers = count(1)

    @property
    def places(self) -> tuple[Box, ...]:
        """Where things were ignored for changing in place, in the input's pixels."""
        return self._places.boxes() if self._places else ()

    @property
    def is_idle(self) -> bool:
        """Whether nothing is being followed but what lies in places that change by themselves."""
        return all(target.is_in_place and not target.is_confirmed for target in self._targets)

    def ignores(self, regions: Sequence[Region], frame: WorkingFrame) -> bool:
        """Whether all of these regions lie in places that change by themselves. Nothing is changed."""
        places = self._places
        if not places or places.is_young or not places.fits(frame):
            return not regions
        return all(places.unrest(region, frame) for region in regions)

    def number_after(self, number: int) -> None:
        """Give the next track the number after this one."""
        self._numbers = count(number + 1)

    def update(self, regions: Sequence[Region], frame: WorkingFrame, settings: Settings) -> TrackerOutput:
        """Take a frame's regions. An object that is confirmed only now brings its earlier observations."""
        out, places = TrackerOutput(), self._learn_places(frame)
        self._weather.update(frame.time)
        self._retire(frame, places, settings, out)
        seen = self._follow(regions, frame, places)
        for target in seen:
            target.watch(frame, places, self._weather)
            if not target.is_confirmed and target.is_object(frame, self._weather, settings):
                target.confirm(next(self._numbers))
            if target.history:
                target.history.offer_crop(target.region, frame.time, frame.image)
                out.observations += target.report(settings.still_seconds)
        _take_glimpses(seen, frame)

        self.undecided_since = math.inf
        for target in self._targets:
            may_start = target.activity.moved is None and frame.time - target.since < settings.still_seconds
            if may_start or not target.is_confirmed:
                self.undecided_since = min(self.undecided_since, target.since)
                continue
            _reject(target, out)
            if target.is_hidden:
                self.undecided_since = min(self.undecided_since, target.time)
        return out

    def so_far(self, number: int) -> Track | None:
        """The record, up to now, of a track that has not ended."""
        histories = (target.history for target in self._targets if target.history)
        return next((history.record() for history in histories if history.number == number), None)

    def flush(self) -> TrackerOutput:
        """End all tracks. The places that were learned are kept."""
        out = TrackerOutput()
        for target in self._targets:
            _end(target, out)
        self._targets, self.undecided_since = [], math.inf
        return out

    def _learn_places(self, frame: WorkingFrame) -> PlaceMap:
        if not self._places or not self._places.fits(frame):
            self._places = PlaceMap(frame)
        elif self._places.is_due(frame):
            threads = [target.region.box for target in self._targets if target.is_thread]
            travellers = [target.region.box for target in self._targets if target.has_arrived]
            self._places.sample(frame, threads, travellers)
        return self._places

    def _retire(self, frame: WorkingFrame, places: PlaceMap, settings: Settings, out: TrackerOutput) -> None:
        targets, self._targets = self._targets, []
        for target in targets:
            if not target.is_over(frame.time, places, settings):
                self._targets.append(target)
                continue
            if target.is_waiting and target.usual_area > self._weather.flake_area:  # it fell alone
                target.confirm(next(self._numbers))
                out.observations += target.report(settings.still_seconds)
            if target.is_coherent and target.misses and target.activity.moved is None and target.has_stayed:
                places.add_flash(target.region.box, frame)
            _end(target, out)

    def _follow(self, regions: Sequence[Region], frame: WorkingFrame, places: PlaceMap) -> list[Target]:
        """Continue targets and begin new ones. Returns those that are in this frame."""
        areas = np.array([region.area for region in regions])
        in_place = np.array([not places.is_young and places.unrest(each, frame) for each in regions], bool)
        parts = self._association.assign(
            self._targets, regions, in_place | (areas <= self._weather.flake_area), frame
        )
        unclaimed, unexplained = np.ones(len(regions), bool), ~in_place
        for row, columns in parts.items():
            unclaimed[columns] = False
            unexplained[columns] &= not self._targets[row].is_confirmed
        rivals = self._association.lookalikes(areas, areas[unexplained]) - unexplained

        for row, target in enumerate(self._targets):
            if columns := parts.get(row, []):
                whole = union([regions[column] for column in columns])
                target.observe(whole, frame, int(rivals[columns[0]]))
            else:
                target.misses += 1
        seen = [self._targets[row] for row in parts]
        born = [
            Target(regions[column], frame.time, self.parameters)
            for column in np.flatnonzero(unclaimed).tolist()
        ]
        self._targets += born
        return seen + born


def _take_glimpses(seen: list[Target], frame: WorkingFrame) -> None:
    """Note the best view of each candidate. Only the largest holds on to the frame, to bound memory."""
    objects = [each.region.box for each in seen if each.is_confirmed and each.activity.moved is not None]
    image: Picture | None = frame.image
    for target in sorted(seen, key=lambda each: -each.region.area):
        box, share = target.region.box, target.region.area / frame.area
        if not (target.is_confirmed or any(overlap(box, other) for other in objects)):  # else a part of one
            if not target.glimpse or share > target.glimpse.share:
                target.glimpse = Glimpse(frame.time, box, share, image)
            image = None


def _end(target: Target, out: TrackerOutput) -> None:
    _reject(target, out)
    if target.history and target.tracklet:
        track = target.history.record(in_place=target.is_in_place and not target.has_arrived)
        out.ended.append(replace(track, tracklets=(target.tracklet,)))


def _reject(target: Target, out: TrackerOutput) -> None:
    if target.glimpse:
        out.rejected.append((target.objection, target.since, target.time, target.glimpse))
    target.glimpse = None
