"""How well each of the compared models predicts the frames."""

import math
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from bgsub_app.images import Array

if TYPE_CHECKING:
    from bgsub_app.model.subtractor import Subtractor

RECENT_FRAMES = 100  # the time constant of the means: steady to read, yet a young model is soon forgiven
RESTLESS_SHARE = 0.1  # of the pixels: about what the leaves of a tree or two take up
_GRID = 128, 96  # the pixels that are sampled, across and down


class MeanLikelihood(NamedTuple):
    """Natural logarithms of the density, for one pixel. `restless` is NaN until there are two frames."""

    whole: float
    restless: float


class LikelihoodMeter:
    """Running means of log((1 - prior) Pr(x | background) + prior Pr(x | foreground)) for several models.

    A model scores a frame before it learns it, so this is a likelihood of unseen data, which more components
    cannot raise by overfitting. The restless pixels, whose luma changes most from frame to frame, are the
    same for all models.
    """

    def __init__(self) -> None:
        self._frames = 0
        self._means = self._change = self._luma = np.zeros(_GRID[::-1], np.float32)

    def add(self, subtractors: "list[Subtractor]") -> None:
        """Take in the frame that all have just scored."""
        self._frames += 1
        newest = np.array([_log_likelihood(each) for each in subtractors])
        self._means = _averaged(self._means, newest, self._frames)
        luma, before = _sampled(subtractors[0].layer("luma")), self._luma
        if self._frames > 1:
            self._change = _averaged(self._change, np.abs(luma - before), self._frames - 1)
        self._luma = luma

    def means(self) -> tuple[MeanLikelihood, ...]:
        """One for each model; none before the first frame."""
        if not self._frames:
            return ()
        count = round(RESTLESS_SHARE * self._change.size)
        restless = np.argpartition(self._change, -count, axis=None)[-count:]
        return tuple(
            MeanLikelihood(
                float(each.mean()), float(each.take(restless).mean()) if self._frames > 1 else math.nan
            )
            for each in self._means
        )


def _log_likelihood(subtractor: "Subtractor") -> Array:
    prior = subtractor.settings.prior
    background = _sampled(subtractor.layer("background_likelihood")) + math.log(1 - prior)
    foreground = _sampled(subtractor.layer("foreground_likelihood")) + math.log(prior)
    either: Array = np.logaddexp(background, foreground)
    return either


def _sampled(layer: Array) -> Array:
    return cv2.resize(layer, _GRID, interpolation=cv2.INTER_NEAREST).astype(np.float32)


def _averaged(mean: Array, newest: Array, count: int) -> Array:
    """A plain mean of the first frames, and an exponential one from then on."""
    moved: Array = mean + (newest - mean) / min(count, RECENT_FRAMES)
    return moved
