"""A few frames a second while nothing happens, and every frame from just before something does."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from itertools import pairwise

import cv2
import numpy as np

from bgsub_app.analysis.gaps import LEAST_GAP
from bgsub_app.images import Array, Planar
from bgsub_app.pipeline import Pipeline, Step
from bgsub_app.sources import Frame, Source
from bgsub_app.sources.base import TIME_TOLERANCE, Grid

BRIEFEST = 0.5  # seconds for which an object is in view, from which no sampling may miss it
SAMPLES_AN_OBJECT = 1.5  # in the least time for which an object must be seen: one, however the frames fall
MOST_HELD = 16  # frames between samples, which bounds memory at high frame rates
IDLE_SECONDS = 1.0  # analysed in full before a quiet stretch: a faint object comes and goes
FIRST_WAIT = 2.0  # seconds of quiet before the decoder leaves frames out, as going back for them is slow
LONGEST_WAIT = 16.0  # seconds, up to which that doubles each time; few key frames are further apart
LONGEST_LEAP = 0.9 * LEAST_GAP  # seconds between key frames that are analysed alone; more is a gap in time
DECODER_LEAD = 32  # frames: more than it is ever ahead, so that results do not depend on timing
PROBE_SIZE = 128, 72  # pixels at which passed frames are compared
PROBE_LEVELS = 20  # grey levels: more than the noise of a single pixel
PROBE_SHARE = 0.001  # of the frame: a change as large as a distant bird


class Skimmer:
    """Gives a pipeline the frames of a recording that can matter.

    While the pipeline is idle it gets the first frame of each interval, and one from between them if that is
    unlike both. If one of these shows anything, it is taken back, and all since the last are analysed.

    Where key frames are too close for an event to hide between two, the source decodes no others. A briefer
    visit can hide there and begin a later event, so each key frame waits for `event_gap` seconds of quiet.

    Parameters
    ----------
    read
        Gives the source's frames from its present place, up to `end` seconds.
    """

    _last: Frame  # that was analysed

    def __init__(
        self,
        source: Source,
        pipeline: Pipeline,
        read: Callable[[], AbstractContextManager[Iterator[Frame]]],
        end: float,
    ) -> None:
        self._source, self._pipeline, self._read, self._end = source, pipeline, read, end
        settings = pipeline.settings
        shortest = min(settings.min_event, BRIEFEST)
        leap = interval = min(shortest / SAMPLES_AN_OBJECT, MOST_HELD / source.fps)
        # Measures and counts take in brief visits too.
        if (
            settings.min_event > shortest
            and settings.event_gap <= LONGEST_WAIT
            and not settings.is_for_measuring
        ):
            leap = min(settings.min_event / SAMPLES_AN_OBJECT, LONGEST_LEAP)
        self._grid = Grid(0.0, interval, leap)
        self._event_gap = settings.event_gap if leap > interval else 0.0
        self._held: list[Frame] = []  # since the last that was analysed
        self._idle_since = math.inf
        self._wait = FIRST_WAIT

    @property
    def is_worthwhile(self) -> bool:
        """Whether there are frames between samples."""
        return self._grid.interval * self._source.fps >= 2

    def steps(self) -> Generator[Step, None, None]:
        """Close it before the source."""
        while True:
            with self._read() as frames:
                if (yield from self._until_one_is_missing(frames)):
                    return
            self._held.clear()
            self._source.seek(self._last.index + 1)

    def _until_one_is_missing(self, frames: Iterator[Frame]) -> Generator[Step, None, bool]:
        """Returns whether the end was reached."""
        for frame in frames:
            self._held.append(frame)
            skim = self._source.skim
            if skim and frame.left_out and frame.left_out[0] < skim.start - 2 * TIME_TOLERANCE:
                return False  # decoded ahead in an earlier quiet stretch, by as much as timing had it
            if skim and self._is_sample(frame):
                yield from self._sample()
            if not self._source.skim and not (yield from self._catch_up()):
                return False
        self._wake()
        return (yield from self._catch_up())

    def _is_sample(self, frame: Frame) -> bool:
        is_due = frame.is_cut or self._grid.cell(frame.time) != self._grid.cell(self._last.time)
        return (is_due or len(self._held) > MOST_HELD) and frame.time < self._end - TIME_TOLERANCE

    def _sample(self) -> Iterator[Step]:
        held, newest, interval = self._held, self._held[-1], self._grid.interval
        is_leap = newest.left_out and newest.time - newest.left_out[0] > interval + TIME_TOLERANCE
        if is_leap and not self._pipeline.is_empty(newest):
            self._wake()
            return
        until = newest.time - (self._event_gap if is_leap else 0) + TIME_TOLERANCE
        odd, furthest = _odd_one(self._last, held[:-1], newest), interval + 1.5 / self._source.fps
        for frame, following in pairwise([*held, newest]):
            is_needed = frame in (odd, newest) or following.time - self._last.time > furthest
            if frame.time > until or not is_needed:
                continue
            count = held.index(frame) + 1
            times = [time for each in held[:count] for time in (*each.left_out, each.time)]
            if step := self._pipeline.process_if_idle(frame, times[:-1]):
                self._last = frame
                del held[:count]
                yield step
            if not (step and self._pipeline.is_idle):
                self._wake()
                return

    def _catch_up(self) -> Generator[Step, None, bool]:
        """Returns whether all frames were at hand."""
        while self._held:
            if self._held[0].left_out:
                return False
            self._last = self._held.pop(0)
            step = self._pipeline.process(self._last)
            self._idle_since = min(self._idle_since, self._last.time) if self._pipeline.is_idle else math.inf
            yield step
        if self._idle_since < math.inf and self._last.time - self._idle_since >= IDLE_SECONDS:
            grid, wait = self._grid, max(self._wait, self._event_gap, DECODER_LEAD / self._source.fps)
            self._source.skim = grid._replace(start=grid.cell(self._last.time + wait) * grid.interval)
        return True

    def _wake(self) -> None:
        if (skim := self._source.skim) and self._last.time >= skim.start:
            has_paid = self._last.time - skim.start > LONGEST_WAIT
            self._wait = FIRST_WAIT if has_paid else min(2 * self._wait, LONGEST_WAIT)
        self._source.skim, self._idle_since = None, math.inf


def _odd_one(before: Frame, between: list[Frame], after: Frame) -> Frame | None:
    """The frame that shows most of what neither neighbour does. It makes no event, but should be listed."""
    first, last = _probe(before), _probe(after)
    odd, most = None, PROBE_SHARE * first.size
    for frame in between:
        probe = _probe(frame)
        count = np.count_nonzero(cv2.min(cv2.absdiff(probe, first), cv2.absdiff(probe, last)) > PROBE_LEVELS)
        if count > most:
            odd, most = frame, float(count)
    return odd


def _probe(frame: Frame) -> Array:
    picture = frame.picture
    whole = picture.visible_planes()[0] if isinstance(picture, Planar) else picture
    small = cv2.resize(whole, PROBE_SIZE, interpolation=cv2.INTER_NEAREST)
    grey = small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    return grey if grey.dtype == np.uint8 else cv2.convertScaleAbs(grey, alpha=1 / 257)
