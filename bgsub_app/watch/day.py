"""One day of a camera as a source of its own, timed from midnight."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time

from bgsub_app.pipeline import Step
from bgsub_app.results.report import Report
from bgsub_app.sources import Frame, Source
from bgsub_app.sources.dates import StartTime
from bgsub_app.sources.live.clock import MAX_JITTER_SECONDS
from bgsub_app.watch.feed import Feed
from bgsub_app.watch.turns import Turns

LONGEST_OVERTIME_SECONDS = 600.0  # for which a day waits past midnight for an event to end
LONGEST_EVENT_SECONDS = 3600.0  # a longer event is cut, so that its clip can be played and later deleted
RESTART_GAP_SECONDS = 1.0  # between a folder's last frame and the next, even if the clock was set back


@dataclass
class Counts:
    """A camera's frames so far. Any thread may read them."""

    analysed: int = 0
    dropped: int = 0


class Day(Source):
    """Gives a feed's frames until the date has changed and nothing is going on.

    The feed must have a frame to take, and stays open.

    Attributes
    ----------
    date
        The date of the first frame.
    offset
        Seconds to add to a feed's time, to get the time since this day's midnight.
    """

    live = True

    def __init__(self, name: str, feed: Feed, turns: Turns, counts: Counts) -> None:
        super().__init__(name, feed.frames.fps, feed.frames.size)
        self._feed, self._turns, self._counts = feed.frames, turns, counts
        self._now, self.buffers = feed.now, feed.buffers
        self._first = first = self._feed.take()
        self.date = self._feed.clock_time(first.time).date()
        self._midnight = datetime.combine(self.date, time()).astimezone()
        self.start_time = StartTime(self._midnight, "from this computer's clock")
        self.offset = self._clock_offset(first.time)
        self._first_index = 0
        self._busy_until = -math.inf
        self._event_start: float | None = None

    def go_on_from(self, earlier: Report) -> None:
        """Number and time the frames after those of the day's earlier results."""
        self._first_index, self.dropped = earlier.frames + earlier.dropped, earlier.dropped
        self.offset = max(self.offset, earlier.end + RESTART_GAP_SECONDS - self._first.time)
        self.problems = earlier.losses
        since, until = earlier.when(earlier.end), self._feed.clock_time(self._first.time)
        self._report(f"nothing was watched from {since:%H:%M:%S} to {until:%H:%M:%S}")

    def note(self, step: Step) -> None:
        """Note whether an event or an undecided object keeps the day from ending."""
        now = step.frame.time
        self._event_start = step.ongoing.start if step.ongoing else None
        if step.ongoing or step.settled < now:
            self._busy_until = now + step.settings.lead_out

    def close(self) -> None:
        super().close()
        self.on_break = lambda cause: None  # the old callback kept the job from being freed

    def _when(self, time: float) -> datetime:
        return self._feed.clock_time(time - self.offset)

    def _frames(self, start: int) -> Iterator[Frame]:
        last, lost_after = self._first, None
        yield self._retimed(last)
        while not (self.interrupted or self._is_over(last.time)):
            if self._event_start and last.time + self.offset - self._event_start > LONGEST_EVENT_SECONDS:
                self._event_start = None
                self.on_break("")
            if self._feed.wait():
                with self._turns.take():
                    frame = self._feed.take()
                    self.dropped += frame.index - last.index - 1
                    self._counts.dropped += frame.index - last.index - 1
                    last = frame
                    yield self._retimed(frame)
            elif cause := self._feed.outage:
                if lost_after is not last:
                    lost_after = last
                    self._report(
                        f"the picture was lost at {self._feed.clock_time(last.time):%H:%M:%S}: {cause}"
                    )
                self.on_break(cause)
                if self._now().date() != self.date:
                    return

    def _retimed(self, frame: Frame) -> Frame:
        if (offset := self._clock_offset(frame.time)) > self.offset + MAX_JITTER_SECONDS:
            self.offset = offset  # the clock was set forward, or the computer slept
        self._counts.analysed += 1
        index = frame.index - self._first.index + self._first_index
        return Frame(frame.picture, index, frame.time + self.offset)

    def _clock_offset(self, time: float) -> float:
        return self._feed.clock_time(time).timestamp() - self._midnight.timestamp() - time

    def _is_over(self, time: float) -> bool:
        if self._feed.clock_time(time).date() == self.date:
            return False
        is_late = self._feed.clock_time(time - LONGEST_OVERTIME_SECONDS).date() != self.date
        return is_late or time + self.offset > self._busy_until
