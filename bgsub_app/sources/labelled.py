"""Footage with ground truth: a video beside `labels.npz`, CDnet's folder layout, or a generated scene."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Protocol
from zipfile import BadZipFile, ZipFile

import cv2
import numpy as np
from numpy.lib import format as npy

from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.sources import Source, open_source
from bgsub_app.sources.scenes import SceneSource
from bgsub_app.storage import AnyPath

UNSCORED = 85


class Truth(Protocol):
    """CDnet's codes for each frame of a source, by `Frame.index`. Past the end it raises SourceError."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Array: ...


@dataclass
class Sequence:
    """Iterates (image, labels). Afterwards `problems` says what could not be read."""

    name: str
    spec: str
    problems: list[str] = field(default_factory=list)

    def open(self) -> Source:
        return open_source(self.spec)

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        truth, frames = truth_for(self.spec), 0
        if truth is None:
            raise SourceError(f"{self.spec}: has no labels")
        with self.open() as source:
            self.problems = source.problems
            for frame in source:
                labels, frames = truth[frame.index], frame.index + 1
                if labels.shape != frame.image.shape[:2]:
                    raise SourceError(
                        f"{self.spec}: its frames are {_size(frame.image)}, its labels {_size(labels)}"
                    )
                yield frame.image, labels
        if frames < len(truth) and not self.problems:
            raise SourceError(f"{self.spec}: has {frames} frames, but labels for {len(truth)}")


def truth_for(spec: AnyPath | int) -> Truth | None:
    """The labels of what `open_source(spec)` plays, if it has any."""
    if _is_demo(spec):
        with open_source(spec) as source:
            return _SceneTruth(source) if isinstance(source, SceneSource) else None
    path = Path(str(spec)).absolute()
    if path.stem == "input" and path.with_name("labels.npz").is_file():
        return _StackedTruth(path.with_name("labels.npz"))
    if path.name == "input" and path.with_name("groundtruth").is_dir():
        return _CdnetTruth(path.parent)
    return None


def find_sequences(folder: AnyPath) -> list[Sequence]:
    """Every labelled sequence at or below a folder, named by its path from there; or one demo scene."""
    if _is_demo(folder):
        return [Sequence(str(folder), str(folder))]
    root = Path(folder).resolve()
    if not root.is_dir():
        raise SourceError(f"{folder}: {'is not a folder' if root.exists() else 'there is no such folder'}")
    sequences = [
        Sequence(
            (home.relative_to(root) if home != root else Path(root.name)).as_posix(), str(_footage(home))
        )
        for home in _homes(root, set())
    ]
    if not sequences:
        raise SourceError(
            f"{folder}: holds no labelled sequence: a folder with input.mp4 and labels.npz,"
            " or with input/ and groundtruth/"
        )
    return sequences


def _is_demo(spec: AnyPath | int) -> bool:
    return isinstance(spec, str) and spec.partition(":")[0] == "demo"


def _homes(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links, with which people gather sequences, but enters no folder twice."""
    seen.add(folder.resolve())
    if (folder / "labels.npz").is_file() or (folder / "groundtruth").is_dir():
        yield folder
        return
    for child in sorted(folder.glob("[!.]*/")):
        if child.resolve() not in seen:
            yield from _homes(child, seen)


def _footage(home: Path) -> Path:
    found = sorted(path for path in home.glob("input*") if path.stem == "input")
    if not found:
        raise SourceError(f"{home}: has labels, but no input.mp4 or input/ beside them")
    return found[0]


def _size(image: Array) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"


def _coded(labels: Array) -> Array:
    """Masks of 0 and 1 would pass for all background."""
    return (labels * np.uint8(255) if labels.max() == 1 else labels).astype(np.uint8)


class _SceneTruth:
    def __init__(self, source: SceneSource) -> None:
        self._scene, self._length = source.scene, source.frame_count or 0

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Array:
        return self._scene.labels(index)


class _StackedTruth:
    """Unpacks one frame at a time: the labels of a few minutes of HD video would fill the memory."""

    _FAULTS = (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error)

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = ZipFile(BytesIO(path.read_bytes())).open("labels.npy")
            npy.read_magic(self._file)
            self._shape, by_columns, self._dtype = npy.read_array_header_1_0(self._file)
        except self._FAULTS:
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
            return _coded(np.frombuffer(self._file.read(length), self._dtype).reshape(height, width))
        except self._FAULTS:
            raise SourceError(f"{self._path}: is damaged at frame {index}") from None


class _CdnetTruth:
    """Pairs pictures by the number in their names, and leaves unscored what is outside either ROI."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._numbers = list(_numbered(home / "input"))
        self._files = _numbered(home / "groundtruth")
        self._span = _temporal_roi(home / "temporalROI.txt")
        self._outside = _grey(home / "ROI.bmp") == 0 if (home / "ROI.bmp").exists() else None
        self._blank = np.full_like(_grey(next(iter(self._files.values()))), UNSCORED)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int) -> Array:
        number = self._numbers[index]
        if number not in (self._span or self._files):
            return self._blank.copy()
        if number not in self._files:
            raise SourceError(f"{self._home}: frame {number} is in temporalROI.txt but not in groundtruth/")
        labels = _coded(_grey(self._files[number]))
        if self._outside is not None:
            if self._outside.shape != labels.shape:
                raise SourceError(
                    f"{self._home}: ROI.bmp is {_size(self._outside)}, the labels {_size(labels)}"
                )
            labels[self._outside] = UNSCORED
        return labels


def _numbered(folder: Path) -> dict[int, Path]:
    found = {
        int(match[1]): path for path in folder.glob("[!.]*") if (match := re.search(r"(\d+)\D*$", path.stem))
    }
    if not found:
        raise SourceError(f"{folder}: holds no numbered pictures")
    return dict(sorted(found.items()))


def _temporal_roi(path: Path) -> range | None:
    if not path.exists():
        return None
    try:
        first, last = map(int, path.read_text(encoding="utf-8-sig").replace(",", " ").split())
    except (OSError, ValueError):
        raise SourceError(
            f"{path}: must be UTF-8 text with two frame numbers, the first and the last"
        ) from None
    if first > last:
        raise SourceError(f"{path}: its first frame, {first}, comes after its last, {last}")
    return range(first, last + 1)


def _grey(path: Path) -> Array:
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
