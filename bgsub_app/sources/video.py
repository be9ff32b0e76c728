"""Video files."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.sources.base import DEFAULT_FPS, Frame, Source


class VideoFile(Source):
    def __init__(self, path: Path) -> None:
        try:
            self._container = av.open(f"file:{path.absolute()}")
        except av.FFmpegError as error:
            raise SourceError(f"{path}: {error.strerror}") from None
        self._stream = stream = self._container.streams.video[0]
        fps = float(stream.average_rate or DEFAULT_FPS)
        count = round((self._container.duration or 0) / av.time_base * fps)
        super().__init__(str(path), fps, (stream.width, stream.height), count or None)

    def _frames(self, start: int) -> Iterator[Frame]:
        self._container.seek(0)
        origin = None
        for index, frame in enumerate(self._container.decode(self._stream)):
            origin = frame.time if origin is None else origin
            if index >= start:
                yield Frame(
                    np.ascontiguousarray(frame.to_ndarray(format="bgr24")), index, frame.time - origin
                )

    def close(self) -> None:
        super().close()
        self._container.close()
