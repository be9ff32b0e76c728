"""Weights for the context stage from labelled sequences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2

from bgsub_app.analysis.scoring import classes
from bgsub_app.errors import SourceError
from bgsub_app.fitting.visitors import Visitors
from bgsub_app.images import Array, to_bgr8
from bgsub_app.model.intake import working_size
from bgsub_app.model.training import CUES, Sampler, Samples, regress
from bgsub_app.model.weights import Terms, Weights
from bgsub_app.settings import Settings
from bgsub_app.sources import labelled

# What the model learns depends on its weights, so each round samples under the weights of the one before.
ROUNDS = 2

_GUESS = {
    "likelihood": (0, 0.4, 0.4, 0.3),
    "surprise": (0, 0.6, 0.3, 0.3),
    "difference": (0.4, 0.2, 0, 0),
    "chroma": (0.5, 0.3, 0.2, 0),
    "texture": (0.3, 0.6, 0.6, 0),
    "correlation": (0, 0, -0.5, -1),
    "unlike_shadow": (0, 0.5, 0.3, 0),
    "restless": (0, -0.3, -0.4, -0.5),
}
_FIRST_WEIGHTS = Weights(
    color=Terms(bias=-6, pixel=0.05, cues=_GUESS), grey=Terms(bias=-5, pixel=0.05, cues=_GUESS)
)


class _Variant(NamedTuple):
    """A way to show a sequence, and how much that counts."""

    share: float
    grey: bool
    radii: tuple[float, float] | None = None
    every: int = 0
    least_contrast: float = 0


_SMALL, _LARGE = ((1.7, 5.0), 8, 35), ((6.0, 45.0), 30, 15)
_VARIANTS = (
    _Variant(1, False),
    _Variant(0.08, False, *_SMALL),
    _Variant(0.25, False, *_LARGE),
    _Variant(1, True),
    _Variant(0.08, True, *_SMALL),
    _Variant(0.25, True, *_LARGE),
)
# Variants with visitors end after this many labelled frames.
_VISITED_FRAMES = 300


@dataclass
class Training:
    """Samples from labelled sequences. Each is kept apart, so that it can be left out of a fit."""

    sequences: Sequence[labelled.Sequence]
    settings: Settings
    _samples: list[tuple[labelled.Sequence, bool, Samples]] = field(default_factory=list)

    def collect(self, progress: Callable[[], None] = lambda: None) -> None:
        """`progress` is called ROUNDS times for each sequence."""
        for round_ in range(ROUNDS):
            weights = self.weights() if round_ else _FIRST_WEIGHTS
            for seed, sequence in enumerate(self.sequences, round_ * len(self.sequences)):
                self._samples += [
                    (sequence, *each) for each in _sample(sequence, self.settings, weights, seed)
                ]
                progress()

    def weights(self, without: labelled.Sequence | None = None, cues: Sequence[str] = CUES) -> Weights:
        """A fit on all sequences but one left out, and on the given cues."""

        def terms(for_grey: bool) -> Terms:
            parts = [
                each for source, grey, each in self._samples if grey == for_grey and source is not without
            ]
            if not parts:
                raise SourceError(
                    "there is nothing to fit: the labels must mark some foreground and some background"
                )
            return regress(Samples.joined(parts), cues)

        return Weights(color=terms(False), grey=terms(True))


def _sample(
    sequence: labelled.Sequence, settings: Settings, weights: Weights, seed: int
) -> Iterator[tuple[bool, Samples]]:
    """One reading of the sequence feeds all variants."""
    samplers: dict[_Variant, Sampler] = {}
    visitors = {
        each: Visitors(each.radii, each.every, each.least_contrast, seed) for each in _VARIANTS if each.radii
    }
    labelled_frames = 0
    for frame, truth in sequence:
        frame, truth = _shrunk(frame, truth, settings.scale)
        is_labelled = any(each.any() for each in classes(truth))
        labelled_frames += is_labelled
        for variant in _VARIANTS if labelled_frames <= _VISITED_FRAMES else set(_VARIANTS) - set(visitors):
            image, labels = (
                visitors[variant].paste(frame, truth) if variant.radii and is_labelled else (frame, truth)
            )
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if variant.grey else image
            if variant not in samplers:
                samplers[variant] = Sampler(image, settings.replace(scale=1), weights)
            samplers[variant].add(image, *classes(labels))
    found = {variant: Samples.joined(each.parts) for variant, each in samplers.items() if each.parts}
    for variant, samples in found.items():
        if samples.is_foreground.any() and not samples.is_foreground.all():
            yield variant.grey, samples.counting(variant.share)


def _shrunk(image: Array, labels: Array, scale: float | None) -> tuple[Array, Array]:
    size = working_size((labels.shape[1], labels.shape[0]), scale)
    image = cv2.resize(to_bgr8(image), size, interpolation=cv2.INTER_AREA)
    return image, cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
