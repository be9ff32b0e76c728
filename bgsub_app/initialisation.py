"""How a model starts at some place in a recording: from the frames around it, and with hindsight from all."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array, Picture, Planar, shrink, to_bgr8
from bgsub_app.sources import Frame, Source, open_source
from bgsub_app.storage import stamp_of

if TYPE_CHECKING:  # Numba would delay the window's first picture
    from bgsub_app.model.subtractor import Subtractor

_NEARBY_SECONDS = 20.0  # long enough to see past most things, and short enough to be in one light
_LEAD_SECONDS = 2.0  # played backwards, so that the first frame meets a grown model
_SAMPLES = 16  # frames each: nearby, of the lead, of the whole recording, and of its neighbours together
_MOST_BYTES = 100_000_000  # for each of these, which takes fewer of large frames
_DIFFERENT = 25  # grey levels: more between two small pictures is a change
_MOST_CHANGED = 0.3  # share of the frame: with more changed, it is another scene
_MOST_GAIN = 2.0  # a greater change of exposure is day and night
_GLANCES = 4  # large frames nearby: if all are the same as the first, more would teach nothing
_SAME = 8  # grey levels: with no place further apart, two pictures differ only by noise
_WITNESSES = 2  # neighbours: what has not stirred in a clip and in so many more is the scene
_KEPT_NEIGHBOURS = 8  # recordings, whose samples serve the next clips of a batch too


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The frames from which a model learns to start at `frame`."""

    frame: Frame
    samples: list[Picture]
    """Of the same scene, around the same time."""
    others: list[Picture] = field(default_factory=list)
    """From any time, and perhaps of other scenes."""
    lead: list[Picture] = field(default_factory=list)
    """Just after `frame`."""

    def teach(self, subtractor: "Subtractor") -> None:
        """Start the model afresh, ready for `frame`."""
        subtractor.warm_start(self.samples, self.others, reversed(self.lead))


def initialise(
    subtractor: "Subtractor",
    source: Source,
    start: float = 0.0,
    end: float | None = None,
    neighbours: Sequence[Path] = (),
) -> None:
    """Prepare a new model as its settings say, and wind a recording to `start`."""
    if subtractor.settings.warm_start and subtractor.settings.model != "none":
        warm_start(subtractor, source, start, end, neighbours)
    elif start and not source.live:
        source.seek_time(start)


def warm_start(
    subtractor: "Subtractor",
    source: Source,
    start: float = 0.0,
    end: float | None = None,
    neighbours: Sequence[Path] = (),
) -> None:
    """Work out a recording's empty scene, and wind it back to `start`. Does nothing if the source is live.

    Parameters
    ----------
    start, end
        The span that will be analysed, in seconds. The rest of the recording only shows what is hidden in it.
    neighbours
        Other recordings that may show the same scene.
    """
    if source.live:
        return
    known = len(source.problems)
    source.seek_time(start)
    if frame := next(source, None):
        read_bootstrap(source, frame, hindsight=True, end=end, neighbours=neighbours).teach(subtractor)
    del source.problems[known:]  # damage outside the span is no loss, and that inside will be met again
    source.seek_time(start)


def read_bootstrap(
    source: Source,
    frame: Frame,
    *,
    hindsight: bool,
    cancelled: Callable[[], bool] = lambda: False,
    end: float | None = None,
    neighbours: Sequence[Path] = (),
) -> Bootstrap:
    """Read what a model needs to start at `frame`. The source's place is lost.

    Without `hindsight` only the nearby frames are read. Once `cancelled` is true it returns soon, with
    what it has.
    """
    count = max(min(_SAMPLES, _MOST_BYTES // frame.picture.nbytes), 3)

    def read(images: Iterable[Picture]) -> list[Picture]:
        return list(takewhile(lambda _: not cancelled(), images))

    source.seek(frame.index + 1)
    last, step = frame.time + _LEAD_SECONDS, max(round(_LEAD_SECONDS * source.fps / count), 1)
    following = (each.picture for each in takewhile(lambda each: each.time <= last, source))
    lead, is_same = read(islice(following, count)), _sameness(frame.picture)
    begins_still = isinstance(frame.picture, Planar) and len(lead) == count and all(map(is_same, lead))
    if not begins_still:
        lead = read(islice(chain(lead, following), 0, (count - 1) * step + 1, step))

    until = min(frame.time + _NEARBY_SECONDS, end or np.inf, source.duration or np.inf)
    span = max(until - _NEARBY_SECONDS, 0), until
    nearby = read(takewhile(is_same, source.sample_pictures(_GLANCES, *span))) if begins_still else []
    if not (is_still := len(nearby) == _GLANCES):
        nearby = read(source.sample_pictures(count, *span))
        nearby += lead[::2] if len(nearby) < count // 2 else []  # key frames are few
    samples: list[Picture] = []
    others: list[Picture] = []
    own = _thumbnail(frame.picture)
    for image in reversed(nearby):
        (samples if _are_alike(_thumbnail(image), own) else others).append(image)
    if hindsight:
        if (source.duration or np.inf) > _NEARBY_SECONDS:
            others += read(source.sample_pictures(count))
        others += read(_sampled(neighbours, count, lambda image: is_still and is_same(image)))
    return Bootstrap(frame, samples or [frame.picture], others, lead)


def same_scene(one: Picture, other: Picture) -> bool:
    """False across a cut, a turn of the camera, or day and night; true across a change of exposure."""
    return _are_alike(_thumbnail(one), _thumbnail(other))


def _are_alike(first: Array, second: Array) -> bool:
    gain = np.median(second / first, axis=(0, 1)).clip(1 / _MOST_GAIN, _MOST_GAIN)
    return bool((np.abs(first * gain - second).max(axis=2) > _DIFFERENT).mean() < _MOST_CHANGED)


def _sampled(paths: Sequence[Path], count: int, is_same: Callable[[Picture], bool]) -> list[Picture]:
    """Frames of the neighbours; none if enough of those show the same as the clip, throughout."""
    pictures, witnesses = [], 0
    for path in paths:
        with suppress(SourceError):  # a neighbour's faults are reported when it is analysed itself
            pictures += (samples := _samples_of(path, max(count // len(paths), 3), *stamp_of(path)))
            witnesses += bool(samples) and all(map(is_same, samples))
        if witnesses == _WITNESSES:
            return []
    return pictures


@lru_cache(_KEPT_NEIGHBOURS)
def _samples_of(path: Path, count: int, *_stamp: int) -> list[Picture]:
    with open_source(path, threads=1) as source:
        return list(source.sample_pictures(count))


def _sameness(picture: Picture) -> Callable[[Picture], bool]:
    """A test of whether another picture is the same, down to the smallest object."""

    def smooth(image: Picture) -> Array:
        return cv2.blur(to_bgr8(shrink(image, (320, 180))), (3, 3))

    own = smooth(picture)
    return lambda other: cv2.norm(own, smooth(other), cv2.NORM_INF) <= _SAME


def _thumbnail(image: Picture) -> Array:
    """So coarse that ripples and leaves average out."""
    sampled = shrink(image, (128, 96)) if isinstance(image, Planar) else cv2.resize(image, (256, 192))
    small = cv2.resize(sampled, (32, 24), interpolation=cv2.INTER_AREA)
    return to_bgr8(small) + np.float32(1)
