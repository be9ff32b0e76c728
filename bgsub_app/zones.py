"""Zones as pixels, at any resolution."""

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.settings import Settings, Zone

_SUBPIXEL_BITS = 4


def zone_mask(zone: Zone, shape: tuple[int, ...]) -> Array:
    """Booleans, height x width: which pixels lie in the zone."""
    height, width = shape[:2]
    corners = (np.array(zone.outline((width, height))) * (width, height) - 0.5) * 2**_SUBPIXEL_BITS
    canvas = np.zeros((height, width), np.uint8)
    return cv2.fillPoly(canvas, [corners.round().astype(np.int32)], (1,), shift=_SUBPIXEL_BITS) > 0


def prior_map(settings: Settings, shape: tuple[int, ...]) -> Array:
    """Each pixel's prior. Where zones overlap, the later prior holds."""
    priors = np.full(shape[:2], settings.prior, np.float32)
    for zone in settings.zones:
        if zone.prior is not None:
            priors[zone_mask(zone, shape)] = zone.prior
    return priors


def watched_mask(settings: Settings, shape: tuple[int, ...]) -> Array:
    """Booleans: where foreground counts. `ignore` wins over `watch`."""
    watched = np.full(shape[:2], all(zone.kind != "watch" for zone in settings.zones))
    for kind in ("watch", "ignore"):
        for zone in settings.zones:
            if zone.kind == kind:
                watched[zone_mask(zone, shape)] = kind == "watch"
    return watched
