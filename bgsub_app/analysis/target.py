"""One thing that the tracker follows, and the rules that tell an object from clutter."""

import math
from dataclasses import asdict, replace

from bgsub_app.analysis import precipitation
from bgsub_app.analysis.activity import Activity
from bgsub_app.analysis.appearance import Appearance, View
from bgsub_app.analysis.confirmation import Evidence
from bgsub_app.analysis.dismissals import Glimpse, Reason
from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.places import PlaceMap, Unrest
from bgsub_app.analysis.precipitation import Precipitation
from bgsub_app.analysis.regions import Point, Region
from bgsub_app.analysis.splitting import Splitting
from bgsub_app.analysis.state import TrackState
from bgsub_app.analysis.tracklets import TrackletLog
from bgsub_app.analysis.tracks import Track, TrackedObject, TrackHistory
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
        is_clear: Its latest region is all of it, and hardly overlaps another object.
        is_behind: Other objects hide it.
        is_whole: It is confirmed, or looks like the objects that were, so its appearance is worth learning.
        is_permanent: It is one of a known number of objects.
        unrest: That of the place where it was last seen.
        log: Its tracklets and doubts.
        is_hidden: It is unseen, and should now be in front of a screen, where it cannot be made out.
    """

    # Python is slow on the attributes of an object that has more than 30 and no slots.
    __slots__ = (
        "_covered",
        "_evidence",
        "_is_steady",
        "_journey",
        "_latest",
        "_unreported",
        "activity",
        "glimpse",
        "has_arrived",
        "has_travelled",
        "history",
        "is_behind",
        "is_clear",
        "is_hidden",
        "is_permanent",
        "is_waiting",
        "is_whole",
        "log",
        "objection",
        "splitting",
        "unrest",
    )

    def __init__(self, region: Region, time: float, parameters: TrackerParameters) -> None:
        super().__init__(region, time, parameters)
        self.history: TrackHistory | None = None
        self.log, self.splitting = TrackletLog(), Splitting()
        self.is_clear, self.is_behind, self.is_whole, self.is_permanent = True, False, False, False
        self._covered: tuple[float, Point] | None = None  # when and where others began to hide it
        self._latest: TrackedObject | None = None
        self.activity = Activity()
        self.unrest: int = Unrest.NONE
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

    def continue_alone(self, region: Region, frame: WorkingFrame, rivals: int) -> None:
        least = self.parameters.whole_area
        self.is_clear = least <= region.area / self.whole_area <= 1 / least
        self._covered, self.is_sharing, self.is_behind = None, False, False
        self.observe(region, frame, rivals)

    def continue_among(
        self, region: Region, frame: WorkingFrame, own: float, shown: float, *, is_seen: bool
    ) -> None:
        """Continue on a part of a shared region. No other object covers the share `own` of it."""
        p = self.parameters
        self.is_clear = (
            own >= p.clear_share and p.whole_area <= region.area / self.whole_area <= 1 / p.whole_area
        )
        self.is_sharing, self.is_behind = True, not is_seen
        if not is_seen:
            self._covered = self._covered or (frame.time, region.centroid)
            self.log.miss(0.0)
        elif own >= 2 * p.hidden_share:
            self._covered = None
        self.observe(region, frame, 0, trust=shown)

    def miss(self, time: float) -> None:
        self.misses += 1
        self.log.miss(time - self.time)

    def watch(self, frame: WorkingFrame, places: PlaceMap, weather: Precipitation) -> None:
        """Add the latest observation to what is known of its behaviour."""
        p, region = self.parameters, self.region
        self._unreported.append((region, frame.index, frame.time))
        if (
            self.has_arrived
            and self.appearance
            and self.history
            and self.unrest <= Unrest.RECURRING
            and self.activity.strides(region, frame)
        ):
            self.in_place_since, self.may_share = math.inf, True
            return  # an object on its way, as most are, needs none of the tests below
        if not self.is_confirmed:
            self._evidence.add(region, frame)
            area, usual = region.area, self.usual_area
            self._is_steady &= min(area, usual) >= p.steadiness * max(area, usual) and not self._is_thin
        if self.observations > 1 and not (self.is_confirmed and self.has_travelled):
            self._journey.add(region)
        if self.is_coherent and not self.has_travelled:
            self.has_travelled = self._journey.has_travelled(
                frame, is_body=self._is_steady or self._is_body(frame)
            )
            if self.has_travelled:
                self.activity.moved = frame.time
                weather.add(self._falls(frame), region.centroid[0] / frame.size[0], self.usual_area, frame)
        self._watch_motion(frame, places)
        self._watch_place(frame, places)
        moved = self.activity.moved
        is_left_over = (moved is None or frame.time - moved > p.remnant_time) and self.is_remnant
        self.may_share = bool(self.appearance) and not (self.is_in_place or is_left_over)

    def learn(self, view: View, frame: WorkingFrame, growth: float | None = None) -> None:
        """Take a view of its shape and colours; see `Appearance.learn`."""
        if self.appearance:
            self.appearance.learn(view, frame.time, growth, self.region.touches_edge(frame.size))
        else:
            self.appearance = Appearance(view, frame.time)
        self.whole_area = self.appearance.area
        self.log.add_colors(view.colors)
        self.may_share |= not self.is_confirmed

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

    def begin_beside(self, parent: "Target") -> None:
        """It has just parted from another object, whose past is its own."""
        self.velocity, self.observations, self.score = parent.velocity, parent.observations, parent.score
        self.is_whole, self.has_travelled, self.activity.moved = (
            True,
            parent.has_travelled,
            parent.activity.moved,
        )

    def succeed(self, lost: "Target") -> None:
        """Go on as an object that was lost, from this frame."""
        self.history, self.log, self.since, self._latest = lost.history, lost.log, lost.since, lost._latest
        self.is_confirmed = self.is_whole = self.is_permanent = True
        self.misses, self.glimpse, self._unreported = 0, None, self._unreported[-1:]
        self.log.miss(0.0)

    def confirm(self, number: int) -> None:
        self.history = TrackHistory(number)
        self.is_confirmed, self.is_whole, self.misses, self.objection = True, True, 0, "in_place"
        if (best := self.glimpse) and best.image is not None:
            region = next(region for region, _, time in self._unreported if time == best.time)
            self.history.offer_crop(region, best.time, best.image)

    def report(self, still_seconds: float, size: tuple[int, int]) -> list[TrackedObject]:
        """An object's observations that have not been reported yet; a candidate has none."""
        if not self.history:
            return []
        moved, reported = self.activity.moved, []
        patience = self.parameters.remnant_time if self.is_remnant else still_seconds
        least = self.parameters.whole_area * self.region.area
        for region, index, time in self._unreported:
            self.history.add(region, time)
            seen = TrackedObject(
                region.box,
                region.centroid,
                region.area,
                region.probability,
                region.zones,
                self.history.number,
                index,
                time,
                self.since,
                self.history.trail,
                moved is not None and time - moved <= patience,
                None if moved is None else min(moved, time),
                self.has_arrived,
            )
            self.log.add(
                seen,
                self.is_clear and region.area >= least,
                region.depth(size),
                self.velocity,
                self.whole_area,
            )
            reported.append(seen)
            self._latest = seen
        self._unreported.clear()
        if moved is not None:
            self.glimpse = None
        return reported

    def guess(self, frame: WorkingFrame) -> list[TrackedObject]:
        """Where an object that is not seen should be: behind another, or else where it was."""
        if not (self.history and self._latest):
            return []
        region = replace(self.region, probability=0.0)
        self.history.add(region, frame.time)
        seen = replace(
            self._latest, **asdict(region), frame=frame.index, time=frame.time, moving=False, guessed=True
        )
        self.log.add(seen, False, math.inf, self.velocity, self.whole_area)
        return [seen]

    def record(self) -> Track | None:
        """An object's track up to now."""
        if not self.history:
            return None
        track = self.history.record(in_place=self.is_in_place and not self.has_arrived)
        return replace(track, doubts=tuple(self.log.doubts), tracklets=self.log.tracklets())

    def is_over(self, frame: WorkingFrame, places: PlaceMap, settings: Settings) -> bool:
        p, time = self.parameters, frame.time
        self.is_hidden = False
        if self.is_confirmed and not (
            self.misses or self.is_behind or self.score < 0 or self.in_place_since < time
        ):
            return False
        if self.is_permanent:
            if self.is_lost(time, settings.track_gap):
                self.velocity, self.may_share = (0.0, 0.0), False
            return False
        if self.misses and self.is_confirmed and self.has_travelled:
            (x, y), (dx, dy) = self.region.centroid, self.shift(time)
            self.is_hidden = places.hides((x + dx, y + dy))
            is_outside = not (0 <= x + dx < frame.size[0] and 0 <= y + dy < frame.size[1])
            if is_outside and self.region.touches_edge(frame.size) and frame.interval < p.low_rate_interval:
                return True  # what comes in there next is more probably another
        if self._covered and self.is_behind:
            seconds, way = time - self._covered[0], math.dist(self._covered[1], self.region.centroid)
            if seconds > p.covered_time or (seconds > p.carried_time and way > p.travel * self.region.length):
                return True
        if self.is_lost(time, max(settings.track_gap, p.hidden_time * self.is_hidden)):
            return True
        if self.is_confirmed:
            return time - self.in_place_since > (settings.still_seconds if self.has_arrived else 0)
        is_stuck = time - self.in_place_since > p.in_place_time and not places.is_young
        return is_stuck or (time - self.since > p.longest_wait and self.observations > p.travel_frames)

    def _watch_motion(self, frame: WorkingFrame, places: PlaceMap) -> None:
        p, region = self.parameters, self.region
        is_low_rate = frame.interval >= p.low_rate_interval
        is_fading = self.is_remnant and region.probability < p.remnant_probability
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
        unrest = self.unrest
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
        if (
            unrest <= tolerated
            or (self.is_permanent and self.has_arrived)
            or (places.is_young and self.is_confirmed)
        ):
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
    def is_remnant(self) -> bool:
        return self.is_confirmed and self.region.area < self.parameters.remnant_area * self.largest_area
