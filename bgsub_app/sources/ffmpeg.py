"""Opening a file or an address with FFmpeg, and finding the video in it."""

import time
from collections.abc import Callable
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from bgsub_app.images import MAX_PIXELS, check_size
from bgsub_app.sources.faults import SILENCE_SECONDS, Unusable

# PyAV 18 fails on titles that are not UTF-8 without this argument, which 19 has dropped.
_LENIENT_TITLES: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# FFmpeg decodes a little while it opens. The margin is for its padding; `check_size` draws the line.
DECODER_LIMIT = {"max_pixels": str(MAX_PIXELS * 11 // 10)}
_TEXT_ART = {"tty", "bin", "xbin", "adf", "idf"}

Opened = tuple[InputContainer, av.VideoStream]


def open_video(
    location: str, options: dict[str, str] | None = None, open_hls_part: Callable[..., object] | None = None
) -> Opened:
    """Open `file:PATH` or an address, and choose its largest real video stream.

    For an HLS playlist, `open_hls_part` may supply it and all that it names, as `av.open`'s `io_open`.
    """
    timeout = None if location.startswith("file:") else SILENCE_SECONDS
    began = time.monotonic()
    try:
        container = av.open(
            location,
            "r",
            "hls" if open_hls_part else None,
            DECODER_LIMIT,
            options,
            timeout=timeout,
            io_open=open_hls_part,
            **_LENIENT_TITLES,
        )
    except av.FFmpegError:
        if timeout and time.monotonic() - began >= timeout:  # RTSP calls silence invalid data
            raise TimeoutError from None
        raise
    try:
        return container, _main_stream(container)
    except BaseException:
        container.close()
        raise


def _main_stream(container: InputContainer) -> av.VideoStream:
    streams = [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]
    if not streams or container.format.name in _TEXT_ART:
        raise Unusable("has sound but no video" if container.streams.audio else "is not a video")
    streams = [stream for stream in streams if stream.codec_context]
    if not streams:
        raise Unusable("its video is in a coding that FFmpeg cannot decode")
    stream = max(streams, key=lambda s: (not _is_cover(s), s.codec_context.width * s.codec_context.height))
    check_size(stream.codec_context.width, stream.codec_context.height)
    stream.codec_context.options = dict(DECODER_LIMIT)
    return stream


def _is_cover(stream: av.VideoStream) -> bool:
    """Cover art that is not marked as such shows only by being in a coding for stills."""
    return stream.codec_context.name in ("mjpeg", "png", "bmp")
