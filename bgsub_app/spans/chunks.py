"""What a worker tells of its span, a few hundred steps at a time, through files in the scratch folder."""

import pickle
import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from bgsub_app.analysis.analyser import Records, Step
from bgsub_app.analysis.dismissals import Dismissed
from bgsub_app.analysis.gaps import LEAST_GAP
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.geometry import Box
from bgsub_app.images import Array
from bgsub_app.model.result import Result
from bgsub_app.results.exports.snapshots import Snapshot
from bgsub_app.storage import atomic_write

Boxes = dict[int, dict[int, Box]]
"""By track, and then by frame."""


class PackedResult(Result):
    """Only the `size` and the `working_mask` of a result. That is kept only if the step has objects."""

    def __init__(self, step: Step) -> None:
        mask = step.result.working_mask
        self.size, self._shape = step.result.size, mask.shape
        self._bits = zlib.compress(np.packbits(mask).tobytes(), 1) if step.sightings else b""

    @cached_property
    def working_mask(self) -> Array:
        if not self._bits:
            return np.broadcast_to(np.uint8(0), self._shape)
        bits = np.frombuffer(zlib.decompress(self._bits), np.uint8)
        return np.unpackbits(bits, count=self._shape[0] * self._shape[1]).reshape(self._shape) * np.uint8(255)


class PackedStep(NamedTuple):
    """A step without its picture, and with trails of two points."""

    frame: int
    time: float
    interval: float
    passed: int
    activity: float
    settled: float
    result: PackedResult
    sightings: list[TrackedObject]
    records: Records
    snapshots: list[Snapshot]
    is_cut: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether it tells of nothing, and no later step will tell of anything in its frame."""
        news = self.sightings, self.records.events, self.records.tracks, self.snapshots, self.is_cut
        return self.settled >= self.time and not any(news)

    @classmethod
    def of(
        cls, step: Step, sightings: list[TrackedObject], records: Records, snapshots: list[Snapshot]
    ) -> Self:
        values = step.frame.index, step.frame.time, step.interval, step.passed, step.activity, step.settled
        short = [replace(seen, trail=seen.trail[-2:]) for seen in sightings]
        return cls(*values, PackedResult(step), short, records, snapshots, step.frame.is_cut)


@dataclass
class Chunk:
    """Tracks have the span's own numbers, and hold only what lies within it.

    Attributes
    ----------
    steps
        A span's last also brings the sightings and snapshots that became sure only afterwards.
    unfinished
        The events and tracks that were still going on at the last step.
    entering, leaving
        Where tracks were just before the span's first frame, and in its last frames.
    dismissed, problems
        Of the whole span so far.
    background
        In a span's first and last chunks.
    """

    steps: list[PackedStep] = field(default_factory=list)
    unfinished: Records = field(default_factory=Records)
    entering: Boxes = field(default_factory=dict)
    leaving: Boxes = field(default_factory=dict)
    dismissed: Dismissed = field(default_factory=Dismissed)
    problems: list[str] = field(default_factory=list)
    background: Array | None = None
    is_last: bool = False

    def add(self, step: PackedStep) -> None:
        """Most empty steps become frames that are passed over, as only one process joins all spans."""
        if len(self.steps) >= 2:
            before, last = self.steps[-2:]
            if before.is_empty and last.is_empty and step.time - before.time < LEAST_GAP:
                step = step._replace(passed=self.steps.pop().passed + 1 + step.passed)
        self.steps.append(step)

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            pickle.dump(self, file, pickle.HIGHEST_PROTOCOL)


def chunk_file(scratch: Path, span: int, number: int) -> Path:
    return scratch / f"{span}-{number}.chunk"
