"""Where a file's key frames are, how many frames come before each, and how long the file is."""

import math
from collections.abc import Callable
from itertools import islice, pairwise
from statistics import median

import av

from bgsub_app.sources.video.clock import SECOND, Keyframe
from bgsub_app.sources.video.demuxer import Demuxer

OPENING_PACKETS = 64  # read to find the frame rate
OPENING_BYTES = 32 << 20  # of a file without a table of frames, read to estimate its length
KEYFRAME_SPACING = 8  # frames, so that all-key-frame files do not list every frame


class Index:
    """Taken from the file's own table of frames (MP4, AVI), or else from its packets, as far as is needed."""

    def __init__(self, demuxer: Demuxer, interrupted: Callable[[], bool], opening_bytes: int) -> None:
        self._demuxer, self._clock = demuxer, demuxer.clock
        self._interrupted = interrupted
        self.keyframes: list[Keyframe] = []
        self.complete = False
        self.count = 0  # frames so far
        self.listed = 0  # frames in the file's table, if that was used
        self.last_stamp = -math.inf
        self._last_position = 0

        opening = islice(demuxer.video_packets(), OPENING_PACKETS)
        stamps = [packet.pts for packet in opening if packet.pts is not None]
        # Stamps in the order of storing tell when frames are due, but not which frames.
        in_stored_order = self._clock.reorders and stamps == sorted(stamps)
        self.stamps_are_shown_order = self._clock.trusts_pts and not in_stored_order
        self.fps = self._usual_rate(stamps)
        self._clock.step = SECOND / self.fps
        self._first_stamp = min(stamps, default=0)
        if not self._clock.has_split_frames and self._has_table():
            self._read_table()
        self.extend(lambda keyframe: keyframe.position > opening_bytes)

    def extend(self, far_enough: Callable[[Keyframe], bool]) -> None:
        """Read packets, without decoding them, until the last keyframe is far enough."""
        last = self.keyframes[-1] if self.keyframes else None
        if self.complete or (last and far_enough(last)):
            return
        for packet in self._demuxer.video_packets(last):
            if self._interrupted():
                return
            if packet.pts is None:
                continue
            self.count, self.last_stamp = self._clock.count, max(self.last_stamp, packet.pts)
            if packet.is_keyframe and packet.pos is not None:
                self._last_position = packet.pos
                keyframe = Keyframe(
                    self.count - 1, packet.pts, packet.pos, packet.dts or 0, self._clock.shift
                )
                if self._add(keyframe) and far_enough(keyframe):
                    return
        self.complete = True

    def seconds(self) -> float:
        """The file's length: counted, or else as its header says, or else judged by its size."""
        counted = (self.last_stamp - self._first_stamp) / SECOND + 1 / self.fps
        container = self._demuxer.container
        if self.complete:
            return counted
        by_size = counted * (container.size or 0) / self._last_position
        declared = (container.duration or 0) / av.time_base
        # The clock of a transport stream may be reset anywhere, which makes nonsense of its length.
        doubtful = self._demuxer.seeks_by_byte and declared < by_size / 2
        return by_size if self._clock.counts_frames or doubtful or declared < counted else declared

    def _usual_rate(self, stamps: list[int]) -> float:
        """Headers give the exact rate, when they are right: go by the one that the stamps bear out."""
        stream, nominal = self._demuxer.stream, SECOND / self._clock.step
        steps = [b - a for a, b in pairwise(sorted(set(stamps)))]
        if self._clock.counts_frames or not steps:
            return nominal
        measured = SECOND / median(steps)
        declared = (nominal, float(stream.average_rate or 0))
        return next((rate for rate in declared if math.isclose(rate, measured, rel_tol=0.07)), measured)

    def _has_table(self) -> bool:
        """Fragmented and unfinished files may list only their beginning."""
        self._demuxer.reopen()  # reading packets adds to the table
        stream = self._demuxer.stream
        if self._demuxer.format not in ("mov", "avi") or not len(entries := stream.index_entries):
            return False
        return entries[-1].timestamp - entries[0].timestamp >= 0.9 * (stream.duration or math.inf)

    def _read_table(self) -> None:
        clock, size = self._clock, self._demuxer.container.size or math.inf
        lead = None  # the table has the times of decoding, which come before those of showing
        for entry in self._demuxer.stream.index_entries:
            if entry.is_discard or not entry.size or entry.pos >= size:
                continue
            stamp = round(self.count * clock.step if clock.counts_frames else entry.timestamp * clock.tick)
            lead = self._first_stamp - stamp if lead is None else lead
            if entry.is_keyframe:
                self._add(Keyframe(self.count, stamp, entry.pos, entry.timestamp))
            self.count, self.last_stamp = self.count + 1, stamp + lead
        self.listed, self.complete = self.count, True

    def _add(self, keyframe: Keyframe) -> bool:
        is_new = keyframe.number >= (self.keyframes[-1].number if self.keyframes else 0) + KEYFRAME_SPACING
        if is_new:
            self.keyframes.append(keyframe)
        return is_new
