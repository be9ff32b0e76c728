"""The refined model: a steadied frame, the mixture, context, and feedback into learning."""

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model import context
from bgsub_app.model.bands import Bands
from bgsub_app.model.bare import Bare
from bgsub_app.model.feedback import Feedback
from bgsub_app.model.light import Light, find_light
from bgsub_app.model.mixture import Mixture
from bgsub_app.model.result import Shade, logit
from bgsub_app.model.shake import Shift, find_shift, shaken, steadied
from bgsub_app.model.weights import FITTED_PRIOR, Weights
from bgsub_app.settings import Settings
from bgsub_kernels.pace import pixel_rates

# In frames: how often ghosts are looked for, and how often the model takes a step into a changed light.
_REVIEW_EVERY, _FOLLOW_EVERY = 3, 16
_FOLLOW_RATE = 0.25
# A warm start's first spread. With a first frame's, objects in the samples would be missed and learned.
_WARM_SIGMA = 4
# A frame this much brighter than the background shows more than the background knows.
_TOO_BRIGHT, _TOO_BRIGHT_WHEN_YOUNG = 2.5, 1.4


class Refined(Bare):
    def __init__(self, planes: Array, color: bool, settings: Settings) -> None:
        self.weights = Weights.load(settings.weights)
        self._start(planes, settings)

    def _start(self, planes: Array, settings: Settings) -> None:
        # Grey is taken as colour without chroma, so that it scores the same however it was stored.
        self.mixture, self.planes = Mixture.of(planes, settings, color=True), planes
        self.look = self.mixture.look(settings)
        self.feedback = Feedback.fresh(*context.cells(planes))
        self.shift: Shift = 0.0, 0.0
        self._light: Light | None = None

    def see(self, planes: Array, settings: Settings, bands: Bands) -> None:
        self._regression = self.weights.for_picture(context.colorfulness(planes))
        self.shift = find_shift(planes, self.look)
        self.planes = steadied(planes, self.look, self.shift, bands)
        self._light = find_light(self.planes, self.look, self.feedback.held)
        limit = _TOO_BRIGHT if self.mixture.is_grown else _TOO_BRIGHT_WHEN_YOUNG
        dazzled = self._light is not None and self._light.brightness > limit
        if settings.learning_rate > 0 and (dazzled or self.feedback.is_lost):
            self._start(planes, settings)
        elif self._light:
            self.planes = self._light.undone(self.look, bands)

    def score(self, settings: Settings, bands: Bands) -> Array:
        self.ratio = self.mixture.score(self.planes, settings, bands)
        self._evidence = self.evidence(self._regression.matrix, settings, bands)
        self._total = context.pooled(self._evidence.sums, self._regression.bias, bands)
        prior = logit(settings.prior) - logit(FITTED_PRIOR)
        log_odds = context.pixel_log_odds(self._total, self.ratio, self._regression.pixel, prior, bands)
        return shaken(log_odds, self.shift)

    def evidence(self, weights: Array, settings: Settings, bands: Bands) -> context.Evidence:
        given = self.planes, self.look, self.ratio, self.feedback.usual
        return context.Evidence.of(*given, settings.noise, weights, bands)

    def shade(self) -> Shade:
        cells, shift = self._evidence.shade, self.shift
        return lambda: shaken(cv2.medianBlur(cells, 3), (shift[0] / 2, shift[1] / 2))

    def learn(self, settings: Settings, bands: Bands) -> None:
        """The user's prior and threshold play no part here, so they only ever shift and cut the result."""
        frames, feedback = int(self.mixture.frames), self.feedback
        regions, measures = feedback.hold(self._total), self._evidence.measures
        paces = feedback.paces(
            self._total, measures, self.mixture.rate(settings), settings.rest_frames, bands
        )
        rows, rate = self.mixture.turn(settings)
        rates = np.empty((len(rows), 2 * paces.shape[1]), f32)
        pixel_rates(paces, rows, f32(rate), rates)
        self.mixture.learn(self.planes, rows, rates, settings, bands)
        if self._light and frames % _FOLLOW_EVERY == 0:
            self._light.follow(self.mixture.state, self.look, feedback.held, _FOLLOW_RATE, bands)
            rows = np.arange(len(self.look))
        self.mixture.refresh(self.look, rows, settings, bands)
        if frames % _REVIEW_EVERY == 0:
            settled = feedback.settled()
            feedback.watch_scene(measures, settled, self.planes, self.look)
            ghosts = feedback.ghosts(*regions, self.planes, self.look)
            self._accept(settled & (ghosts | feedback.overdue(settings.rest_frames)))

    def study(self, samples: list[Array], settings: Settings, bands: Bands) -> None:
        self.mixture.set_spread(_WARM_SIGMA)
        self.mixture.frames[...] = max(len(samples) // 2, 1)
        self.look = self.mixture.look(settings)
        frozen = settings.replace(learning_rate=0)  # else a bright sample would start the model afresh
        self.feedback.prime(self._measured(planes, frozen, bands) for planes in samples)
        for planes in samples:
            self._measured(planes, frozen, bands)
            self.learn(settings, bands)
            self.feedback.skip_ahead()

    def _measured(self, planes: Array, settings: Settings, bands: Bands) -> Array:
        self.see(planes, settings, bands)
        self.score(settings, bands)
        return self._evidence.measures

    def _accept(self, cells: Array) -> None:
        """Make the frame the background in some cells, at once."""
        if cells.any():
            height, _, width = self.look.shape
            row, column = np.divmod(np.flatnonzero(cells), cells.shape[1])
            y = np.minimum(2 * row[:, None] + (0, 0, 1, 1), height - 1).ravel()
            x = np.minimum(2 * column[:, None] + (0, 1, 0, 1), width - 1).ravel()
            self.mixture.replace(self.planes, y, x)
            self.look[y, :3, x] = self.planes[y, :, x]

    def locate(self, x: int, y: int) -> tuple[int, int]:
        height, _, width = self.look.shape
        return min(max(x - round(self.shift[1]), 0), width - 1), min(
            max(y - round(self.shift[0]), 0), height - 1
        )

    def memory(self) -> dict[str, Array]:
        return super().memory() | {"look": self.look} | vars(self.feedback)
