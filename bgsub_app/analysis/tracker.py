"""From all that is followed to the objects among it, each with a number."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from bgsub_app.analysis.dismissals import EPISODE_GAP, Glimpse, Reason
from bgsub_app.analysis.places import Places, Spot
from bgsub_app.analysis.roster import Roster
from bgsub_app.analysis.target import Target, guess
from bgsub_app.analysis.tracks import SETTLING, Track, TrackedObject, TrackHistory
from bgsub_app.geometry import Box, overlap
from bgsub_app.images import Array, Picture
from bgsub_app.settings import Settings
from bgsub_app.tracking.follower import Follower
from bgsub_app.tracking.inputs import MaskedFrame
from bgsub_app.tracking.networks import SURE, Networks, built_in
from bgsub_app.tracking.segmentation import Segmentation
from bgsub_app.zones import populations
from bgsub_kernels.tracking.update import CLEAR, LONG

KEPT_ALARMS = 32  # few, so that a night of moths does not excuse every place


@dataclass
class TrackerOutput:
    """Observations of objects, the tracks that ended, and each rejection's reason, start, end and view."""

    observations: list[TrackedObject] = field(default_factory=list)
    ended: list[Track] = field(default_factory=list)
    rejected: list[tuple[Reason, float, float, Glimpse]] = field(default_factory=list)


