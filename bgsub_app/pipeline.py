"""From frames to masks, objects and events: the one path that the window, `run` and `batch` share."""

import math
from collections.abc import Iterable, Sequence
from typing import Self

from bgsub_app.analysis.analyser import Analyser, Records, Step
from bgsub_app.analysis.dismissals import DismissalLog, Dismissed, UntrackedChanges
from bgsub_app.analysis.events import Event, EventFinder
from bgsub_app.analysis.gaps import FrameClock
from bgsub_app.analysis.labelling import Labeller
from bgsub_app.analysis.tracker import Tracker, TrackerOutput
from bgsub_app.images import checked
from bgsub_app.initialisation import warm_start
from bgsub_app.model.result import Result
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame
from bgsub_app.tracking.inputs import MaskedFrame
from bgsub_app.tracking.segmentation import Segmentation, segment

__all__ = ["Pipeline", "Step", "warm_start"]


class Pipeline:
    """Model, regions, tracker, then analysers. The caller owns the loop: `process` each frame, then `flush`.

    Args:
        settings: They replace those of `subtractor`, if both are given.
        subtractor: A model that has already learned; else a new one is made.
        tracker: One with other networks.
        analysers: Called in order for each frame, after events have been found. `analysers` stays a list
            that may be changed.
        live: The frames will not wait, so a pretrained model labels tracks on a side thread.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        subtractor: Subtractor | None = None,
        *,
        tracker: Tracker | None = None,
        analysers: Iterable[Analyser] = (),
        live: bool = False,
    ) -> None:
        self.subtractor = subtractor or Subtractor(settings)
        if settings and settings != self.settings:
            self.settings = settings
        self.tracker, self.analysers = tracker or Tracker(), list(analysers)
        self._log = DismissalLog()
        self._events = EventFinder(self._log)
        self._labeller = Labeller(self.tracker.so_far, live)
        self._built_in = self._labeller, self._events, UntrackedChanges(self._log)
        self._clock = FrameClock()
        self._last: Step | None = None

    @property
    def settings(self) -> Settings:
        """A change acts on the next frame."""
        return self.subtractor.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.subtractor.settings = settings

    def process(self, frame: Frame) -> Step:
        """Analyse the next frame. A gap in time, or time that runs backwards, first ends all that is open."""
        result = self.subtractor.apply(frame.picture, frame.time)
        return self._analyse(frame, result, segment(result, self.settings))

    @property
    def is_idle(self) -> bool:
        """Whether nothing is being followed, but in places that change by themselves."""
        return self.tracker.is_idle

    def process_if_idle(self, frame: Frame, passed: Sequence[float]) -> Step | None:
        """`process`, passing over frames at these times. If it shows anything: None, and it is taken back."""
        result, regions, is_empty = self._try(frame)
        if not is_empty:
            self.subtractor.retract()
            return None
        for time in passed:
            self._clock.advance(time, self.settings.event_gap)
        return self._analyse(frame, result, regions, len(passed))

    def is_empty(self, frame: Frame) -> bool:
        """Whether a frame that is still to come shows nothing to follow. It is taken back."""
        *_, is_empty = self._try(frame)
        self.subtractor.retract()
        return is_empty

    def _try(self, frame: Frame) -> tuple[Result, Segmentation, bool]:
        result = self.subtractor.apply(frame.picture, frame.time, tentative=True)
        regions = segment(result, self.settings)
        return result, regions, self.tracker.ignores(regions)

    def _analyse(self, frame: Frame, result: Result, regions: Segmentation, passed: int = 0) -> Step:
        settings = self.settings
        interval, follows = self._clock.advance(frame.time, settings.event_gap)
        is_break = self._last and (frame.is_cut or not follows or self._last.result.size != result.size)
        before = self.flush() if is_break else Records()

        working = MaskedFrame(frame.index, frame.time, interval, checked(frame.picture), result)
        tracked = self._logged(self.tracker.update(regions, working, settings))
        objects = [seen for seen in tracked.observations if seen.time == frame.time]
        self._last = step = Step(
            frame=frame,
            result=result,
            settings=settings,
            interval=interval,
            passed=passed,
            objects=objects,
            sightings=tracked.observations,
            activity=sum(seen.area for seen in objects if not seen.guessed) / math.prod(result.size),
            settled=min(frame.time, self.tracker.undecided_since),
            tracks=tracked.ended,
        )
        for analyser in (*self._built_in, *self.analysers):
            analyser.update(step)
        step.events[:0], step.tracks[:0] = before.events, before.tracks
        return step

    def flush(self) -> Records:
        """End all tracks and the present event, and return them. What has been learned is kept."""
        records, self._last = Records(tracks=self._logged(self.tracker.flush()).ended), None
        for analyser in (*self._built_in, *self.analysers):
            analyser.finish(records)
        return records

    def finish(self) -> list[Event]:
        """`flush`, for those who want only the event that was still going on, if any."""
        return self.flush().events

    def number_after(self, event: int, track: int) -> None:
        """Number events and tracks on from these, to continue earlier results. Call it before any frame."""
        self._events.count = event
        self.tracker.number_after(track)

    def dismissed(self) -> Dismissed:
        """What has been set aside so far, and why."""
        return self._log.summary(
            self.tracker.places, self._events.count + bool(self._last and self._last.ongoing)
        )

    def close(self) -> None:
        """End its threads."""
        self._labeller.close()
        self.subtractor.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _logged(self, tracked: TrackerOutput) -> TrackerOutput:
        for rejection in tracked.rejected:
            self._log.add(*rejection)
        return tracked
