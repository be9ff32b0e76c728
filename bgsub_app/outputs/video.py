"""Video files that keep the frames' times and size, and still play if writing stops short."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from bgsub_app.errors import OutputError
from bgsub_app.images import Picture, Planar, to_bgr8
from bgsub_app.sources.converter import HD_MATRIX
from bgsub_app.storage import SIGNATURE, AnyPath

TICK = Fraction(1, 90_000)  # seconds; MPEG's unit of time, which all usual frame rates divide
FLUSH_SECONDS = 0.5  # of video between writes to the disk, which is about what a kill loses
MP4_PAUSE_SECONDS = 3600.0  # a longer pause is cut to this, since MP4 cannot hold a frame for 7 hours
# Fragments survive a kill, but Windows' players cannot seek in them: closing makes it a plain MP4.
MP4_OPTIONS = {
    "movflags": "hybrid_fragmented+empty_moov+default_base_moof",
    "frag_duration": f"{FLUSH_SECONDS * 1e6:.0f}",
}


def create_container(path: Path, kind: str, options: dict[str, str]) -> OutputContainer:
    """A signed file that is written as its packets come. It is made with the first."""
    container = av.open(
        f"file:{path.absolute()}", "w", kind, container_options=options | {"flush_packets": "1"}
    )
    container.metadata["encoding_tool"] = SIGNATURE
    return container


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Turn FFmpeg's and the system's errors into an OutputError that names the file."""
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror}") from None


class VideoWriter(ABC):
    """Takes its size from the first picture, whose time becomes 0. Without one, no file is made."""

    _longest_pause = math.inf  # seconds

    def __init__(self, path: AnyPath, fps: float, container: str, options: dict[str, str]) -> None:
        self.path = Path(path)
        self._rate = Fraction(fps).limit_denominator(1001) or Fraction(1, 1001)
        self._container = create_container(self.path, container, options)
        self._stream: av.VideoStream | None = None
        self._origin = 0.0
        self._last_tick = -1
        self._closed = False

    @abstractmethod
    def _add_stream(self, image: Picture) -> av.VideoStream: ...

    @abstractmethod
    def _convert(self, image: Picture) -> av.VideoFrame: ...

    def write(self, image: Picture, time: float) -> None:
        """Add a picture that is shown from `time` seconds on. Raises OutputError."""
        with naming_faults(self.path):
            if self._stream is None:
                self._stream = self._add_stream(image)
                codec = self._stream.codec_context
                codec.height, codec.width = image.shape[:2]
                self._stream.time_base = codec.time_base = TICK
                self._origin = time
            frame = self._convert(image)
            self._origin = max(self._origin, time - self._last_tick * TICK - self._longest_pause)
            self._last_tick = max(round((time - self._origin) / TICK), self._last_tick + 1)
            frame.pts, frame.time_base = self._last_tick, TICK
            self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        """Finish the file."""
        if self._closed:
            return
        self._closed = True
        with naming_faults(self.path), self._container:
            for video in self._container.streams.video:
                self._container.mux(video.encode(None))
            for audio in self._container.streams.audio:
                self._container.mux(audio.encode(None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class H264Writer(VideoWriter):
    """For watching: H.264 in MP4. It takes any picture."""

    _longest_pause = MP4_PAUSE_SECONDS

    def __init__(self, path: AnyPath, fps: float) -> None:
        super().__init__(path, fps, "mp4", MP4_OPTIONS)
        self._reformatter = VideoReformatter()

    def _add_stream(self, image: Picture) -> av.VideoStream:
        # With "zerolatency" the encoder holds back no frames that a crash would lose.
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": "20"}
        stream = self._container.add_stream("libx264", self._rate, options)
        codec = stream.codec_context
        codec.pix_fmt = self._layout(image)
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        return stream

    def _convert(self, image: Picture) -> av.VideoFrame:
        is_420 = self._layout(image) == "yuv420p"
        if is_420 and isinstance(image, Planar) and image.subsampling == (2, 2) and image.matrix is HD_MATRIX:
            planes = np.concatenate(image.visible_planes(), axis=None).reshape(-1, image.shape[1])
            return av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(to_bgr8(np.asarray(image))), "bgr24")
        return self._reformatter.reformat(
            frame,
            format=self._layout(image),
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )

    @staticmethod
    def _layout(image: Picture) -> str:
        """4:2:0 plays everywhere, but has no odd sizes."""
        return "yuv444p" if image.shape[0] % 2 or image.shape[1] % 2 else "yuv420p"


class LosslessWriter(VideoWriter):
    """For measuring: bit-exact FFV1 in Matroska. It takes grey (uint8 or uint16), BGR or BGRA (uint8)."""

    def __init__(self, path: AnyPath, fps: float) -> None:
        super().__init__(path, fps, "matroska", {"cluster_time_limit": f"{FLUSH_SECONDS * 1e3:.0f}"})

    def _add_stream(self, image: Picture) -> av.VideoStream:
        stream = self._container.add_stream("ffv1", self._rate)
        stream.codec_context.pix_fmt = self._layout(image).replace("bgr24", "bgr0")
        stream.codec_context.color_range = ColorRange.JPEG
        return stream

    def _convert(self, image: Picture) -> av.VideoFrame:
        return av.VideoFrame.from_ndarray(np.asarray(image), self._layout(image))

    @staticmethod
    def _layout(image: Picture) -> str:
        if image.ndim == 2:
            return "gray16le" if image.dtype == np.uint16 else "gray"
        return "bgra" if image.shape[2] == 4 else "bgr24"
