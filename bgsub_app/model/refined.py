"""The refined model."""

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.bare import Bare
from bgsub_app.model.result import logit
from bgsub_app.settings import Settings


class Refined(Bare):
    def score(self, settings: Settings, bands: Bands) -> Array:
        ratio = np.clip(self.mixture.score(self.planes, settings, bands), -3000, 4000)
        self._log_odds = (
            cv2.blur(ratio, (3, 3)) + cv2.blur(ratio, (7, 7)) + round(512 * logit(settings.prior))
        )
        return self._log_odds

    def learn(self, settings: Settings, bands: Bands) -> None:
        rows, rate = self.mixture.turn(settings)
        rates = np.where(self._log_odds[rows] > 0, rate / 30, rate).astype(np.float32)
        self.mixture.learn(self.planes, rows, rates, settings, bands)

    def shade(self) -> None:
        return None
