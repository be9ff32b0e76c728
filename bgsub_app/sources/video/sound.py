"""A recording's sound, on the same clock as its frames."""

from collections.abc import Iterator
from contextlib import closing

import av

from bgsub_app.sources.video.clock import SECOND
from bgsub_app.sources.video.demuxer import Demuxer
from bgsub_app.sources.video.reader import Reader

LEAD = 2 * SECOND  # how far sound may be stored ahead of its picture


def stamped_sound(reader: Reader, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
    """The first sound track from a little before a stamp, read apart so that the reader keeps its place."""
    video = reader.demuxer
    if not video.container.streams.audio or video.clock.counts_frames:
        return
    earlier = [keyframe for keyframe in reader.index.keyframes if keyframe.stamp <= start - LEAD]
    with closing(Demuxer(video.opener)) as demuxer:
        demuxer.clock.step = video.clock.step
        for packet in demuxer.packets(earlier[-1] if earlier else None):
            track = demuxer.container.streams.audio[0]
            if packet.stream is not track or not track.codec_context:
                continue
            try:
                frames = track.codec_context.decode(packet)
            except av.FFmpegError:
                continue
            yield from ((f.time * SECOND + demuxer.clock.shift, f) for f in frames if f.time is not None)