class Tracker:
    """Gives each object a number that it keeps through rests and short gaps, and that is never used again.

    Each region that no track claims starts a candidate, which a network confirms or sets aside by its
    behaviour. Objects that touch share their region out. Tracks of a known number of objects never end.

    Args:
        networks: Other learned judgements than the built-in ones.

    Attributes:
        undecided_since: No observation, and no start of a motion, from before this time is still to come.
    """

    def __init__(self, networks: Networks | None = None) -> None:
        self.networks, self.undecided_since = networks or built_in(), math.inf
        self._follower: Follower | None = None
        self._size, self._places = (1, 1), Places((1, 1))
        self._alarms = deque[Spot](maxlen=KEPT_ALARMS)  # since the last object
        self._roster = Roster([0], self._new_history)
        self._targets: dict[int, Target] = {}  # by serial
        self._indices: dict[int, int] = {}  # in the follower, likewise
        self._count = 0

    @property
    def places(self) -> tuple[Box, ...]:
        """Where things were ignored for changing in place, in the input's pixels."""
        return self._places.boxes()

    @property
    def is_idle(self) -> bool:
        """Whether nothing is being followed but what keeps showing and is no object."""
        return not any(self._roster.populations) and all(
            not each.history
            and each.row.score < 0
            and self._is_known(Spot(each.seen.x, each.seen.y, each.seen.area))
            for each in self._targets.values()
        )

    def ignores(self, regions: Segmentation) -> bool:
        """The same for a sample's regions. Any other is an alarm, which is false unless an object follows."""
        across, down = (
            size / side for size, side in zip(self._size, regions.labels.shape[::-1], strict=True)
        )
        found = regions.bodies[["x", "y", "area"]].tolist()
        spots = (Spot(x * across, y * down, area * across * down) for x, y, area in found)
        alarms = [each for each in spots if not self._is_known(each)]
        self._alarms.extend(alarms)
        return not alarms

    def number_after(self, number: int) -> None:
        """Give the next track the number after this one."""
        self._count = number

    def update(self, regions: Segmentation, frame: MaskedFrame, settings: Settings) -> TrackerOutput:
        """Take a frame's regions. An object that is confirmed only now brings its earlier observations."""
        out, follower = self._adapt(frame, settings)
        rows, zones, targets = (
            follower.step(regions, frame, settings),
            follower.zones(settings),
            self._targets,
        )
        self._indices = {row.serial: index for index, row in enumerate(rows)}
        for index, row in enumerate(rows):
            if row.serial not in targets and row.is_seen:
                parent = rows[self._indices[row.parent]] if row.parent in self._indices else None
                targets[row.serial] = Target(
                    row, parent if parent and parent.is_seen else None, partial(self._colors, row.serial)
                )
            if row.serial in targets:
                targets[row.serial].add(row, zones[index], frame.interval)

        if any(self._roster.populations):
            self._roster.assign(targets.values())
        for target in targets.values():
            self._judge(target, out)
        self._report(frame, settings, out)
        for serial in [serial for serial, target in targets.items() if target.row.is_over]:
            self._end(targets.pop(serial), out)

        self.undecided_since = math.inf
        for target in targets.values():
            if not target.history or not (
                target.has_moved or frame.time - target.since >= settings.still_seconds
            ):
                self.undecided_since = min(self.undecided_since, target.since)
            elif target.glimpse:
                self._reject(target, out)
        return out

    def so_far(self, number: int) -> Track | None:
        """The record, up to now, of a track that has not ended."""
        for target in self._targets.values():
            if target.history and target.history.number == number:
                return target.history.so_far(target.log.tracklets(target.colors()))
        known = chain(*self._roster.histories.values())
        return next((each.so_far([]) for each in known if each.number == number), None)

    def flush(self) -> TrackerOutput:
        """End all tracks. What has been learned of the scene is kept."""
        out = TrackerOutput()
        for target in self._targets.values():
            self._end(target, out)
        out.ended += [each.record() for each in chain(*self._roster.histories.values())]
        self._roster.histories.clear()
        self._targets, self.undecided_since = {}, math.inf
        if self._follower:
            self._follower.forget()
        return out

    def new_follower(self, shape: tuple[int, ...]) -> Follower:
        return Follower(shape, self.networks)

    def _adapt(self, frame: MaskedFrame, settings: Settings) -> tuple[TrackerOutput, Follower]:
        """Another size of frame, or another number of objects, ends all tracks."""
        out, shape, known = TrackerOutput(), frame.result.working_mask.shape, populations(settings)
        if not self._follower or (self._follower.shape, self._size) != (shape, frame.result.size):
            out, self._size = self.flush(), frame.result.size
            self._follower, self._places = self.new_follower(shape), Places(self._size)
        elif known != self._roster.populations:
            out = self.flush()
        self._roster.populations = known
        return out, self._follower

    def _is_known(self, spot: Spot) -> bool:
        return (spot.x, spot.y) in self._places or spot.repeats(self._alarms)

    def _colors(self, serial: int) -> Array:
        assert self._follower
        return self._follower.colors(self._indices[serial])

    def _new_history(self, target: Target) -> TrackHistory:
        self._count += 1
        self._alarms.clear()
        target.confirm(
            history := TrackHistory(self._count, target.pending[0][0].time, self._size, self.networks)
        )
        return history

    def _judge(self, target: Target, out: TrackerOutput) -> None:
        """Confirm a credible candidate, and set aside what has turned out to be no object."""
        row, waited = target.row, target.row.time - target.since
        if target.history:
            if row.score < -2 * SURE and row.is_seen and not any(self._roster.populations):
                target.pending.clear()
                self._end(target, out)
                target.start_over()
        elif target.is_credible and not any(self._roster.populations):
            if target.pending and not row.absorber:
                self._new_history(target)
        elif waited > (EPISODE_GAP if row.score < -SURE else LONG) and not row.is_over:
            self._reject(target, out)
            target.start_over()

    def _report(self, frame: MaskedFrame, settings: Settings, out: TrackerOutput) -> None:
        meetings, candidates = defaultdict(set), []
        for target in self._targets.values():
            row = target.row
            if history := target.history:
                out.observations += target.report(settings.still_seconds)
                if row.is_seen:
                    history.offer_crop(
                        history.latest, frame.time, frame.image, row.own == 1 and row.clear > 0
                    )
                if 0 < row.own < CLEAR:
                    meetings[row.group].add(history.number)
            elif row.is_seen:
                candidates.append(target)
        for target in self._targets.values() if meetings else ():
            if target.history and target.history.number in meetings[target.row.group]:
                target.log.meet(meetings[target.row.group])
        for history in chain(*self._roster.histories.values()):
            if history.latest.time < frame.time:
                out.observations.append(guess(history, frame.number, frame.time))
        if candidates:
            self._take_glimpses(candidates, frame)

    def _take_glimpses(self, candidates: list[Target], frame: MaskedFrame) -> None:
        """Note the best view of each candidate. Only the largest holds on to the frame, to bound memory."""
        objects = [each.box for each in self._targets.values() if each.history and each.has_moved]
        image: Picture | None = frame.image
        for target in sorted(candidates, key=lambda each: -each.row.area):
            box, share = target.box, target.row.area / math.prod(self._size)
            if target.glimpse and share <= target.glimpse.share:
                image = None
            elif not any(overlap(box, other) for other in objects):  # else a part of one
                target.glimpse, image = Glimpse(frame.time, box, share, image), None

    def _end(self, target: Target, out: TrackerOutput) -> None:
        self._reject(target, out)
        if target.history:
            history = target.release()
            if not any(self._roster.populations):
                out.ended.append(history.record(in_place=target.row.score < 0 and not target.has_travelled))

    def _reject(self, target: Target, out: TrackerOutput) -> None:
        if target.glimpse and (reason := target.reason) and not target.row.absorber:
            is_brief = reason == "in_place" and target.seen.time - target.since < SETTLING
            out.rejected.append(
                ("too_brief" if is_brief else reason, target.since, target.seen.time, target.glimpse)
            )
            if reason == "in_place" and not is_brief:
                self._places.add(target.glimpse.box)
        target.glimpse = None
