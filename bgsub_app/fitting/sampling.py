"""One labelled sequence, shown to the model in several ways at once."""

from typing import NamedTuple

import cv2
import numpy as np

from bgsub_app.analysis.scoring import classes
from bgsub_app.fitting.visitors import LARGE, SMALL, Kind, Visitors
from bgsub_app.images import Array, to_bgr8
from bgsub_app.labelled import Sequence
from bgsub_app.model.intake import working_size
from bgsub_app.model.sampler import Sampler, Samples
from bgsub_app.model.weights import Weights
from bgsub_app.settings import Settings

# Visitors come for this many labelled frames.
_VISIT = 200


class Lesson(NamedTuple):
    """A way to show a sequence, and how much that counts beside the sequence as it is."""

    share: float
    visitors: Kind | None = None
    arena: bool = False
    """Visitors cross a featureless floor, as lab animals do, in place of the scene."""


LESSONS = (
    Lesson(1),
    Lesson(0.025, SMALL),
    Lesson(0.12, LARGE),
    Lesson(0.04, SMALL, True),
    Lesson(0.1, LARGE, True),
)


class Sampled(NamedTuple):
    lesson: Lesson
    grey: bool
    samples: Samples


def sample(sequence: Sequence, settings: Settings, weights: Weights, seed: int) -> list[Sampled]:
    """Each lesson, in colour and in grey. Nothing, if the sequence's own labels have only one class."""
    random = np.random.default_rng(seed)
    visitors = {lesson: Visitors(lesson.visitors, random) for lesson in LESSONS if lesson.visitors}
    samplers = {(LESSONS[0], grey): Sampler(settings, weights, grey) for grey in (False, True)}
    labelled = 0
    for frame, truth in sequence:
        frame, truth = _shrunk(frame, truth, settings.scale)
        labelled += labelled > 0 or any(each.any() for each in classes(truth))
        if labelled == 1:
            floor = cv2.blur(frame, (99, 99)) * random.uniform(0.5, 1.8)
            for lesson in visitors:
                for grey in (False, True):
                    start = Sampler(settings, weights, grey) if lesson.arena else samplers[LESSONS[0], grey]
                    samplers[lesson, grey] = start.fork()
        for lesson in LESSONS if 0 < labelled <= _VISIT else LESSONS[:1]:
            image, labels = (_noisy(floor, random), np.zeros_like(truth)) if lesson.arena else (frame, truth)
            if lesson.visitors:
                image, labels = visitors[lesson].paste(image, labels)
            for grey in (False, True):
                samplers[lesson, grey].add(image, *classes(labels))
    found = {key: sampler.samples() for key, sampler in samplers.items()}
    if not found[LESSONS[0], False]:
        return []
    return [
        Sampled(lesson, grey, _counting(samples, lesson.share))
        for (lesson, grey), samples in found.items()
        if samples
    ]


def _counting(samples: Samples, share: float) -> Samples:
    """Scaled so that a video counts as in an F-measure: by its foreground and what resembles that."""
    pixels, front = samples.pixels, samples.is_foreground
    flagged = samples.features[:, 1] > 0  # the likelihood ratio, pooled once
    return samples._replace(pixels=pixels * share / (pixels @ front + 0.5 * (pixels @ (flagged & ~front))))


def _shrunk(image: Array, labels: Array, scale: float | None) -> tuple[Array, Array]:
    size = working_size((labels.shape[1], labels.shape[0]), scale)
    image = cv2.resize(to_bgr8(image), size, interpolation=cv2.INTER_AREA)
    return image, cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def _noisy(floor: Array, random: np.random.Generator) -> Array:
    return cv2.convertScaleAbs(floor + random.integers(0, 5, (*floor.shape[:2], 1)))
