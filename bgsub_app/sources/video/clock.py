"""Stamps for a file's frames that never run backward, whatever its own timestamps do."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import av
from av.format import Flags

from bgsub_app.sources.base import DEFAULT_FPS

SECOND = 1_000_000  # stamps are whole microseconds
JITTER_FRAMES = 3  # a clock that steps back by more was reset
PROGRESSIVE = 1  # a field order; FFmpeg calls that of single fields unknown


class Keyframe(NamedTuple):
    """A key frame, with what it takes to go on from there as if the file had been read from its start."""

    number: int  # of the frames stored before it
    stamp: int
    position: int  # in bytes
    seek_to: int  # on the file's own clock
    shift: int = 0  # from that clock to ours


class Clock:
    """Is given a video stream's packets in the order in which they are stored."""

    def __init__(self, stream: av.VideoStream, fps: float | None) -> None:
        codec, container = stream.codec_context, stream.container.format
        is_raw = Flags.no_timestamps in Flags(container.flags)
        self.counts_frames = is_raw or bool(fps)
        self.reorders = codec.has_b_frames
        self.tick = float(stream.time_base or 0) * SECOND
        self.step = SECOND / float(fps or (is_raw and codec.framerate) or stream.guessed_rate or DEFAULT_FPS)
        # AVI stores no times of showing and MPEG-PS only some; guesses fail where frames are reordered.
        self.trusts_pts = container.name not in ("avi", "mpeg") and not self.counts_frames
        # Camcorders and broadcasts may store each half of an interlaced H.264 frame in its own packet.
        may_split = codec.name == "h264" and codec.field_order != PROGRESSIVE
        self._field_gap = 0.75 * SECOND / float(codec.framerate or math.inf) if may_split else 0
        self.has_split_frames = False
        self.restart(None)

    def restart(self, start: Keyframe | None) -> None:
        """Go on from a key frame, or from the start."""
        self.count, self.shift = (start.number, start.shift) if start else (0, 0)
        self._latest = start.stamp - round(self.step) if start else None
        self._first_field: int | None = None

    def stamp(self, packet: av.Packet[Any]) -> int | None:
        """None if the packet adds no frame: it is hidden by an edit list, or is a frame's second half."""
        time = packet.pts if self.trusts_pts and packet.pts is not None else packet.dts
        own = None if time is None else round(time * self.tick)
        if packet.is_discard or self._is_second_field(own):
            self.has_split_frames |= not packet.is_discard
            self._first_field = None
            return None
        self.reorders |= time != packet.dts and not packet.is_keyframe  # it may begin in mid-file
        self._first_field = own
        stamp = (
            round(self.count * self.step) if self.counts_frames else self._monotonic(own, packet.is_keyframe)
        )
        self._latest = stamp if self._latest is None else max(self._latest, stamp)
        self.count += 1
        return stamp

    def _is_second_field(self, own: int | None) -> bool:
        if not self._field_gap or self._first_field is None:
            return False
        return own is None or 0 <= own - self._first_field < self._field_gap

    def _monotonic(self, own: int | None, is_key: bool) -> int:
        if self._latest is None:
            return own or 0
        if own is None:
            return self._latest + round(self.step)
        setback = self._latest - (own + self.shift)
        if setback < 0 or (self.reorders and not is_key):
            return own + self.shift
        if setback < JITTER_FRAMES * self.step:
            return self._latest + math.ceil(self.step / 100)
        self.shift += setback + round(self.step)
        return own + self.shift
