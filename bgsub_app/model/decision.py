"""What zones and a taught colour make of the background model's log-odds."""

from functools import lru_cache

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.result import NEVER, logit
from bgsub_app.settings import Settings
from bgsub_app.zones import prior_map, watched_mask
from bgsub_kernels.fastmath import LOG_ODDS_UNIT


@lru_cache(maxsize=4)
def zone_maps(settings: Settings, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Int16: what each pixel's own prior adds to its log-odds, and the most that they may be."""
    priors = prior_map(settings, shape)
    shift = quantised(np.log(priors / (1 - priors)) - logit(settings.prior))
    return shift, np.where(watched_mask(settings, shape), -NEVER, NEVER).astype(np.int16)


def quantised(log_odds: Array) -> Array:
    steps: Array = np.clip(log_odds * LOG_ODDS_UNIT, NEVER + 1, -NEVER).round().astype(np.int16)
    return steps


def decide(moving: Array | None, color_ratio: Array | None, settings: Settings) -> Array:
    """The final int16 log-odds, from the background model's, the colour's likelihood ratio, or both."""
    if moving is None:
        assert color_ratio is not None
        moving, color_ratio = quantised(color_ratio + logit(settings.prior)), None
    if settings.zones:
        moving = cv2.add(moving, zone_maps(settings, moving.shape)[0])
    if color_ratio is not None:
        moving = quantised(
            _both(moving * np.float32(1 / LOG_ODDS_UNIT), color_ratio + logit(settings.color_prior))
        )
    return np.minimum(moving, zone_maps(settings, moving.shape)[1]) if settings.zones else moving


def _both(first: Array, second: Array) -> Array:
    """logit(sigmoid(first) * sigmoid(second))."""
    against, also_against = np.exp(-np.clip(first, -40, 40)), np.exp(-np.clip(second, -40, 40))
    both: Array = -np.log(against + also_against + against * also_against)
    return both
