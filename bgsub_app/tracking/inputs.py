"""A frame and what the model made of it, as the tracker sees them."""

from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from bgsub_app.images import Array, Picture
from bgsub_app.settings import Settings, Zone
from bgsub_app.zones import arena_map, zone_mask


class Foreground(Protocol):
    """The part of a model's `Result` that is tracked."""

    size: tuple[int, int]
    working_planes: Array

    @property
    def working_mask(self) -> Array: ...

    @property
    def working_posterior(self) -> Array: ...


class MaskedFrame(NamedTuple):
    """`image` is the input, and `interval` the seconds for which it stands."""

    number: int
    time: float
    interval: float
    image: Picture
    result: Foreground


class Layout(NamedTuple):
    """The zones at the working size.

    Attributes:
        arenas: Int16: one more than the index of each pixel's arena, or 0.
        inside: Uint8: 0 on the walls between arenas, and else 255.
        places: Int32: for each pixel, the index in `names` of the zones that hold it.
    """

    arenas: Array
    inside: Array
    places: Array
    names: list[tuple[str, ...]]


@lru_cache(maxsize=8)
def layout(zones: tuple[Zone, ...], shape: tuple[int, ...]) -> Layout:
    arenas, places = arena_map(Settings(zones=zones), shape), np.zeros(shape, np.int32)
    inside = (np.diff(arenas, axis=0, append=arenas[-1:]) == 0) & (
        np.diff(arenas, append=arenas[:, -1:]) == 0
    )
    inside[:-1, :-1] &= arenas[:-1, :-1] == arenas[1:, 1:]
    names: list[tuple[str, ...]] = [()]
    for zone in (zone for zone in zones if zone.kind != "ignore"):
        within = zone_mask(zone, shape)
        earlier, which = np.unique(places[within], return_inverse=True)
        places[within] = len(names) + which
        names += [(*names[each], zone.name) for each in earlier]
    return Layout(arenas, inside * np.uint8(255), places, names)
