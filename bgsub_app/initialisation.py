"""How a model starts at some place in a recording: from the frames around it, and with hindsight from all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array, Picture, Planar, shrink, to_bgr8
from bgsub_app.sources import Frame, Source, open_source

if TYPE_CHECKING:  # Numba would delay the window's first picture
    from bgsub_app.model.subtractor import Subtractor

_NEARBY_SECONDS = 20.0  # long enough to see past most things, and short enough to be in one light
_LEAD_SECONDS = 2.0  # played backwards, so that the first frame meets a grown model
_SAMPLES = 16  # frames each: nearby, of the lead, of the whole recording, and of its neighbours together
_MOST_BYTES = 100_000_000  # for each of these, which takes fewer of large frames
_DIFFERENT = 25  # grey levels: more between two small pictures is a change
_MOST_CHANGED = 0.3  # share of the frame: with more changed, it is another scene
_MOST_GAIN = 2.0  # a greater change of exposure is day and night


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
    last = frame.time + _LEAD_SECONDS
    following = (each.picture for each in takewhile(lambda each: each.time <= last, source))
    lead = read(islice(following, 0, None, max(round(_LEAD_SECONDS * source.fps / count), 1)))[:count]

    until = min(frame.time + _NEARBY_SECONDS, end or np.inf, source.duration or np.inf)
    nearby = read(source.sample_pictures(count, max(until - _NEARBY_SECONDS, 0), until))
    if len(nearby) < count // 2:  # key frames are few
        nearby += lead[::2]
    samples: list[Picture] = []
    others: list[Picture] = []
    own = _thumbnail(frame.picture)
    for image in reversed(nearby):
        (samples if _are_alike(_thumbnail(image), own) else others).append(image)
    if hindsight:
        is_longer = (source.duration or np.inf) > _NEARBY_SECONDS
        others += read(chain(source.sample_pictures(count) if is_longer else (), _sampled(neighbours, count)))
    return Bootstrap(frame, samples or [frame.picture], others, lead)


def same_scene(one: Picture, other: Picture) -> bool:
    """False across a cut, a turn of the camera, or day and night; true across a change of exposure."""
    return _are_alike(_thumbnail(one), _thumbnail(other))


def _are_alike(first: Array, second: Array) -> bool:
    gain = np.median(second / first, axis=(0, 1)).clip(1 / _MOST_GAIN, _MOST_GAIN)
    return bool((np.abs(first * gain - second).max(axis=2) > _DIFFERENT).mean() < _MOST_CHANGED)


def _sampled(paths: Sequence[Path], count: int) -> Iterator[Picture]:
    for path in paths:
        # A neighbour's faults are reported when it is analysed itself.
        with suppress(SourceError), open_source(path) as source:
            yield from source.sample_pictures(max(count // len(paths), 3))


def _thumbnail(image: Picture) -> Array:
    """So coarse that ripples and leaves average out."""
    sampled = shrink(image, (128, 96)) if isinstance(image, Planar) else cv2.resize(image, (256, 192))
    small = cv2.resize(sampled, (32, 24), interpolation=cv2.INTER_AREA)
    return to_bgr8(small) + np.float32(1)
