"""Samples of what the context stage sees while the model runs on labelled frames."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.context import WINDOWS
from bgsub_app.model.intake import to_planes
from bgsub_app.model.refined import Refined
from bgsub_app.model.shake import shaken
from bgsub_app.model.weights import FITTED_PRIOR, Weights
from bgsub_app.settings import Settings
from bgsub_kernels.cues import COUNT, LEAST_RATIO, MOST_RATIO, NAMES
from bgsub_kernels.fastmath import LOG_ODDS_UNIT

CUES = NAMES

_BANDS = Bands(1)
_EVERY = 7  # labelled frames


class Samples(NamedTuple):
    features: Array
    """For each cue its LEVELS values, then the pixel's own log-likelihood ratio."""
    is_foreground: Array
    pixels: Array
    """How many pixels each sample stands for."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(np.concatenate(column) for column in zip(*parts, strict=True))


class Sampler:
    """Runs the refined model on one video, feedback and all, and keeps some of what its regression sees."""

    def __init__(self, settings: Settings, weights: Weights, grey: bool) -> None:
        self._settings, self._weights, self._grey = settings.replace(prior=FITTED_PRIOR), weights, grey
        self._random, self._labelled = np.random.default_rng(0), 0
        self._engine: Refined | None = None
        self._parts: list[Samples] = []

    def add(self, image: Array, foreground: Array, background: Array) -> None:
        """The next frame, BGR uint8 at the working size, with its two classes as booleans."""
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if self._grey else image
        planes = to_planes(image, (image.shape[1], image.shape[0]), _BANDS)
        engine = self._engine = self._engine or Refined(planes, True, self._settings)
        engine.weights = self._weights
        engine.see(planes, self._settings, _BANDS)
        log_odds = engine.score(self._settings, _BANDS)
        if foreground.any() or background.any():
            if self._labelled % _EVERY == 0:
                maps = log_odds, foreground.view(np.uint8), background.view(np.uint8)
                self._sample(engine, *(shaken(each, (-engine.shift[0], -engine.shift[1])) for each in maps))
            self._labelled += 1
        engine.learn(self._settings, _BANDS)

    def fork(self) -> Self:
        return deepcopy(self)

    def samples(self) -> Samples | None:
        """None unless both classes were met."""
        joined = Samples.joined(self._parts) if self._parts else None
        return joined if joined and 0 < joined.is_foreground.mean() < 1 else None

    def _sample(self, engine: Refined, log_odds: Array, foreground: Array, background: Array) -> None:
        """Plain background teaches little, so it is drawn rarely and weighted up."""
        ratio = engine.ratio
        chance = np.where(foreground | (log_odds > -3 * LOG_ODDS_UNIT) | (ratio > 0), 1, 0.03) * (
            foreground | background
        )
        wanted = max(1000 / (len(self._parts) + 1), 80)
        chance = np.minimum(chance * wanted / max(chance.sum(), 1), 1)
        y, x = np.nonzero(self._random.random(chance.shape) < chance)
        if not len(y):
            return
        in_cells = (x / 2 - 0.25).astype(f32)[None], (y / 2 - 0.25).astype(f32)[None]
        columns = []
        for cue in engine.evidence(np.eye(COUNT, dtype=f32), self._settings, _BANDS).sums:
            for window in (1, *WINDOWS):
                cue = cv2.blur(cue, (window, window), borderType=cv2.BORDER_REPLICATE)
                columns.append(
                    cv2.remap(cue, *in_cells, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
                )
        columns.append(np.clip(ratio[y, x] / f32(LOG_ODDS_UNIT), LEAST_RATIO, MOST_RATIO))
        self._parts.append(Samples(np.stack(columns, axis=1), foreground[y, x] > 0, 1 / chance[y, x]))
