"""`labels.npz`: one array named `labels`, frames x height x width."""

import zlib
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.labelled.masks import coded
from bgsub_app.sources.faults import naming_faults

_FAULTS = (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error)


class StackedLabels:
    """Unpacks one frame at a time: the labels of a few minutes of HD video would fill the memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = ZipFile(BytesIO(path.read_bytes())).open("labels.npy")  # noqa: SIM115 (in memory)
            npy.read_magic(self._file)
            self._shape, by_columns, self._dtype = npy.read_array_header_1_0(self._file)
        except _FAULTS:
            raise SourceError(f"{path}: is not a NumPy archive with an array named 'labels'") from None
        if len(self._shape) != 3 or 0 in self._shape or by_columns or self._dtype.kind not in "buif":
            raise SourceError(f"{path}: 'labels' must be numbers, frames x height x width, in C order")
        self._start = self._file.tell()

    def __len__(self) -> int:
        return self._shape[0]

    def __getitem__(self, index: int) -> Array:
        frames, height, width = self._shape
        if index >= frames:
            raise SourceError(f"{self._path}: labels {frames} frames, but the video has more")
        length = height * width * self._dtype.itemsize
        try:
            self._file.seek(self._start + index * length)
            labels = np.frombuffer(self._file.read(length), self._dtype).reshape(height, width)
        except _FAULTS:
            raise SourceError(f"{self._path}: is damaged at frame {index}") from None
        with naming_faults(f"{self._path}, frame {index}"):
            return coded(labels)
