"""A recorder's files, played one after another."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median_low, mode

import av
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import WINDOW_SAMPLES, Picture, Window
from bgsub_app.sources.base import TIME_TOLERANCE, Frame, Location, Source
from bgsub_app.sources.conform import conformed
from bgsub_app.sources.faults import FAULTS, Unusable, cause_of, check_readable
from bgsub_app.sources.segments.layout import Segment, arranged, placed
from bgsub_app.sources.segments.seams import is_cut
from bgsub_app.sources.video.file import VideoFile
from bgsub_app.sources.video.reader import THREADS

PROBE_BYTES = 1 << 20  # how much of a file without a table of frames is read to estimate its length


class VideoFolder(Source):
    """Frame numbers run on from file to file. So do times, but for the gaps that clock times show.

    One file is played at a time. One that cannot be read is skipped and reported. The first frame of a file
    that does not follow on from the one before `is_cut`.
    """

    def __init__(
        self,
        name: str,
        paths: list[Path],
        fps: float | None,
        threads: int | None,
        cancelled: Callable[[], bool],
    ) -> None:
        self._stated_fps, self._threads = fps, threads
        self._window = Window()
        self._current: VideoFile | None = None
        self._cuts: dict[int, bool] = {}  # by the number of the file after the seam
        with ThreadPoolExecutor(THREADS) as pool:
            probed = list(pool.map(lambda path: "" if cancelled() else self._probe(path.absolute()), paths))
        if cancelled():
            raise Unusable("opening was cancelled")
        segments = arranged([each for each in probed if isinstance(each, Segment)])
        faults = [each for each in probed if isinstance(each, str)]
        if not segments:
            raise Unusable(f"holds no video that can be read; {faults[0]}")

        width, height = size = mode(each.size for each in segments)
        super().__init__(name, median_low(each.fps for each in segments), size)
        self._adopt(segments)
        self.files = tuple(each.path for each in segments)
        self.start_time = next((each for each in segments if each.start_time.value), segments[0]).start_time
        layouts = {each.layout for each in segments}
        self._shape = (height, width, 3) if "bgr24" in layouts else (height, width)
        self._dtype = np.dtype(np.uint16 if layouts == {"gray16le"} else np.uint8)
        for problem in (*faults, *self._mismatches()):
            self._report(problem)
        if "gray16le" in layouts:
            self._window = Window.covering(map(np.asarray, self._samples(WINDOW_SAMPLES, 0.0, None)))
            self._close_current()

    def seek_time(self, seconds: float) -> None:
        self._upcoming = self._play(
            lambda segment: segment.end <= seconds + TIME_TOLERANCE,
            lambda video, segment: video.seek_time(seconds - segment.start),
        )

    def sample_pictures(self, count: int, start: float = 0.0, end: float | None = None) -> Iterator[Picture]:
        self.seek(0)
        return (conformed(image, self._shape, self._dtype) for image in self._samples(count, start, end))

    def sound(self, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
        for number in range(self._number_at(start), len(self._segments)):
            if (segment := self._segments[number]).has_sound:
                with self._reporting(segment), self._open(segment.path) as video:
                    yield from ((segment.start + time, f) for time, f in video.sound(start - segment.start))
                    self._measure(number, video)

    def locate(self, time: float) -> Location:
        segment = self._segments[self._number_at(time)]
        return Location(segment.path, min(max(time - segment.start, 0.0), segment.duration))

    def interrupt(self) -> None:
        super().interrupt()
        if video := self._current:
            video.interrupt()

    def close(self) -> None:
        super().close()
        self._close_current()

    def _when(self, time: float) -> datetime | None:
        segment = self._segments[self._number_at(time)]
        return segment.start_time.value and segment.start_time.value + timedelta(seconds=time - segment.start)

    def _frames(self, start: int) -> Iterator[Frame]:
        return self._play(
            lambda segment: segment.first_index + segment.frame_count <= start,
            lambda video, segment: video.seek(start - segment.first_index),
        )

    def _play(
        self, ends_before: Callable[[Segment], bool], seek: Callable[[VideoFile, Segment], None]
    ) -> Iterator[Frame]:
        """A file is measured before any later one is played, so a frame's number and time never change."""
        has_played = False
        for number in range(len(self._segments)):
            if self.interrupted:
                return
            with self._reporting(segment := self._segments[number]):
                if ends_before(segment) and not segment.is_measured:
                    self._measure(number, self._video(segment))
                if ends_before(self._segments[number]):
                    continue
                seek(video := self._video(segment), segment)
                video.skim, is_first = None, has_played
                for frame in video:
                    self._take_problems(video)
                    image = conformed(frame.picture, self._shape, self._dtype)
                    left_out = tuple(segment.start + time for time in frame.left_out)
                    own = Frame(
                        image, segment.first_index + frame.index, segment.start + frame.time, left_out
                    )
                    own.is_cut = (is_first or frame.index == 0) and self._begins_with_cut(number)
                    is_first, has_played = False, True
                    yield own
                    video.skim = (skim := self.skim) and skim._replace(start=skim.start - segment.start)
                self._take_problems(video)
                self._measure(number, video)

    def _begins_with_cut(self, number: int) -> bool:
        """The two files are opened anew, so that the answer does not depend on what has been played."""
        if number and number not in self._cuts:
            before, after = self._segments[number - 1 : number + 1]
            is_dated = before.clock is not None and after.clock is not None
            gaps = [after.start - before.end - after.overlap] * is_dated
            self._cuts[number] = True  # if the file before is gone or cannot be read
            with (
                suppress(*FAULTS, SourceError),
                self._open(before.path) as first,
                self._open(after.path) as second,
            ):
                first.frame_count = before.frame_count  # which has been measured
                self._cuts[number] = is_cut(first, second, gaps)
        return self._cuts.get(number, False)

    def _samples(self, count: int, start: float, end: float | None) -> Iterator[Picture]:
        """Spread over the footage, so that none is spent on gaps."""
        segments = self._segments
        starts, durations = np.array([(each.start, each.duration) for each in segments]).T
        firsts, lasts = (
            np.clip(time - starts, 0, durations) for time in (start, np.inf if end is None else end)
        )
        before = np.concatenate([[0], np.cumsum(lasts - firsts)])
        places = (np.arange(count) + 0.5) / count * before[-1]
        counts = np.histogram(places, before)[0] if before[-1] > 0 else np.zeros(0, int)
        for number in np.flatnonzero(counts):
            # A triggered camera's clips all begin with a visitor, so a single sample is taken further in.
            lead = places[counts[:number].sum()] - before[number] if counts[number] == 1 else 0
            first = max(min(firsts[number] + lead, lasts[number] - 1 / segments[number].fps), firsts[number])
            with self._reporting(segments[number]):
                yield from self._video(segments[number]).sample_pictures(counts[number], first, lasts[number])

    def _probe(self, path: Path) -> Segment | str:
        """What is known of a file without reading it through, or else why it is skipped."""
        try:
            check_readable(path)
            with self._open(path) as video:
                return Segment(
                    path,
                    video.size,
                    video.layout,
                    video.fps,
                    video.has_sound,
                    video.start_time,
                    *video.length(),
                )
        except FAULTS as error:
            return f"{path.name} was skipped: {cause_of(error)}"

    def _mismatches(self) -> Iterator[str]:
        for number, segment in enumerate(self._segments):
            if segment.size != self.size:
                yield "{} is {}x{}, and was resized to {}x{}".format(
                    segment.path.name, *segment.size, *self.size
                )
            if segment.overlap:
                yield (
                    f"{segment.path.name} is dated {segment.overlap:.0f} s before the end of"
                    f" {self._segments[number - 1].path.name}; for several cameras, use `bgsub batch`"
                )

    def _measure(self, number: int, video: VideoFile) -> None:
        segment = self._segments[number]
        duration, count, is_measured = video.length(measure=True)
        if is_measured and (duration, count, True) != (
            segment.duration,
            segment.frame_count,
            segment.is_measured,
        ):
            segment = replace(segment, duration=duration, frame_count=count, is_measured=True)
            self._adopt(placed([*self._segments[:number], segment, *self._segments[number + 1 :]]))

    def _adopt(self, segments: list[Segment]) -> None:
        """The list is replaced whole, as other threads read it."""
        self._segments, last = segments, segments[-1]
        self.duration, self.frame_count = last.end, last.first_index + last.frame_count

    def _number_at(self, time: float) -> int:
        return max(bisect_right(self._segments, time + TIME_TOLERANCE, key=lambda each: each.start) - 1, 0)

    def _open(self, path: Path) -> VideoFile:
        return VideoFile(path, self._stated_fps, self._threads, self._window, PROBE_BYTES)

    def _video(self, segment: Segment) -> VideoFile:
        if self._current is None or self._current.files != (segment.path,):
            self._close_current()
            self._current = self._open(segment.path)
        if self.interrupted:
            self._current.interrupt()
        return self._current

    def _close_current(self) -> None:
        video, self._current = self._current, None
        if video:
            video.close()

    def _take_problems(self, video: VideoFile) -> None:
        for problem in video.problems:
            self._report(f"{video.files[0].name}: {problem}")

    @contextmanager
    def _reporting(self, segment: Segment) -> Iterator[None]:
        """A recorder may delete its oldest files at any time."""
        try:
            yield
        except (*FAULTS, SourceError) as error:
            cause = cause_of(error).removeprefix(f"{segment.path}: ")
            self._report(f"{segment.path.name} was skipped: {cause}")
