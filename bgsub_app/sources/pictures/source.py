"""A folder of pictures, a TIFF stack or one still, played as a video."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np

from bgsub_app.images import WINDOW_SAMPLES, Array, Window
from bgsub_app.sources.base import DEFAULT_FPS, TIME_TOLERANCE, Frame, Source
from bgsub_app.sources.conform import conformed
from bgsub_app.sources.dates import date_name
from bgsub_app.sources.faults import FAULTS, Unusable, cause_of
from bgsub_app.sources.pictures.files import TIFF_SUFFIXES, date_picture, read_picture
from bgsub_app.sources.pictures.tiff import TiffStack, read_single_page


class Pictures(Source):
    """Every frame has the first readable picture's size. One that cannot be read is skipped and reported."""

    def __init__(self, name: str, count: int, fps: float | None) -> None:
        self._count = count
        first = self._first_readable()
        super().__init__(name, fps or DEFAULT_FPS, (first.shape[1], first.shape[0]), count)
        self._window = Window() if first.dtype == np.uint8 else Window.covering(self._samples())
        # Trail cameras save grey pictures by night and colour by day.
        colour = first.ndim == 3 or any(image.ndim == 3 for image in self._samples())
        self._shape = (*first.shape[:2], 3) if colour else first.shape
        self._dtype = np.dtype(np.uint8 if first.dtype == np.uint8 else np.uint16)

    @abstractmethod
    def _read(self, number: int) -> Array: ...

    @abstractmethod
    def _label(self, number: int) -> str: ...

    def _frames(self, start: int) -> Iterator[Frame]:
        for number in range(start, self._count):
            if self.interrupted:
                return
            try:
                image = self._window.stretch(self._read(number))
            except FAULTS as error:
                self._report(f"{self._label(number)} was skipped: {cause_of(error)}")
            else:
                yield Frame(conformed(image, self._shape, self._dtype), number, number / self.fps)

    def _first_readable(self) -> Array:
        causes = []
        for number in range(self._count):
            try:
                return self._read(number)
            except FAULTS as error:
                causes.append(f"{self._label(number)}: " * (self._count > 1) + cause_of(error))
        raise Unusable(causes[0] if causes else "holds no pictures")

    def _samples(self) -> Iterator[Array]:
        for number in np.unique(np.linspace(0, self._count - 1, WINDOW_SAMPLES, dtype=int)):
            with suppress(*FAULTS):
                yield self._read(int(number))


class PictureFiles(Pictures):
    """One picture to a file. Each has its own clock time, as cameras take them at any interval."""

    def __init__(self, name: str, paths: list[Path], fps: float | None) -> None:
        self._paths = [path.absolute() for path in paths]
        super().__init__(name, len(paths), fps)
        self.start_time = date_picture(self._paths[0])

    def _when(self, time: float) -> datetime | None:
        number = min(max(math.floor((time + TIME_TOLERANCE) * self.fps), 0), self._count - 1)
        return date_picture(self._paths[number]).value

    def _read(self, number: int) -> Array:
        path = self._paths[number]
        return read_single_page(path) if path.suffix.lower() in TIFF_SUFFIXES else read_picture(path)

    def _label(self, number: int) -> str:
        return self._paths[number].name


class TiffPages(Pictures):
    """One picture to a page of a TIFF file."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self._stack = TiffStack(path)
        try:
            super().__init__(str(path), self._stack.count, fps or self._stack.fps)
            self.start_time = date_name(path.name)
        except BaseException:
            self._stack.close()
            raise

    def _read(self, number: int) -> Array:
        return self._stack.read(number)

    def _label(self, number: int) -> str:
        return f"page {number + 1}"

    def _frames(self, start: int) -> Iterator[Frame]:
        yield from super()._frames(start)
        if self._stack.cut_off and not self.interrupted:
            self._report(f"the file is cut off: what comes after page {self._count} is missing")

    def close(self) -> None:
        super().close()
        self._stack.close()
