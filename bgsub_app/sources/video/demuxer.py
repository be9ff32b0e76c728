"""A file's packets, from its start or from a keyframe."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import av
from av.format import Flags

from bgsub_app.sources.faults import cause_of
from bgsub_app.sources.ffmpeg import Opened
from bgsub_app.sources.video.clock import Clock, Keyframe

MATROSKA_OVERHEAD = 256  # more bytes than this between packets were skipped as unreadable
PREROLL_BYTES = 1 << 16  # bytes for a parser to find its footing in after a seek
AVI_CHUNK_HEADER = 8  # AVI's table points at a chunk's header, and its packets at what follows


class Demuxer:
    """Replaces the `pts` of video packets with the clock's stamps, which decoders pass on to frames."""

    def __init__(self, opener: Callable[[], Opened], fps: float | None = None) -> None:
        self.opener = opener
        self._threads = 1
        self._open()
        self.format = self.container.format.name.partition(",")[0]
        # Without times, or with times that may repeat, only a byte position tells one place from another.
        self.seeks_by_byte = bool(
            Flags(self.container.format.flags) & (Flags.no_timestamps | Flags.ts_discont)
        )
        self.clock = Clock(self.stream, fps)
        self.reached = 0.0  # the end of the latest packet of any stream, in the file's own seconds
        self.read_to = math.inf  # the same in bytes
        self.failure = ""

    def packets(self, start: Keyframe | None = None) -> Iterator[av.Packet[Any]]:
        """The packets of all streams. It ends any earlier reading, and sets `failure` if it ends early."""
        self.failure = ""
        self.clock.restart(start)
        try:
            for packet in self._tracked(self._from(start)):
                if packet.stream is self.stream:
                    packet.dts = packet.pts if packet.dts is None else packet.dts
                    packet.pts = self.clock.stamp(packet)
                yield packet
        except av.FFmpegError as error:
            self.failure = cause_of(error)

    def video_packets(self, start: Keyframe | None = None) -> Iterator[av.Packet[Any]]:
        return (packet for packet in self.packets(start) if packet.stream is self.stream)

    def reopen(self) -> None:
        with self.container:
            self._open()

    def use_threads(self, threads: int) -> None:
        """For decoding. A decoder that has been used cannot be changed."""
        if threads != self._threads:
            self._threads = threads
            self.reopen()

    def close(self) -> None:
        self.container.close()

    def _open(self) -> None:
        self.container, self.stream = self.opener()
        self.stream.codec_context.thread_type = "AUTO"
        self.stream.codec_context.thread_count = self._threads
        self._untouched = True

    def _from(self, start: Keyframe | None) -> Iterator[av.Packet[Any]]:
        if start:
            self._untouched = False
            with suppress(av.FFmpegError):
                target = max(start.position - PREROLL_BYTES, 0) if self.seeks_by_byte else start.seek_to
                self.container.seek(target, stream=self.stream, unsupported_byte_offset=self.seeks_by_byte)
                if packets := self._skip_to(start):
                    return packets
        # Seeks can fail or land late; reading from the top cannot.
        if not self._untouched:
            self.reopen()
        self._untouched = False
        return (self._skip_to(start) or iter(())) if start else self.container.demux()

    def _skip_to(self, start: Keyframe) -> Iterator[av.Packet[Any]] | None:
        packets = self.container.demux()
        for packet in packets:
            if packet.stream is self.stream and packet.pos is not None:
                if packet.pos > start.position + (AVI_CHUNK_HEADER if self.format == "avi" else 0):
                    break
                if packet.pos >= start.position and packet.is_keyframe:
                    return chain([packet], packets)
        return None

    def _tracked(self, packets: Iterator[av.Packet[Any]]) -> Iterator[av.Packet[Any]]:
        """Note how far the file reaches, and mark the first frame after bytes that were skipped."""
        ticks = [float(stream.time_base or 0) for stream in self.container.streams]
        self.read_to, skipped = math.inf, False
        for packet in packets:
            if not packet.size:
                continue
            if packet.pts is not None:
                end = (packet.pts + (packet.duration or 0)) * ticks[packet.stream_index]
                self.reached = max(self.reached, end)
            if packet.pos is not None:
                skipped |= self.format == "matroska" and packet.pos > self.read_to + MATROSKA_OVERHEAD
                self.read_to = packet.pos + packet.size
                if skipped and packet.stream is self.stream:
                    packet.is_corrupt, skipped = True, False
            yield packet
