"""A video file."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import av

from bgsub_app.images import WINDOW_SAMPLES, Picture, Window
from bgsub_app.sources.base import TIME_TOLERANCE, Frame, Grid, Source
from bgsub_app.sources.converter import Converter
from bgsub_app.sources.dates import date_recording
from bgsub_app.sources.faults import Unusable, naming_faults
from bgsub_app.sources.ffmpeg import open_video
from bgsub_app.sources.network.remote import Remote
from bgsub_app.sources.video.clock import SECOND
from bgsub_app.sources.video.cutoff import is_cut_off, is_mp4
from bgsub_app.sources.video.decoder import PastTarget
from bgsub_app.sources.video.demuxer import Demuxer
from bgsub_app.sources.video.index import OPENING_BYTES
from bgsub_app.sources.video.reader import Reader
from bgsub_app.sources.video.sampling import spread_frames
from bgsub_app.sources.video.sound import stamped_sound


class VideoFile(Source):
    """One video, with exact seeking.

    `fps`, if given, replaces the file's own times. `window` is for 16-bit grey video, which otherwise gets
    its own. `opening_bytes` is how much is read to estimate the length of a file that lists no frames.
    """

    def __init__(
        self,
        where: Path | Remote,
        fps: float | None,
        threads: int | None,
        window: Window | None = None,
        opening_bytes: int = OPENING_BYTES,
    ) -> None:
        self._where = where.absolute() if isinstance(where, Path) else where
        with ExitStack() as on_failure:
            demuxer = on_failure.enter_context(closing(self._open(fps)))
            self._reader = Reader(demuxer, threads, lambda: self.interrupted, opening_bytes)
            first = next(self._reader.frames_after(None), None)
            if first is None:
                raise Unusable("holds no frame that can be decoded")
            self._first_number, self._first_stamp = first.number, first.stamp
            self._latest = 0.0, 0  # the furthest time and number given out
            self._convert = Converter(first.frame, demuxer.stream)
            self._tags = demuxer.stream.metadata | demuxer.container.metadata
            self.layout, self.has_sound = self._convert.layout, bool(demuxer.container.streams.audio)

            super().__init__(str(where), self._reader.index.fps, self._convert.size)
            self.duration, self.frame_count, _ = self.length()
            if isinstance(self._where, Path):
                self.files = (self._where,)
                modified = datetime.fromtimestamp(max(self._where.stat().st_mtime, 0), UTC)
                self.start_time = date_recording(self._where.name, self._tags, self.duration, modified)
            if first.damaged:
                self._report_damage(0)
            if self.layout == "gray16le":
                self._convert.window = window or Window.covering(self.sample(WINDOW_SAMPLES))
            on_failure.pop_all()

    def length(self, measure: bool = False) -> tuple[float, int, bool]:
        """The duration, the frame count, and whether those are exact.

        `measure` reads as much as it takes to make them so. Seek afterwards, for the place is lost.
        """
        index = self._reader.index
        if measure:
            index.extend(lambda keyframe: False)
        seconds = index.seconds()
        count = index.count if index.complete else round(seconds * index.fps)
        # A table has the times of decoding, which at a variable rate may fall short of those of showing.
        duration = max(seconds - self._first_number / index.fps, self._latest[0] + TIME_TOLERANCE * 10)
        return duration, max(count - self._first_number, self._latest[1] + 1), index.complete

    def seek_time(self, seconds: float) -> None:
        stamp = self._stamp(seconds - TIME_TOLERANCE)
        self._upcoming = self._frames_from(lambda place: place.stamp - stamp)

    def sample_pictures(self, count: int, start: float = 0.0, end: float | None = None) -> Iterator[Picture]:
        span = self._stamp(start), math.inf if end is None else self._stamp(end)
        self.seek(0)
        with naming_faults(self.name):
            yield from map(self._convert.lazily, spread_frames(self._reader, count, *span))

    def sound(self, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
        with naming_faults(self.name):
            for stamp, frame in stamped_sound(self._reader, self._stamp(start)):
                yield self._time(stamp), frame

    def close(self) -> None:
        super().close()
        self._reader.demuxer.close()

    def _open(self, fps: float | None) -> Demuxer:
        if isinstance(self._where, Remote):
            return Demuxer(self._where.open_video, fps)
        try:
            # Without "file:", a name with a colon is taken for an address.
            return Demuxer(partial(open_video, f"file:{self._where}"), fps)
        except (av.error.InvalidDataError, EOFError):
            if is_mp4(self._where):
                raise Unusable("is cut off or damaged: its table of frames (moov) is missing") from None
            raise

    def _frames(self, start: int) -> Iterator[Frame]:
        return self._frames_from(lambda place: place.number - self._first_number - start)

    def _frames_from(self, past_target: PastTarget) -> Iterator[Frame]:
        with naming_faults(self.name):
            for decoded in self._reader.frames(past_target, self._skim):
                time = self._time(decoded.stamp)
                if decoded.damaged:
                    self._report_damage(time)
                number = decoded.number - self._first_number
                self._latest = max(self._latest, (time, number))
                left_out = tuple(map(self._time, decoded.left_out))
                yield Frame(self._convert.lazily(decoded.frame), number, time, left_out)
            if not self.interrupted:
                self._check_ending()

    def _skim(self) -> Grid | None:
        return (skim := self.skim) and skim._replace(start=self._stamp(skim.start) / SECOND)

    def _report_damage(self, time: float) -> None:
        self._report(f"the file is damaged near {time:.0f} s: frames there are lost or spoilt")

    def _check_ending(self) -> None:
        reader, demuxer = self._reader, self._reader.demuxer
        end = f"{self._time(reader.decoder.last_stamp):.1f} s"
        cut_off = isinstance(self._where, Path) and is_cut_off(self._where, demuxer.format, demuxer.read_to)
        if cut_off or reader.ends_early():
            self._report(f"the file is cut off: what comes after {end} is missing")
        elif demuxer.failure:
            self._report(f"the file cannot be read past {end}: {demuxer.failure}")
        elif reader.lacks_frames():
            self._report(f"the file is damaged or cut off: frames are missing; the last is at {end}")

    def _time(self, stamp: float) -> float:
        return (stamp - self._first_stamp) / SECOND

    def _stamp(self, time: float) -> float:
        return self._first_stamp + time * SECOND
