"""CDnet's layout: `input/`, `groundtruth/`, and perhaps `temporalROI.txt` and `ROI.bmp`."""

import re
from pathlib import Path

import cv2
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.labelled.masks import read_mask
from bgsub_app.sources.faults import naming_faults
from bgsub_app.sources.pictures.files import list_pictures

UNSCORED = 85  # CDnet's label for what is outside the region of interest


class CdnetLabels:
    """Pairs pictures by the last number in their names, and leaves unscored what is outside either ROI."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._numbers = [number for number, _ in _numbered(home / "input")]
        self._files = dict(_numbered(home / "groundtruth"))
        self._span = _temporal_roi(home / "temporalROI.txt")
        self._blank = np.full_like(read_mask(next(iter(self._files.values()))), UNSCORED)
        roi = read_mask(home / "ROI.bmp") if (home / "ROI.bmp").exists() else np.full((1, 1), 255, np.uint8)
        self._outside = cv2.resize(roi, self._blank.shape[::-1], interpolation=cv2.INTER_NEAREST) < 128

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int) -> Array:
        number = self._numbers[index]
        if number not in (self._span or self._files):
            return self._blank.copy()
        if number not in self._files:
            raise SourceError(f"{self._home}: frame {number} is in temporalROI.txt but not in groundtruth/")
        labels = read_mask(self._files[number])
        if labels.shape != self._blank.shape:
            raise SourceError(f"{self._files[number]}: differs in size from the labels before it")
        labels[self._outside] = UNSCORED
        return labels


def _numbered(folder: Path) -> list[tuple[int, Path]]:
    with naming_faults(str(folder)):
        found = [(re.findall(r"\d+", path.stem), path) for path in list_pictures(folder)]
    if not found or not all(numbers for numbers, _ in found):
        raise SourceError(f"{folder}: must hold numbered pictures, such as in000001.jpg or gt000001.png")
    return [(int(numbers[-1]), path) for numbers, path in found]


def _temporal_roi(path: Path) -> range | None:
    if not path.exists():
        return None
    try:
        first, last = map(int, re.findall(r"[^\s,;]+", path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError):
        raise SourceError(
            f"{path}: must be UTF-8 text with two frame numbers, the first and the last"
        ) from None
    if first > last:
        raise SourceError(f"{path}: its first frame, {first}, comes after its last, {last}")
    return range(first, last + 1)
