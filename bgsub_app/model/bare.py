"""The bare model: Bayes' rule for each pixel on its own."""

import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.explanation import Component
from bgsub_app.model.mixture import Mixture
from bgsub_app.model.result import Shade, logit
from bgsub_app.settings import Settings
from bgsub_kernels.fastmath import LOG_ODDS_UNIT


class Bare:
    """Sees a frame, scores it any number of times, and then learns it once."""

    def __init__(self, planes: Array, color: bool, settings: Settings) -> None:
        self.mixture = Mixture.of(planes, settings, color)
        self.planes = planes
        """The present frame as the mixture scores it."""

    def see(self, planes: Array, settings: Settings, bands: Bands) -> None:
        self.planes = planes

    def score(self, settings: Settings, bands: Bands) -> Array:
        """Int16 log-odds of foreground."""
        return self.mixture.score(self.planes, settings, bands, logit(settings.prior))

    def learn(self, settings: Settings, bands: Bands) -> None:
        rows, rate = self.mixture.turn(settings)
        rates = np.full((1, self.planes.shape[2]), rate, np.float32)
        self.mixture.learn(self.planes, rows, rates, settings, bands)

    def study(self, samples: list[Array], settings: Settings, bands: Bands) -> None:
        """Learn how the scene varies from frames that are far apart in time."""
        self.mixture.frames[...] = max(len(samples) // 3, 1)  # their median is worth more than one frame
        for planes in samples:
            self.see(planes, settings, bands)
            self.score(settings, bands)
            self.learn(settings, bands)

    def shade(self) -> Shade | None:
        return None

    def locate(self, x: int, y: int) -> tuple[int, int]:
        """The pixel of the model that a pixel of the frame was scored against."""
        return x, y

    def inspect(
        self, x: int, y: int, settings: Settings, bands: Bands
    ) -> tuple[float, list[Component], float]:
        """One pixel's luma, components and log-likelihood ratio."""
        x, y = self.locate(x, y)
        row = Mixture(self.mixture.state[y : y + 1], self.mixture.color)
        ratio = int(row.score(self.planes[y : y + 1], settings, bands)[0, x]) / LOG_ODDS_UNIT
        return float(self.planes[y, 0, x]), self.mixture.components(x, y, settings), ratio

    def memory(self) -> dict[str, Array]:
        """All that carries over from one frame to the next. Writing into these arrays restores it."""
        return {"state": self.mixture.state, "frames": self.mixture.frames}
