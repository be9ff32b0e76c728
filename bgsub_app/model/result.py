"""What the subtractor says of one frame."""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.stabilise import Shift, unwarp
from bgsub_kernels import enlarge
from bgsub_kernels.fastmath import LOG_ODDS_UNIT, MAX_LOG_ODDS

# The log-odds of a pixel that cannot be foreground, such as one in an ignored zone.
NEVER = -MAX_LOG_ODDS * LOG_ODDS_UNIT


class Lighting(NamedTuple):
    """Int8, over cells of the stabilised frame: 1 where only the light has grown, -1 where it has dimmed."""

    changes: Array
    shift: Shift

    def map(self, darker: bool = False) -> Array:
        changed = self.changes < 0 if darker else self.changes != 0
        return unwarp(changed * np.uint8(255), (self.shift[0] / 2, self.shift[1] / 2))


_NO_PLANES = np.zeros((0, 3, 0), np.uint8)
_STEPS = np.arange(-32768, 32768)
_PROBABILITY = np.where(_STEPS > NEVER, 1 / (1 + np.exp(-_STEPS / LOG_ODDS_UNIT)), 0).astype(np.float32)


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def probabilities(log_odds: Array) -> Array:
    """Float32 probabilities from int16 log-odds."""
    out = np.empty(log_odds.shape, np.float32)
    enlarge.look_up(log_odds.ravel(), _PROBABILITY, out.ravel())
    return out


@lru_cache(maxsize=8)
def _cut(threshold: float) -> tuple[int, Array]:
    """The least log-odds whose probability is above the threshold, and the mask's value for all log-odds."""
    above = np.float32(threshold) < _PROBABILITY
    return int(_STEPS[above.argmax()]), above * np.uint8(255)


class Result:
    """One frame's mask and probabilities. Each is computed on first use, and stays valid afterwards."""

    def __init__(
        self,
        log_odds: Array,
        size: tuple[int, int],
        threshold: float,
        lighting: Lighting | None = None,
        planes: Array = _NO_PLANES,
    ) -> None:
        self.size = size
        """The input's width and height."""
        self.working_planes = planes
        """Uint8, height x 3 x width at the working size: the frame's luma and chroma."""
        self._log_odds, self._threshold, self._lighting = log_odds, threshold, lighting

    @cached_property
    def posterior(self) -> Array:
        """Float32, height x width: Pr(foreground | video so far)."""
        return self.working_posterior if self._is_full_size else self._enlarged(_PROBABILITY, NEVER)

    @cached_property
    def mask(self) -> Array:
        """Uint8, height x width: 255 where the posterior is above the threshold, else 0."""
        floor, table = _cut(self._threshold)
        return self.working_mask if self._is_full_size else self._enlarged(table, floor)

    @cached_property
    def shadow(self) -> Array:
        """Uint8, height x width: 255 on background that lies in a cast shadow. Empty without `refine`."""
        if self._lighting is None:
            return np.zeros(self.size[::-1], np.uint8)
        return (cv2.resize(self._lighting.map(darker=True), self.size) > 127) * ~self.mask

    @cached_property
    def working_posterior(self) -> Array:
        """The posterior at the working size, which is quicker to analyse."""
        return probabilities(self._log_odds)

    @cached_property
    def working_mask(self) -> Array:
        """The mask at the working size."""
        mask = np.empty(self._log_odds.shape, np.uint8)
        enlarge.threshold(self._log_odds.ravel(), np.int16(_cut(self._threshold)[0]), mask.ravel())
        return mask

    @cached_property
    def working_light(self) -> Array:
        """Uint8, at the working size or less: 255 where the picture has changed, but only in its light."""
        return np.zeros_like(self.working_mask) if self._lighting is None else self._lighting.map()

    @property
    def _is_full_size(self) -> bool:
        return self._log_odds.shape[::-1] == self.size

    def _enlarged(self, table: Array, floor: int) -> Array:
        out = np.zeros(self.size[::-1], table.dtype)
        enlarge.look_up_enlarged(self._log_odds, table, floor, out)
        return out
