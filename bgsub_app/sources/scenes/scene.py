"""A place, its traffic and its weather, put together frame by frame with the exact truth."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.sources.scenes.camera import Sprite
from bgsub_app.sources.scenes.places import PLACES, Place
from bgsub_app.sources.scenes.weather import Clouds, Wind

PlaceMaker = Callable[[tuple[int, int], np.random.Generator], Place]

FPS = 25.0
SIZE = (640, 360)
FOREGROUND, SHADOW = 255, 50  # CDnet's labels

_SIDES = range(16, 4097)
_SENSOR_NOISE = 2.0  # standard deviation, in grey levels
_NOISE_SLACK = 128  # pixels by which one field of noise is shifted from frame to frame
_HALF = 127  # the opacity above which a pixel is labelled as covered


@dataclass(frozen=True)
class SceneObject:
    """One figure in one frame. The box is (x, y, width, height), with any part that a nearer figure hides."""

    id: int
    kind: str
    box: tuple[int, int, int, int]


class Scene:
    """Generated footage with exact truth. A frame depends only on the name, seed, size and index."""

    def __init__(self, name: str | PlaceMaker, seed: int = 0, size: tuple[int, int] = SIZE) -> None:
        if not (make := PLACES.get(name) if isinstance(name, str) else name):
            raise SourceError(f"there is no demo scene {name!r}; there are {', '.join(PLACES)}")
        if not all(side in _SIDES for side in size):
            raise SourceError(f"a demo scene's sides must be {_SIDES[0]} to {_SIDES[-1]} pixels, not {size}")
        rng = np.random.default_rng(seed)
        self._seed, self._shape = seed, size[::-1]
        self._place = place = make(size, rng)
        self._wind = Wind(place.camera, place.swaying, rng) if place.swaying else None
        self._clouds = Clouds(place.camera, rng) if place.clouds_pass else None

        ground = cv2.cvtColor(cv2.convertScaleAbs(place.terrain), cv2.COLOR_BGR2BGRA)
        self._fixed_shadows = self._shadows(place.props + place.swaying)
        self._sunlit = _blend(ground, self._dimmed(ground), self._fixed_shadows)
        self._shaded = self._dimmed(ground)
        for prop in sorted(place.props, key=lambda sprite: sprite.ground_row):
            prop.paste(self._sunlit)
            self._dimmed_sprite(prop).paste(self._shaded)
        noise = rng.standard_normal((size[1] + _NOISE_SLACK, size[0] + _NOISE_SLACK, 3), np.float32)
        self._noise = np.rint(128 + _SENSOR_NOISE * noise).astype(np.uint8)

    def image(self, index: int) -> Array:
        """The frame, as BGR."""
        time, sprites = index / FPS, [sprite for _, _, sprite in self._figures(index)]
        shadows = self._shadows(sprites)
        cover = self._clouds.cover(time) if self._clouds else np.zeros_like(shadows)
        canvas = _blend(self._sunlit, self._shaded, np.maximum(shadows, cover))
        if self._wind:
            self._wind.trees(time).paste(canvas)
        for sprite in sprites:
            under, _ = sprite.overlap(cover)
            self._dimmed_sprite(sprite, under.mean() / 255 if under.size else 0).paste(canvas)
        if self._clouds:
            canvas = cv2.transform(canvas, np.diag(self._clouds.daylight(time)))
        top, left = np.random.default_rng([self._seed, index]).integers(_NOISE_SLACK, size=2)
        noise = self._noise[top : top + self._shape[0], left : left + self._shape[1]]
        return cv2.addWeighted(cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR), 1, noise, 1, -128)

    def labels(self, index: int) -> Array:
        """CDnet's codes: 255 where a figure covers most of a pixel, 50 in its shadow, else 0."""
        sprites = [sprite for _, _, sprite in self._figures(index)]
        labels = np.zeros(self._shape, np.uint8)
        labels[(self._shadows(sprites) > _HALF) & (self._fixed_shadows <= _HALF)] = SHADOW
        for sprite in sprites:
            under, over = sprite.overlap(labels)
            under[over[..., 3] > _HALF] = FOREGROUND
        return labels

    def objects(self, index: int) -> list[SceneObject]:
        """The figures in view. Each keeps its id from one side of the picture to the other."""
        found = []
        for number, kind, sprite in self._figures(index):
            _, visible = sprite.overlap(self._fixed_shadows)
            x, y, width, height = cv2.boundingRect((visible[..., 3] > _HALF).astype(np.uint8))
            if width:
                found.append(
                    SceneObject(
                        number, kind, (max(sprite.left, 0) + x, max(sprite.top, 0) + y, width, height)
                    )
                )
        return found

    def _figures(self, index: int) -> list[tuple[int, str, Sprite]]:
        """Id, kind and sprite, from far to near."""
        lanes = self._place.lanes
        return [
            (number * len(lanes) + position, lane.maker.__name__, sprite)
            for position, lane in enumerate(lanes)
            for number, sprite in lane.sprites(self._place.camera, index / FPS, (self._seed, position))
        ]

    def _shadows(self, sprites: list[Sprite]) -> Array:
        shadows = np.zeros(self._shape, np.uint8)
        for sprite in sprites:
            sprite.cast(shadows, self._place.slant)
        return shadows

    def _dimmed(self, bgra: Array, amount: float = 1) -> Array:
        return cv2.transform(bgra, np.diag(1 - amount * (1 - np.array([*self._place.shade, 1]))))

    def _dimmed_sprite(self, sprite: Sprite, amount: float = 1) -> Sprite:
        return Sprite(self._dimmed(sprite.bgra, amount), sprite.left, sprite.top) if amount else sprite


def _blend(bright: Array, dark: Array, share: Array) -> Array:
    return cv2.subtract(
        bright, cv2.multiply(cv2.subtract(bright, dark), cv2.merge([share] * 4), scale=1 / 255)
    )
