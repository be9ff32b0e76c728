"""Zones as pixels, at any resolution."""

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.settings import Settings, Zone

_SUBPIXEL_BITS = 4


def zone_mask(zone: Zone, shape: tuple[int, ...]) -> Array:
    """Booleans, height x width: which pixels lie in the zone."""
    return _filled(np.zeros(shape[:2], np.uint8), zone, 1) > 0


def prior_map(settings: Settings, shape: tuple[int, ...]) -> Array:
    """Each pixel's prior. Where zones overlap, the later prior holds."""
    priors = np.full(shape[:2], settings.prior, np.float32)
    for zone in settings.zones:
        if zone.prior is not None:
            priors[zone_mask(zone, shape)] = zone.prior
    return priors


def watched_mask(settings: Settings, shape: tuple[int, ...]) -> Array:
    """Booleans: where foreground counts. `ignore` wins over `watch`, and arenas limit both."""
    watched = np.full(shape[:2], all(zone.kind != "watch" for zone in settings.zones))
    for kind in ("watch", "ignore"):
        for zone in settings.zones:
            if zone.kind == kind:
                watched[zone_mask(zone, shape)] = kind == "watch"
    if settings.arenas:
        watched &= arena_map(settings, shape) > 0
    return watched


def arena_map(settings: Settings, shape: tuple[int, ...]) -> Array:
    """Int16: one more than the index of each pixel's arena, or 0. Where arenas overlap, the later holds."""
    numbers = np.zeros(shape[:2], np.int16)
    for number, arena in enumerate(settings.arenas, 1):
        _filled(numbers, arena, number)
    return numbers


def _filled(canvas: Array, zone: Zone, value: int) -> Array:
    size = canvas.shape[::-1]
    corners = (np.array(zone.outline(size)) * size - 0.5) * 2**_SUBPIXEL_BITS
    return cv2.fillPoly(canvas, [corners.round().astype(np.int32)], (value,), shift=_SUBPIXEL_BITS)


def populations(settings: Settings) -> list[int]:
    """The known number of objects outside all arenas, and then in each; 0 where it is unknown."""
    arenas = [zone.population for zone in settings.arenas]
    return [0 if arenas else settings.objects or 0, *arenas]
