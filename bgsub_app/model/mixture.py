"""The generative stage: a Gaussian, or a mixture of them, for each pixel of the background."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array, planes_to_bgr
from bgsub_app.model.bands import SERIAL, Bands
from bgsub_app.settings import Settings
from bgsub_kernels import mixture as kernels
from bgsub_kernels import mixture_state
from bgsub_kernels.cells import cell_shape
from bgsub_kernels.tiles import all_tiles

# Seconds. `learning_rate` is the rate for frames this far apart, as are those without times.
NOMINAL_INTERVAL = 1 / 25
# Seconds. A frame is learned for no longer than this, or one sighting would make a colour background.
_LONGEST_INTERVAL = 0.16
# Rows take turns to learn, as long as that keeps a step below this, so that two stay under `min_weight`.
_LARGEST_STEP = 0.0505
# Learning is a third of the bare model's time, so its rows wait longer.
_LARGEST_BARE_STEP = 0.069
# More turns would save little.
_MOST_TURNS = 8
_GOLDEN_RATIO = 0.6180339887


class Component(NamedTuple):
    weight: float
    mean: float
    """Of luma, in grey levels, as is `sigma`."""
    sigma: float
    color: tuple[int, int, int]
    """The mean as BGR."""
    is_background: bool
    """Whether its weight has reached `min_weight`."""


class Turn(NamedTuple):
    """Rows take turns to learn."""

    rows: Array
    round: int
    """How often all rows have learned."""
    single_rate: float
    """The learning rate for one frame."""
    rate: float
    """The rate that makes up for the frames that these rows sit out."""


@dataclass
class Mixture:
    state: Array
    """Uint16 `[y, k, field, x]`, as `bgsub_kernels.mixture` describes."""
    color: bool
    frames: Array = field(default_factory=lambda: np.ones((), np.int64))
    """How many frames have been learned."""

    @classmethod
    def of(cls, planes: Array, settings: Settings, color: bool) -> Self:
        """A model that knows one picture."""
        components = settings.components if settings.model == "mixture" else 1
        return cls(mixture_state.start(planes, components), color)

    def score(self, planes: Array, settings: Settings, bands: Bands, prior_log_odds: float = 0) -> Array:
        """Int16 log-odds of foreground; at even prior odds, the log-likelihood ratio."""
        log_odds = np.empty(planes[:, 0].shape, np.int16)
        self.score_tiles(planes, settings, bands, all_tiles(*cell_shape(planes)), log_odds, prior_log_odds)
        return log_odds

    def score_tiles(
        self,
        planes: Array,
        settings: Settings,
        bands: Bands,
        tiles: Array,
        out: Array,
        prior_log_odds: float = 0,
    ) -> None:
        """As `score`, into the active tiles of `out` alone."""
        arguments = f32(settings.noise), self.min_weight(settings), self.color, f32(prior_log_odds)
        bands.run(kernels.score, len(planes), planes, self.state, *arguments, tiles, out)

    def rate(self, settings: Settings, interval: float = NOMINAL_INTERVAL) -> float:
        """The learning rate after `interval` seconds. A young model averages all that it has seen."""
        steps = min(interval, _LONGEST_INTERVAL) / NOMINAL_INTERVAL
        return max(1 - math.pow(1 - settings.learning_rate, steps), 1 / (int(self.frames) + 1))

    def turn(self, settings: Settings, interval: float = NOMINAL_INTERVAL) -> Turn:
        """The rows that learn the next frame, and their rate."""
        rate = self.rate(settings, interval)
        largest = _LARGEST_STEP if settings.refine else _LARGEST_BARE_STEP
        turns = max(min(int(largest / rate), _MOST_TURNS), 1)
        round_, step = divmod(int(self.frames), turns)
        # The order changes from round to round, or a screen that flickers in step would be half unseen.
        first = (step + int(round_ * _GOLDEN_RATIO % 1 * turns)) % turns
        return Turn(np.arange(first, len(self.state), turns), round_, rate, 1 - (1 - rate) ** turns)

    def learn(
        self,
        planes: Array,
        rows: Array,
        rates: Array,
        settings: Settings,
        bands: Bands,
        round_: int,
    ) -> None:
        """`rates` is float32, a row of rates for each of `rows` or one for all. `round_` is the `Turn`'s."""
        arguments = rates, f32(settings.noise), self.color, mixture_state.dither(round_), rows
        bands.run(kernels.learn, len(rows), planes, self.state, *arguments)
        self.frames += 1

    def background(self, settings: Settings) -> Array:
        """Uint8 `[y, 4, x]`: the expected Y, Cb and Cr, and four times the luma's standard deviation."""
        height, _, _, width = self.state.shape
        background = np.empty((height, 4, width), np.uint8)
        self.refresh(background, np.arange(height), settings, SERIAL)
        return background

    def refresh(self, background: Array, rows: Array, settings: Settings, bands: Bands) -> None:
        """Bring some rows of a `background` up to date."""
        bands.run(kernels.summarise, len(rows), background, self.state, self.min_weight(settings), rows)

    def components(self, x: int, y: int, settings: Settings) -> list[Component]:
        """One pixel's components, the heaviest first."""
        pixel = mixture_state.unpack(self.state[y : y + 1, :, :, x : x + 1], settings.noise)
        weights, means, sigmas = (each[:, 0, 0] for each in pixel)
        colors = planes_to_bgr(means.round().astype(np.uint8)[:, :, None])[:, 0].tolist()
        admitted = weights >= self.min_weight(settings)
        rows = zip(
            *(a.tolist() for a in (weights, means[:, 0], sigmas[:, 0])),
            map(tuple, colors),
            admitted.tolist(),
            strict=True,
        )
        return sorted((Component(*row) for row in rows if row[0] > 0), reverse=True)

    def foreground_likelihood(self) -> float:
        """The logarithm of the uniform density."""
        return -math.log(256) * (3 if self.color else 1)

    def min_weight(self, settings: Settings) -> f32:
        return mixture_state.capped_min_weight(self.state, settings.min_weight)
