"""A span of a recording as a video of its own, with its sound."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, groupby, takewhile

import av
import numpy as np

from bgsub_app.images import Array, Picture
from bgsub_app.outputs.video import H264Writer, naming_faults
from bgsub_app.sources.base import TIME_TOLERANCE, Source
from bgsub_app.storage import AnyPath

SAMPLE_RATE = 48_000  # Hz
MAX_SLIP = SAMPLE_RATE // 20  # samples by which unbroken sound may stray from its timestamps
AAC_LEAD = 1024  # samples of silence that the encoder puts first


def write_clip(source: Source, path: AnyPath, start: float, end: float) -> None:
    """Write the frames from `start` to `end` seconds. It seeks the source; an interrupt ends it early."""
    source.seek_time(start)
    if (first := next(source, None)) is None:
        return
    rest = takewhile(lambda frame: frame.time <= end + TIME_TOLERANCE, source)
    with _SoundWriter(path, source.fps, _Track(source.sound(first.time), first.time)) as writer:
        for frame in chain([first], rest):
            writer.write(frame.picture, frame.time)
            writer.write_sound(frame.time + 1 / source.fps - first.time)


class _Track:
    """Sound as unbroken stereo samples from `start` on, with silence where the recording has none."""

    def __init__(self, pieces: Iterator[tuple[float, av.AudioFrame]], start: float) -> None:
        self._pieces = self._resampled(pieces)
        self._start = start
        self._next = next(self._pieces, None)
        self.exists = self._next is not None
        self._position = AAC_LEAD
        self._flowing = False

    def until(self, seconds: float) -> Iterator[av.AudioFrame]:
        end = round(seconds * SAMPLE_RATE)
        while self._next and self._position < end:
            time, samples = self._next
            gap = round((time - self._start) * SAMPLE_RATE) - self._position
            if self._flowing and abs(gap) <= MAX_SLIP:
                gap = 0
            self._flowing = -samples.shape[1] < gap <= 0
            if gap > 0:
                samples = np.zeros((2, min(gap, end - self._position)), np.float32)
            else:
                samples = samples[:, -gap:]
                self._next = next(self._pieces, None)
            if samples.size:
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
                frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
                frame.pts = self._position
                self._position += frame.samples
                yield frame

    @staticmethod
    def _resampled(pieces: Iterator[tuple[float, av.AudioFrame]]) -> Iterator[tuple[float, Array]]:
        def kind(piece: tuple[float, av.AudioFrame]) -> object:
            return piece[1].format.name, piece[1].layout.name, piece[1].sample_rate

        for _, alike in groupby(pieces, kind):
            resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
            for time, frame in alike:
                for resampled in resampler.resample(frame):
                    yield time, resampled.to_ndarray()


class _SoundWriter(H264Writer):
    def __init__(self, path: AnyPath, fps: float, track: _Track) -> None:
        super().__init__(path, fps)
        self._track = track

    def _add_stream(self, image: Picture) -> av.VideoStream:
        video = super()._add_stream(image)
        if self._track.exists:
            self._container.add_stream("aac", SAMPLE_RATE, layout="stereo")
        return video

    def write_sound(self, seconds: float) -> None:
        with naming_faults(self.path):
            for frame in self._track.until(seconds):
                self._container.mux(self._container.streams.audio[0].encode(frame))
