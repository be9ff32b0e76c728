"""Samples of what the final regression sees while the model runs on a labelled sequence."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from bgsub_app import labelled
from bgsub_app.analysis.scoring import classes
from bgsub_app.images import Array
from bgsub_app.model import cues
from bgsub_app.model.context import Context, clipped_ratio, over_pixels
from bgsub_app.model.network import FOREGROUND
from bgsub_app.model.stabilise import unwarp
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.model.tiles import analyse_all
from bgsub_app.settings import Settings

_EVERY = 7  # labelled frames: neighbours are much alike
_PLAIN, _PLAIN_CHANCE = -4, 0.03  # background below these log-odds teaches little, so it is drawn rarely
_FIRST_PIXELS, _LEAST_PIXELS = 1000, 80  # from one frame: many where labelled frames are few


class Samples(NamedTuple):
    features: Array
    """For each cue its LEVELS values, then the pixel's log-likelihood ratio and the network's log-odds."""
    is_foreground: Array
    pixels: Array
    """How many pixels each sample stands for."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(np.concatenate(column) for column in zip(*parts, strict=True))


def sample(sequence: labelled.Sequence, settings: Settings) -> tuple[Samples, Samples] | None:
    """In colour and in grey, weighted so that its foreground counts 1. None unless it has both classes."""
    samplers = _Sampler(settings), _Sampler(settings)
    with sequence.open() as source:
        fps = source.fps
    for index, (image, labels) in enumerate(sequence):
        samplers[0].add(image, index / fps, labels)
        samplers[1].add(
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image, index / fps, labels
        )
    color, grey = (sampler.samples() for sampler in samplers)
    return (color, grey) if color and grey else None


class _Sampler:
    """A subtractor whose context stage also keeps some pixels."""

    def __init__(self, settings: Settings) -> None:
        self._subtractor = Subtractor(settings, refine=True, weights=None, threads=1)
        self._subtractor.stages |= {"tiles": analyse_all, "context": self._stage}
        self._context, self._random, self._labelled = Context(), np.random.default_rng(0), 0
        self._labels: Array | None = None
        self._parts: list[Samples] = []

    def add(self, image: Array, time: float, labels: Array) -> None:
        is_labelled = any(each.any() for each in classes(labels))
        self._labels = labels if is_labelled and self._labelled % _EVERY == 0 else None
        self._labelled += is_labelled
        self._subtractor.apply(image, time)

    def samples(self) -> Samples | None:
        joined = Samples.joined(self._parts) if self._parts else None
        if not (joined and 0 < joined.is_foreground.mean() < 1):
            return None
        return joined._replace(pixels=joined.pixels / (joined.pixels @ joined.is_foreground))

    def _stage(self, model: Model, frame: WorkingFrame) -> None:
        self._context(model, frame)
        if self._labels is None:
            return
        height, width = frame.ratio.shape
        labels = cv2.resize(self._labels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        front, back = classes(unwarp(labels, (-frame.shift[0], -frame.shift[1])))
        ratio = clipped_ratio(frame)
        network = over_pixels(frame.output(FOREGROUND), frame) + self._context.network.pixel * ratio
        chance = np.where(front | (network > _PLAIN), 1, _PLAIN_CHANCE) * (front | back)
        wanted = max(_FIRST_PIXELS / (len(self._parts) + 1), _LEAST_PIXELS)
        chance = np.minimum(chance * wanted / max(chance.sum(), 1), 1)
        drawn = self._random.random(chance.shape) < chance
        values = cues.cues(model, frame)
        columns = [over_pixels(level, frame)[drawn] for cue in values for level in cues.levels(cue)]
        features = np.stack([*columns, ratio[drawn], network[drawn]], axis=1, dtype=np.float32)
        self._parts.append(Samples(features, front[drawn], 1 / chance[drawn]))
