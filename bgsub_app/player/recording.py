"""Recording a live source."""

from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event as Flag

from bgsub_app.outputs.video import H264Writer
from bgsub_app.sources import Frame

_BACKLOG = 30  # frames, about a second, that may wait for the encoder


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
