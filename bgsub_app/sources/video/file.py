"""A video file, on a disk or a web server."""

import math
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import numpy as np

from bgsub_app.images import Array
from bgsub_app.sources.base import TIME_TOLERANCE, Frame, Source
from bgsub_app.sources.converter import Converter
from bgsub_app.sources.faults import Unusable, naming_faults
from bgsub_app.sources.levels import WINDOW_SAMPLES, Window
from bgsub_app.sources.video.cutoff import is_cut_off, is_mp4
from bgsub_app.sources.video.decoder import Decoded, Decoder
from bgsub_app.sources.video.demuxer import SECOND, Demuxer, Landmark
from bgsub_app.sources.video.index import Index
from bgsub_app.urls import redact, with_escaped_password

MAX_THREADS = 4
SAMPLE_PIXELS = 4 * 1920 * 1080  # the decoding that one sample picture is worth
SAMPLE_BYTES = 512 << 20  # how much of a file without a table is searched for samples
SOUND_LEAD_SECONDS = 2.0  # how far sound may be stored ahead of its picture


class VideoFile(Source):
    def __init__(self, where: Path | str, fps: float | None = None) -> None:
        """`where` is a path or an address; `fps`, if given, replaces the file's own times."""
        self._path = where if isinstance(where, Path) else None
        # Without "file:", a name with a colon in it is taken for an address.
        location = f"file:{where.absolute()}" if isinstance(where, Path) else with_escaped_password(where)
        self.name = str(where) if isinstance(where, Path) else redact(where)
        self.interrupted = False
        self._threads = 1
        with naming_faults(self.name), ExitStack() as on_failure:
            self._demuxer = on_failure.enter_context(closing(self._open(location, fps)))
            self._index = Index(self._demuxer)
            first = next(self._decoder(None).frames(self._threads), None)
            if first is None:
                raise Unusable("holds no frame that can be decoded")
            self._first_number, self._first_stamp = first.number, first.stamp
            self._convert = Converter(first.frame, self._demuxer.stream)
            seconds = self._index.seconds()
            count = self._index.count if self._index.complete else round(seconds * self._index.fps)
            super().__init__(self.name, self._index.fps, self._convert.size, count - first.number)
            self.duration = seconds - first.number / self.fps
            if self._convert.layout == "gray16le":
                self._convert.window = Window.around(self.sample(WINDOW_SAMPLES))
            self._use_threads(min(os.cpu_count() or 1, MAX_THREADS))
            on_failure.pop_all()

    def seek_time(self, seconds: float) -> None:
        stamp = self._stamp(seconds - TIME_TOLERANCE)
        self._upcoming = self._frames_from(lambda place: place.stamp - stamp)

    def _frames(self, start: int) -> Iterator[Frame]:
        return self._frames_from(lambda place: place.number - self._first_number - start)

    def _frames_from(self, past_target: Callable[[Landmark | Decoded], float]) -> Iterator[Frame]:
        with naming_faults(self.name):
            decoder, frames = self._land(past_target)
            number, time = None, 0.0
            for decoded in frames:
                if decoded.damaged and self._threads > 1:
                    break
                if past_target(decoded) >= 0:
                    number, time = decoded.number - self._first_number, self._time(decoded.stamp)
                    if decoded.damaged:
                        self._report(f"is damaged near {time:.0f} s: frames there are lost or spoilt")
                    yield Frame(self._convert(decoded.frame), number, time)
            else:
                if self.interrupted:
                    return
                if not (decoder.failed and self._threads > 1):
                    self._check_ending(decoder)
                    return
            # Threads lose good frames around damage and hide it differently each time: go back, with one.
            self._use_threads(1)
        yield from self._frames_from(past_target) if number is None else self._frames(number + 1)

    def _land(self, past_target: Callable[[Landmark | Decoded], float]) -> tuple[Decoder, Iterator[Decoded]]:
        """Decode from the last landmark whose first frame is not past the target."""
        self._index.extend(lambda landmark: past_target(landmark) > 0 or self.interrupted)
        landmarks = self._index.landmarks
        usable = bisect_right(landmarks, 0, key=past_target)
        # Frames that lean on the group before are dropped; then only the next key frame tells how many.
        usable -= not self._index.stamps_are_shown_order
        for landmark in reversed(landmarks[: max(usable, 0)]):
            decoder = self._decoder(landmark)
            frames = self._until_interrupted(decoder)
            first = next(frames, None)
            if self.interrupted or (first and past_target(first) <= 0):
                return decoder, chain([first] if first else [], frames)
        decoder = self._decoder(None)
        return decoder, self._until_interrupted(decoder)

    def _check_ending(self, decoder: Decoder) -> None:
        demuxer = self._demuxer
        declared = 0 if demuxer.seeks_by_byte else (demuxer.container.duration or 0) / av.time_base
        too_short = declared - demuxer.reached > max(0.5, 2 / self.fps) and not self._index.listed
        cut_off = self._path is not None and is_cut_off(self._path, demuxer.container.format.name)
        end = f"{self._time(decoder.last_stamp):.1f} s"
        if cut_off or too_short:
            self._report(f"is cut off: what comes after {end} is missing")
        elif demuxer.failure:
            self._report(f"cannot be read past {end}: {demuxer.failure}")
        elif decoder.failed or demuxer.number < self._index.listed:
            self._report(f"is damaged or cut off: some frames are missing, and the last is at {end}")

    def sample(self, count: int, start: float = 0.0, end: float | None = None) -> Iterator[Array]:
        """Key frames where there are enough, for they need no others decoded."""
        with naming_faults(self.name):
            index = self._index
            index.extend(lambda landmark: self._time(landmark.stamp) >= start or self.interrupted)
            limit = SAMPLE_BYTES + (index.landmarks[-1].position if index.landmarks else 0)
            end = math.inf if end is None else end
            index.extend(lambda it: self._time(it.stamp) >= end or it.position > limit or self.interrupted)
            end = min(end, self._time(index.last_stamp))
            stride = max(1, SAMPLE_PIXELS // math.prod(self.size))
            group, frames = None, iter(list[Decoded]())
            for time in np.linspace(start, max(start, end), count):
                here = bisect_right(index.landmarks, self._stamp(time), key=lambda landmark: landmark.stamp)
                if here != group:
                    decoder = self._decoder(index.landmarks[here - 1] if here else None)
                    earliest = self._stamp(start - TIME_TOLERANCE)
                    frames = dropwhile(lambda it: it.stamp < earliest, self._until_interrupted(decoder))
                chosen = None
                for chosen in islice(frames, stride if here == group else 1):
                    if self._time(chosen.stamp) >= time:
                        break
                group = here
                if chosen and self._time(chosen.stamp) <= end + TIME_TOLERANCE:
                    yield self._convert(chosen.frame)

    def sound(self, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
        if not self._demuxer.container.streams.audio or self._demuxer.counts_time:
            return
        stamp = self._stamp(start - SOUND_LEAD_SECONDS)
        earlier = [landmark for landmark in self._index.landmarks if landmark.stamp <= stamp]
        with naming_faults(self.name), closing(Demuxer(self._demuxer.location)) as demuxer:
            demuxer.step = self._demuxer.step
            for packet in demuxer.packets(earlier[-1] if earlier else None):
                track = demuxer.container.streams.audio[0]
                if packet.stream is track and track.codec_context:
                    try:
                        frames = track.codec_context.decode(packet)
                    except av.FFmpegError:
                        continue
                    for frame in frames:
                        if frame.time is not None:
                            yield self._time(frame.time * SECOND + demuxer.shift), frame

    def close(self) -> None:
        super().close()
        self._demuxer.close()

    def _open(self, location: str, fps: float | None) -> Demuxer:
        try:
            return Demuxer(location, fps)
        except (av.error.InvalidDataError, EOFError):
            if self._path and is_mp4(self._path):
                raise Unusable("is cut off or damaged: its table of frames (moov) is missing") from None
            raise

    def _decoder(self, start: Landmark | None) -> Decoder:
        return Decoder(self._demuxer, start, self._index.stamps_are_shown_order)

    def _until_interrupted(self, decoder: Decoder) -> Iterator[Decoded]:
        for decoded in decoder.frames(self._threads):
            if self.interrupted:
                return
            yield decoded

    def _use_threads(self, threads: int) -> None:
        self._threads = threads
        self._demuxer.reopen()

    def _time(self, stamp: float) -> float:
        return (stamp - self._first_stamp) / SECOND

    def _stamp(self, time: float) -> float:
        return self._first_stamp + time * SECOND
