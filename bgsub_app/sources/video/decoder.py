"""Frames with their numbers and stamps, going on past damage."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import Any, NamedTuple

import av

from bgsub_app.sources.video.clock import Keyframe
from bgsub_app.sources.video.demuxer import Demuxer
from bgsub_app.sources.video.skipping import REORDER_FRAMES, Skim, with_skips

MOST_B_FRAMES = 16  # in a row
PLACEHOLDER_BYTES = 16  # a packet this small may only say that there is no new frame


class Decoded(NamedTuple):
    """A frame with its number in the file and its timestamp in microseconds."""

    frame: av.VideoFrame
    number: int
    stamp: int
    damaged: bool  # this frame is spoilt, or frames just before it are lost
    left_out: tuple[int, ...] = ()  # the stamps of those just before it that were not needed


# How far a frame lies past the one that is wanted, in any unit; negative if it comes before.
PastTarget = Callable[[Keyframe | Decoded], float]


class Decoder:
    """A frame's number is the rank of its stamp among those of all packets.

    So it needs no decoding of what came before a keyframe, and a lost frame leaves a gap.
    """

    def __init__(self, demuxer: Demuxer, start: Keyframe | None, stamps_are_shown_order: bool) -> None:
        self._demuxer = demuxer
        self._start = start
        self._stamps_are_shown_order = stamps_are_shown_order
        self._number = start.number if start else 0
        self._stamps: list[int] = []  # a heap of those not yet given to a frame
        self._pending: dict[int, int] = {}  # the sizes of packets whose frames have not come out, by stamp
        self._optional: set[int] = set()  # those of them that FFmpeg was free to skip
        self._dropped_before = -math.inf
        self._corrupt_packets: deque[bool] = deque(maxlen=REORDER_FRAMES)
        self._previous: int | None = None
        self._began_at_key: int | None = None
        self.failed = False  # since the last frame
        self.has_skimmed = False

    @property
    def last_stamp(self) -> int:
        return self._previous or 0

    def frames(
        self, threads: int, skim: Skim | None = None, past_target: PastTarget | None = None
    ) -> Iterator[Decoded]:
        """Decode to the end of the file, with so many threads, leaving out the frames that `skim` allows.

        With a `skim`, a frame before the target is left out too, if no frame depends on it.
        """
        self._demuxer.use_threads(threads)
        packets = with_skips(self._demuxer.video_packets(self._start), skim or (lambda: None))
        for count, (packet, planned) in enumerate(packets):
            is_run_up = skim and past_target and planned == "DEFAULT" and self._precedes(packet, past_target)
            self._demuxer.stream.codec_context.skip_frame = skip = "NONREF" if is_run_up else planned
            if packet.pts is not None:
                if skip != "DEFAULT":
                    self.has_skimmed = True
                    self._optional.add(packet.pts)
                heappush(self._stamps, packet.pts)
                self._pending[packet.pts] = packet.size
            if count == 0 and packet.is_keyframe:
                self._began_at_key = packet.pts
            self._corrupt_packets.append(packet.is_corrupt)
            yield from self._decode(packet)
        yield from self._decode(None)
        self.failed |= any(self._corrupt_packets) and self._demuxer.format != "mpegts"
        self.failed |= threads > 1 and bool(self._pending)  # threads can swallow an error at the very end
        self.failed |= bool(self._optional)  # no later frame tells of these

    def _precedes(self, packet: av.Packet[Any], past_target: PastTarget) -> bool:
        """Its frame's number is not known yet, but is near the count of packets."""
        number = self._demuxer.clock.count + MOST_B_FRAMES
        return packet.pts is not None and past_target(Keyframe(number, packet.pts, 0, 0)) < 0

    def _decode(self, packet: av.Packet[Any] | None) -> Iterator[Decoded]:
        try:
            frames = self._demuxer.stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.failed = True
            return
        for frame in frames:
            if frame.pts is not None and frame.pts < self._dropped_before:
                self.failed = True  # damage has upset the order, and this frame's place is taken
            else:
                yield self._placed(frame)

    def _placed(self, frame: av.VideoFrame) -> Decoded:
        overdue = self._drop_frames_before(frame)
        left_out = tuple(sorted(self._optional & overdue.keys()))
        lost = [stamp for stamp in overdue.keys() - left_out if overdue[stamp] > PLACEHOLDER_BYTES]
        self._optional -= {*left_out, frame.pts}
        step = self._demuxer.clock.step
        stamp = heappop(self._stamps) if self._stamps else round((self._previous or 0) + step)
        if self._previous is None:
            # A recording may begin between key frames, or with frames that lean on an earlier one.
            spoilt = self._began_at_key in lost or (self.failed and not self._demuxer.seeks_by_byte)
            damaged = spoilt and self._start is None
        else:
            stamp = max(stamp, self._previous + 1)
            # Gaps are normal at a variable rate, and corrupt packets at a join, but not both.
            missing = stamp - self._previous > 1.5 * step and (bool(lost) or any(self._corrupt_packets))
            damaged = self.failed or missing
        self._previous, self.failed = stamp, False
        self._number += 1
        return Decoded(frame, self._number - 1, stamp, damaged or frame.is_corrupt, left_out)

    def _drop_frames_before(self, frame: av.VideoFrame) -> dict[int, int]:
        if frame.pts is None:
            return {}
        self._pending.pop(frame.pts, None)
        if not (self._stamps_are_shown_order or frame.key_frame):
            return {}
        self._dropped_before = frame.pts
        overdue = {stamp: self._pending.pop(stamp) for stamp in list(self._pending) if stamp < frame.pts}
        for _ in range(min(len(overdue), len(self._stamps))):
            heappop(self._stamps)
            self._number += 1
        return overdue
