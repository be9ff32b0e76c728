"""One thing that the tracker follows, and the rules that tell an object from clutter."""

import math

from bgsub_app.analysis import precipitation
from bgsub_app.analysis.activity import Activity
from bgsub_app.analysis.confirmation import Evidence
from bgsub_app.analysis.dismissals import Glimpse, Reason
from bgsub_app.analysis.identity import Tracklet
from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.places import PlaceMap, Unrest
from bgsub_app.analysis.precipitation import Precipitation
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.state import TrackState
from bgsub_app.analysis.tracks import TrackedObject, TrackHistory
from bgsub_app.analysis.travel import Journey
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.settings import Settings


class Target(TrackState):
    """A candidate until it is confirmed, and then an object with a `history`.

    Attributes:
        has_arrived: It has travelled, and has since been outside all places that change by themselves.
        objection: Why it is no activity, so far.
        glimpse: The best view of it, for as long as it may yet be dismissed.
        is_waiting: It would be confirmed, were it not falling like a flake.
        is_hidden: It is unseen, and should now be in front of a screen, where it cannot be made out.
    """

    def __init__(self, region: Region, time: float, parameters: TrackerParameters) -> None:
        super().__init__(region, time, parameters)
        self.history: TrackHistory | None = None
        self.tracklet: Tracklet | None = None
        self.activity = Activity()
        self.has_travelled = self.has_arrived = self.is_waiting = self.is_hidden = False
        self.objection: Reason = "too_brief"
        self.glimpse: Glimpse | None = None
        self._evidence, self._journey = Evidence(parameters), Journey(region, parameters)
        self._is_steady = True
        self._unreported: list[tuple[Region, int, float]] = []

    @property
    def is_thread(self) -> bool:
        """Whether it is as thin as a web, and has not gone anywhere."""
        return self.is_coherent and not self.has_travelled and self._is_thin

    @property
    def has_stayed(self) -> bool:
        """Whether it is where it appeared."""
        return math.hypot(*self._journey.displacement) < self.parameters.flash_shift * self.region.length

    def watch(self, frame: WorkingFrame, places: PlaceMap, weather: Precipitation) -> None:
        """Add the latest observation to what is known of its behaviour."""
        p, region = self.parameters, self.region
        self._unreported.append((region, frame.index, frame.time))
        self._evidence.add(region, frame)
        if not self.is_confirmed:
            area, usual = region.area, self.usual_area
            self._is_steady &= min(area, usual) >= p.steadiness * max(area, usual) and not self._is_thin
        if self.observations > 1:
            self._journey.add(region)
        if self.is_coherent and not self.has_travelled:
            self.has_travelled = self._journey.has_travelled(frame, is_body=self._is_body(frame))
            if self.has_travelled:
                self.activity.moved = frame.time
                weather.add(self._falls(frame), region.centroid[0] / frame.size[0], self.usual_area, frame)
        self._watch_motion(frame, places)
        self._watch_place(frame, places)

    def is_object(self, frame: WorkingFrame, weather: Precipitation, settings: Settings) -> bool:
        """Whether a candidate is to be confirmed. If not, `objection` says why."""
        p, evidence, span = self.parameters, self._evidence, self.time - self.since
        self.is_waiting = False
        if self.is_in_place or self.usual_area <= weather.flake_area:
            self.objection = "in_place" if self.is_in_place else "too_small"
            return False
        if evidence.seconds < min(p.least_time, settings.min_event) - 1e-6:
            return False
        if evidence.is_diffuse:
            self.objection = "light"
            return False
        if (
            frame.interval >= p.low_rate_interval
            and evidence.is_large
            and self.observations <= p.low_rate_frames
        ):
            self.activity.moved = frame.time  # it came between two pictures
            return True
        if evidence.seconds >= p.confirmation_time:
            self.objection = "in_place"
        is_insect = self.usual_area <= p.insect_area * frame.area and self._journey.flits(span, frame)
        if is_insect or not (
            self.is_coherent and (self.has_travelled or evidence.lasts or evidence.is_large)
        ):
            return False
        if self.has_travelled:
            self.activity.moved = frame.time
        self.is_waiting = span < precipitation.WAIT and self._falls(frame)
        return not self.is_waiting

    def confirm(self, number: int) -> None:
        self.history = TrackHistory(number)
        self.is_confirmed, self.misses, self.objection = True, 0, "in_place"
        if (best := self.glimpse) and best.image is not None:
            region = next(region for region, _, time in self._unreported if time == best.time)
            self.history.offer_crop(region, best.time, best.image)

    def report(self, still_seconds: float) -> list[TrackedObject]:
        """An object's observations that have not been reported yet; a candidate has none."""
        if not self.history:
            return []
        moved, reported = self.activity.moved, []
        patience = self.parameters.remnant_time if self._is_remnant else still_seconds
        for region, index, time in self._unreported:
            self.history.add(region, time)
            seen = TrackedObject(
                **vars(region),
                track=self.history.number,
                frame=index,
                time=time,
                since=self.since,
                trail=tuple(self.history.trail),
                moving=moved is not None and time - moved <= patience,
                moved=None if moved is None else min(moved, time),
                travelled=self.has_arrived,
            )
            reported.append(seen)
        self._unreported.clear()
        if reported:
            first = self.tracklet.first if self.tracklet else reported[0].observation
            self.tracklet = Tracklet(first, reported[-1].observation)
        if moved is not None:
            self.glimpse = None
        return reported

    def is_over(self, time: float, places: PlaceMap, settings: Settings) -> bool:
        p = self.parameters
        (x, y), (dx, dy) = self.region.centroid, self.shift(time)
        self.is_hidden = (
            self.is_confirmed and self.has_travelled and self.misses > 0 and places.hides((x + dx, y + dy))
        )
        if self.is_lost(time, max(settings.track_gap, p.hidden_time * self.is_hidden)):
            return True
        if self.is_confirmed:
            return time - self.in_place_since > (settings.still_seconds if self.has_arrived else 0)
        is_stuck = time - self.in_place_since > p.in_place_time and not places.is_young
        return is_stuck or (time - self.since > p.longest_wait and self.observations > p.travel_frames)

    def _watch_motion(self, frame: WorkingFrame, places: PlaceMap) -> None:
        p, region = self.parameters, self.region
        is_low_rate = frame.interval >= p.low_rate_interval
        is_fading = self._is_remnant and region.probability < p.remnant_probability
        is_telling = self.is_confirmed and not self.is_in_place if self.has_travelled else not self._is_thin
        if is_fading or not is_telling or not (self.score > 0 or is_low_rate):
            return
        verdict = self.activity.update(region, frame, jumps=is_low_rate and not places.is_young)
        if verdict in ("changed", "switched"):
            self._evidence.start_over()
        if verdict == "switched" and self.activity.moved is None:
            self.objection = "in_place"
            places.add_flash(region.box, frame)

    def _watch_place(self, frame: WorkingFrame, places: PlaceMap) -> None:
        region, has_moved = self.region, self.activity.moved is not None
        unrest = places.unrest(region, frame)
        self.has_arrived |= self.has_travelled and not unrest
        if not (has_moved or self.is_confirmed) and places.is_in_line(region, frame):
            unrest = max(unrest, Unrest.RECURRING)
            if self.has_stayed and self.time - self.since >= self.parameters.confirmation_time:
                places.extend(region.box, frame)

        tolerated = Unrest.NONE
        if self.has_travelled:
            tolerated = Unrest.RECURRING if self.is_confirmed else Unrest.BUSY
        elif has_moved and (self._is_steady or self._is_body(frame)):
            tolerated = Unrest.RECURRING
        if unrest <= tolerated or (places.is_young and self.is_confirmed):
            self.in_place_since = math.inf
            return
        self.in_place_since = min(self.in_place_since, frame.time)
        if not places.is_young:
            places.mark(region, frame)

    def _is_body(self, frame: WorkingFrame) -> bool:
        return self.region.area >= self.parameters.body_area * frame.area and not self._is_thin

    def _falls(self, frame: WorkingFrame) -> bool:
        return precipitation.falls(self._journey.displacement, self.time - self.since, self.usual_area, frame)

    @property
    def _is_thin(self) -> bool:
        return self.region.area < self.parameters.least_fill * math.prod(self.region.box[2:])

    @property
    def _is_remnant(self) -> bool:
        return self.is_confirmed and self.region.area < self.parameters.remnant_area * self.largest_area
