"""A file's packets, on a clock that never runs backward, from the start or from a key frame."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import av
from av.format import Flags

from bgsub_app.sources.base import DEFAULT_FPS
from bgsub_app.sources.faults import cause_of
from bgsub_app.sources.ffmpeg import open_video

SECOND = 1_000_000  # stamps are whole microseconds
JITTER_FRAMES = 3  # a clock that steps back by more was reset
MATROSKA_OVERHEAD = 256  # more bytes than this between packets were skipped as unreadable
PROGRESSIVE = 1  # higher field orders are interlaced


class Landmark(NamedTuple):
    """A key frame, with what it takes to go on from there as if the file had been read from its start."""

    number: int  # of the frames stored before it
    stamp: int
    position: int  # in bytes
    seek_to: int  # on the file's own clock
    shift: int = 0  # from that clock to ours


class Demuxer:
    """Sets the `pts` of each packet that holds a frame to a stamp, and that of other video packets to None."""

    def __init__(self, location: str, fps: float | None = None) -> None:
        self.location = location
        self.container, self.stream = open_video(location)
        self._untouched = True
        flags = Flags(self.container.format.flags)
        self.seeks_by_byte = bool(flags & (Flags.no_timestamps | Flags.ts_discont))
        self.counts_time = bool(fps) or Flags.no_timestamps in flags
        self.tick = float(self.stream.time_base or 0) * SECOND
        self.step = SECOND / (fps or float(self.stream.guessed_rate or DEFAULT_FPS))
        self.reorders = self.stream.codec_context.has_b_frames
        self.number = 0
        self.shift = 0
        self.reached = 0.0  # the end of the latest packet of any stream, on the file's own clock
        self.failure = ""

    def packets(self, start: Landmark | None = None) -> Iterator[av.Packet[Any]]:
        """The packets of all streams. It ends any earlier reading, and sets `failure` if it ends early."""
        self.failure = ""
        try:
            yield from self._stamped(self._from(start), start)
        except av.FFmpegError as error:
            self.failure = cause_of(error)

    def video_packets(self, start: Landmark | None = None) -> Iterator[av.Packet[Any]]:
        return (packet for packet in self.packets(start) if packet.stream is self.stream)

    def reopen(self) -> None:
        self.container.close()
        self.container, self.stream = open_video(self.location)
        self._untouched = True

    def close(self) -> None:
        self.container.close()

    def _from(self, start: Landmark | None) -> Iterator[av.Packet[Any]]:
        if start:
            self._untouched = False
            with suppress(av.FFmpegError):
                target = start.position if self.seeks_by_byte else start.seek_to
                self.container.seek(target, stream=self.stream, unsupported_byte_offset=self.seeks_by_byte)
                if packets := self._skip_to(start):
                    return packets
        # Seeks can fail or land late; reading from the top cannot.
        if not self._untouched:
            self.reopen()
        self._untouched = False
        return (self._skip_to(start) or iter(())) if start else self.container.demux()

    def _skip_to(self, start: Landmark) -> Iterator[av.Packet[Any]] | None:
        packets = self.container.demux()
        for packet in packets:
            if packet.stream is self.stream and packet.pos is not None:
                if packet.pos > start.position + self._header_bytes:
                    break
                if packet.pos >= start.position and packet.is_keyframe:
                    return chain([packet], packets)
        return None

    @property
    def _header_bytes(self) -> int:
        """AVI's table points at the header of a chunk, and its packets at what follows."""
        return 8 if self.container.format.name == "avi" else 0

    def _stamped(self, packets: Iterator[av.Packet[Any]], start: Landmark | None) -> Iterator[av.Packet[Any]]:
        self.number, self.shift = (start.number, start.shift) if start else (0, 0)
        latest = start.stamp - 1 if start else None
        first_field = None
        for packet in self._watched(packets):
            if packet.stream is self.stream:
                stamp = self._own_stamp(packet)
                if packet.is_discard or self._is_second_field(stamp, first_field):
                    packet.pts = first_field = None
                else:
                    first_field = stamp
                    packet.pts = stamp = self._repaired(stamp, latest, packet.is_keyframe)
                    latest = stamp if latest is None else max(latest, stamp)
                    self.number += 1
            yield packet

    def _own_stamp(self, packet: av.Packet[Any]) -> int | None:
        if self.counts_time:
            return round(self.number * self.step)
        # AVI stores no times of showing, and FFmpeg's guess at them is wrong where frames are reordered.
        time = packet.dts if packet.pts is None or self.container.format.name == "avi" else packet.pts
        packet.dts = packet.pts if packet.dts is None else packet.dts
        return None if time is None else round(time * self.tick)

    def _repaired(self, stamp: int | None, latest: int | None, is_key: bool) -> int:
        if latest is None:
            return stamp or 0
        if stamp is None:
            return latest + round(self.step)
        setback = latest - (stamp + self.shift)
        if setback < 0 or (self.reorders and not is_key):
            return stamp + self.shift
        if setback < JITTER_FRAMES * self.step:
            return latest + max(1, round(self.step / 100))
        self.shift += setback + round(self.step)
        return stamp + self.shift

    def _is_second_field(self, stamp: int | None, first_field: int | None) -> bool:
        """Camcorders and broadcasts may store each half of an interlaced H.264 frame in its own packet."""
        codec = self.stream.codec_context
        if first_field is None or codec.field_order <= PROGRESSIVE or codec.name != "h264":
            return False
        return stamp is None or 0 <= stamp - first_field < 0.75 * SECOND / float(codec.framerate or math.inf)

    def _watched(self, packets: Iterator[av.Packet[Any]]) -> Iterator[av.Packet[Any]]:
        """Note how far the file reaches, and mark the first frame after bytes that were skipped."""
        may_skip = "matroska" in self.container.format.name
        read_to, skipped = math.inf, False
        for packet in packets:
            if not packet.size:
                continue
            if packet.pts is not None:
                end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                self.reached = max(self.reached, end)
            if may_skip and packet.pos is not None:
                skipped |= packet.pos > read_to + MATROSKA_OVERHEAD
                read_to = packet.pos + packet.size
                if skipped and packet.stream is self.stream:
                    packet.is_corrupt, skipped = True, False
            yield packet
