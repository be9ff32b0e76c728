"""Keeping what is seen: a snapshot of the panes, or a recording of a live source."""

import math
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event as Flag

import cv2
import numpy as np

from bgsub_app.errors import OutputError
from bgsub_app.outputs.video import H264Writer
from bgsub_app.player.easel import Picture
from bgsub_app.sources import Frame
from bgsub_app.storage import atomic_write

_BACKLOG = 30


def save_snapshot(pictures: list[Picture], path: str) -> None:
    """The panes as one picture, in the format that the name says."""
    suffix, images = Path(path).suffix, [picture.image for picture in pictures]
    if not cv2.haveImageWriter(f"snapshot{suffix}"):
        raise OutputError(f"{path}: is no known kind of picture; end the name in .png or .jpg")
    columns = math.ceil(math.sqrt(len(images)))
    images += [np.zeros_like(images[0])] * (-len(images) % columns)
    sheet = np.vstack(
        [np.hstack(images[first : first + columns]) for first in range(0, len(images), columns)]
    )
    with atomic_write(path) as file:
        file.write(cv2.imencode(suffix, sheet)[1].tobytes())


class Recording:
    """Takes frames on the reader's thread and encodes them on another, so that the picture is not delayed."""

    def __init__(self, path: str, fps: float) -> None:
        self.written = self.lost = 0
        self._path, self._fps = path, fps
        self._frames: Queue[Frame] = Queue(_BACKLOG)

    def offer(self, frame: Frame) -> None:
        try:
            self._frames.put_nowait(frame)
        except Full:
            self.lost += 1

    def run(self, stop: Flag) -> None:
        with H264Writer(self._path, self._fps) as writer:
            while not stop.is_set():
                with suppress(Empty):
                    self._write(writer, self._frames.get(timeout=0.1))
            for _ in range(self._frames.qsize()):
                self._write(writer, self._frames.get())

    def _write(self, writer: H264Writer, frame: Frame) -> None:
        writer.write(frame.image, frame.time)
        self.written += 1
