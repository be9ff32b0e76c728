"""Fitting the context stage: sample its cues while the model runs on labelled frames, then regress."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.context import LEVELS, WINDOWS
from bgsub_app.model.intake import Kind
from bgsub_app.model.refined import Refined
from bgsub_app.model.shake import shaken
from bgsub_app.model.weights import FITTED_PRIOR, Terms, Weights
from bgsub_app.settings import Settings
from bgsub_kernels.cues import COUNT, LEAST_RATIO, MOST_RATIO, NAMES
from bgsub_kernels.fastmath import LOG_ODDS_UNIT

CUES = NAMES

_EVERY = 7  # labelled frames
_RIDGE = 0.0015
# A sample that the fit gives less than about this probability is taken for one that no cue can explain.
_HOPELESS = 0.1


class Samples(NamedTuple):
    features: Array
    """For each cue its LEVELS values, then the pixel's own log-likelihood ratio."""
    is_foreground: Array
    pixels: Array
    """How many pixels each sample stands for."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(np.concatenate(column) for column in zip(*parts, strict=True))

    def counting(self, share: float) -> Self:
        """Scaled so that a video counts as F-measures do: by its foreground, and what could be taken for that."""
        confusable = ~self.is_foreground & (self.features[:, 1] > 0)
        size = self.pixels @ self.is_foreground + 0.5 * (self.pixels @ confusable)
        return self._replace(pixels=self.pixels * share / size)


class Sampler:
    """Runs the refined model on one video, feedback and all, and keeps some of what its regression sees."""

    def __init__(self, first: Array, settings: Settings, weights: Weights) -> None:
        self._settings, self._kind, self._bands = (
            settings.replace(prior=FITTED_PRIOR),
            Kind.of(first),
            Bands(1),
        )
        self._engine = Refined(self._planes(first), self._kind.color, settings)
        self._engine.weights = weights
        self._random, self._labelled = np.random.default_rng(0), 0
        self.parts: list[Samples] = []

    def add(self, image: Array, foreground: Array, background: Array) -> None:
        self._engine.see(self._planes(image), self._settings, self._bands)
        log_odds = self._engine.score(self._settings, self._bands)
        if foreground.any() or background.any():
            if self._labelled % _EVERY == 0:
                self._sample(
                    *(
                        self._aligned(each)
                        for each in (log_odds, foreground * np.uint8(1), background * np.uint8(1))
                    )
                )
            self._labelled += 1
        self._engine.learn(self._settings, self._bands)

    def _planes(self, image: Array) -> Array:
        return self._kind.planes(image, self._settings.scale, self._bands)

    def _aligned(self, picture: Array) -> Array:
        small = cv2.resize(picture, self._engine.ratio.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return shaken(small, (-self._engine.shift[0], -self._engine.shift[1]))

    def _sample(self, log_odds: Array, foreground: Array, background: Array) -> None:
        """Plain background teaches little, so it is drawn rarely and weighted up."""
        ratio = self._engine.ratio
        chance = np.where(foreground | (log_odds > -3 * LOG_ODDS_UNIT) | (ratio > 0), 1, 0.03) * (
            foreground | background
        )
        wanted = max(2000 / (len(self.parts) + 1), 80)
        chance = np.minimum(chance * wanted / max(chance.sum(), 1), 1)
        y, x = np.nonzero(self._random.random(chance.shape) < chance)
        if not len(y):
            return
        in_cells = (x / 2 - 0.25).astype(f32)[None], (y / 2 - 0.25).astype(f32)[None]
        columns = []
        for cue in self._engine.evidence(np.eye(COUNT, dtype=f32), self._settings, self._bands).sums:
            for window in (1, *WINDOWS):
                cue = cv2.blur(cue, (window, window), borderType=cv2.BORDER_REPLICATE)
                columns.append(
                    cv2.remap(cue, *in_cells, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
                )
        columns.append(np.clip(ratio[y, x] / f32(LOG_ODDS_UNIT), LEAST_RATIO, MOST_RATIO))
        self.parts.append(Samples(np.stack(columns, axis=1), foreground[y, x] > 0, 1 / chance[y, x]))


def regress(samples: Samples, cues: Sequence[str] = CUES) -> Terms:
    """Logistic regression, reweighted to give up on the hopeless, such as a person who was always there."""
    from sklearn.linear_model import LogisticRegression

    columns = [CUES.index(cue) * LEVELS + level for cue in cues for level in range(LEVELS)]
    features, truth = samples.features[:, [*columns, -1]].astype(float), samples.is_foreground
    model = LogisticRegression(
        C=1 / (_RIDGE * (samples.pixels @ truth)), solver="newton-cholesky", warm_start=True
    )
    trust = np.ones(len(truth))
    for _ in range(4):
        model.fit(features, truth, samples.pixels * trust)
        right = model.predict_proba(features)[np.arange(len(truth)), truth.astype(int)]
        trust = (right + _HOPELESS / 20) / (right + _HOPELESS)
    *weights, pixel = model.coef_[0].round(3).tolist()
    by_cue = np.reshape(weights, (len(cues), LEVELS)).tolist()
    return Terms(
        bias=round(float(model.intercept_[0]), 3), pixel=pixel, cues=dict(zip(cues, by_cue, strict=True))
    )
