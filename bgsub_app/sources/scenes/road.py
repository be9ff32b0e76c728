"""The street with cars alone, at known speeds."""

from dataclasses import replace

from numpy.random import Generator

from bgsub_app.sources.scenes.figures import car
from bgsub_app.sources.scenes.places import Place, street
from bgsub_app.sources.scenes.traffic import Lane

SIZE = (480, 270)
FRAMES = 500
FAR = Lane(car, 17, speed=-12, first=1, period=4, margin=2.4)
NEAR = Lane(car, 13, speed=8, first=0.5, period=3, margin=2.4)


def road(size: tuple[int, int], rng: Generator) -> Place:
    return replace(street(size, rng), lanes=[FAR, NEAR])
