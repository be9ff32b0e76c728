"""The recent past of a live source, which its clips are made from: frames to encode, or packets to copy."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from bgsub_app.images import to_bgr8
from bgsub_app.outputs.pictures import decoded, jpeg
from bgsub_app.outputs.remux import PacketWriter
from bgsub_app.outputs.video import H264Writer
from bgsub_app.sources import Frame
from bgsub_app.sources.base import TIME_TOLERANCE
from bgsub_app.sources.live.packets import Packet, PacketBuffer

HELD_QUALITY = 92  # of the JPEGs that hold a lead-in: less loss than the clip's own encoding
LATE_SECONDS = 1.0  # the later start of a clip that a better stream is worth


class Clip(Protocol):
    """A file that is being written. It holds the footage up to time `written`."""

    written: float

    def extend(self, until: float) -> None: ...
    def close(self) -> None: ...


class PreRoll(Protocol):
    """Times are those of the job's frames."""

    def add(self, frame: Frame) -> None: ...

    def first_time(self, start: float) -> float | None:
        """Where a clip that is wanted from `start` would begin, if not there. Any thread may ask."""

    def open(self, path: Path, start: float) -> Clip: ...

    def forget(self, before: float) -> None: ...


class HeldFrames:
    """Frames as JPEG, to be encoded as H.264."""

    def __init__(self, fps: float) -> None:
        self._fps = fps
        self._held: deque[tuple[float, bytes]] = deque()
        self._newest: Frame | None = None

    def add(self, frame: Frame) -> None:
        self._held.append((frame.time, jpeg(to_bgr8(frame.image), HELD_QUALITY)))
        self._newest = frame

    def first_time(self, start: float) -> float | None:
        return None

    def open(self, path: Path, start: float) -> Clip:
        return _EncodedClip(self, H264Writer(path, self._fps), start)

    def forget(self, before: float) -> None:
        while self._held and self._held[0][0] < before:
            self._held.popleft()

    def write_to(self, writer: H264Writer, after: float, until: float) -> float:
        """Returns the time of the last frame that the writer then has."""
        for time, picture in self._held:
            if after < time <= until:
                image = self._newest.image if self._newest and time == self._newest.time else decoded(picture)
                assert image is not None
                writer.write(image, time)
                after = time
        return after


class _EncodedClip:
    def __init__(self, frames: HeldFrames, writer: H264Writer, start: float) -> None:
        self._frames, self._writer = frames, writer
        self.written = start - TIME_TOLERANCE

    def extend(self, until: float) -> None:
        self.written = self._frames.write_to(self._writer, self.written, until)

    def close(self) -> None:
        self._writer.close()


class HeldPackets:
    """A camera's own packets. A clip begins at the key frame before its lead-in.

    Parameters
    ----------
    buffers
        The best stream first, and the analysed one last. A clip is cut from the best that was up.
    offset
        What to add to a packet's time for the job's.
    fallback
        Takes the frames for as long as there are no packets: from a webcam, or in a coding that MP4 lacks.
    """

    def __init__(
        self, buffers: Sequence[PacketBuffer], offset: Callable[[], float], fallback: PreRoll
    ) -> None:
        self._buffers, self._offset, self._fallback = buffers, offset, fallback

    def add(self, frame: Frame) -> None:
        if not self._buffers or self._buffers[-1].newest == -math.inf:
            self._fallback.add(frame)

    def first_time(self, start: float) -> float | None:
        found = self._key_frame(start)
        return found[1].time + self._offset() if found else None

    def open(self, path: Path, start: float) -> Clip:
        found = self._key_frame(start)
        return _CopiedClip(path, *found, self._offset) if found else self._fallback.open(path, start)

    def forget(self, before: float) -> None:
        self._fallback.forget(before)
        for buffer in self._buffers:
            buffer.forget(before - self._offset())

    def _key_frame(self, start: float) -> tuple[PacketBuffer, Packet] | None:
        start -= self._offset()
        keys = [(each, key) for each in self._buffers if (key := each.key_frame(start))]
        earliest = max(min((key.time for _, key in keys), default=start), start)
        return next((found for found in keys if found[1].time <= earliest + LATE_SECONDS), None)


class _CopiedClip:
    def __init__(self, path: Path, buffer: PacketBuffer, key: Packet, offset: Callable[[], float]) -> None:
        self._buffer, self._offset, self._next = buffer, offset, key.serial
        sound = [packet.coding for packet in buffer.since(key.serial) if not packet.is_video]
        self._writer = PacketWriter(path, key, [key.coding, *sound[-1:]])
        self.written = key.time + offset()

    def extend(self, until: float) -> None:
        offset = self._offset()
        for packet in self._buffer.since(self._next):
            if packet.time + offset > until:
                break
            self._writer.write(packet)
            self._next, self.written = packet.serial + 1, packet.time + offset

    def close(self) -> None:
        self._writer.close()
