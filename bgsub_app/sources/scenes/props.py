"""Things that stand still: buildings, street furniture and plants."""

from cmath import rect
from itertools import pairwise
from math import pi

import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.sources.scenes.drawing import Drawing, color, palette, pick

_WALLS = palette("e3c9a0 c9785a e8dfcf a9bfc4 d9a866 b5604a c7c9a8 dcb0a0")
_ROOFS = palette("8a4a38 5a5560 6e4a3c 4a5058")
_DOORS = palette("27485e 7a2a2a 2f5a40 3a3430")
_BLOSSOM = palette("f2d24a f4f0e8 e0608a b07ad8 e8683a")
_TRIM, _PANE, _IRON, _WOOD, _BARK = palette("f0ebe0 3c4f60 2c3236 9a7048 54402e")


def _window(drawing: Drawing, rng: Generator, corner: complex, width: float, height: float) -> None:
    pane = _PANE * rng.uniform(0.8, 1.3)
    drawing.box(_TRIM, corner - 0.08 - 0.08j, width + 0.16, height + 0.16)
    drawing.box(pane, corner, width, height)
    drawing.polygon(
        pane * 1.5, [corner + 0.4j * height, corner + 1j * height, corner + 0.8 * width + 1j * height]
    )
    drawing.box(_TRIM, corner + width / 2 - 0.02, 0.02, height)
    drawing.box(_TRIM, corner + 0.62j * height, width, 0.02)
    drawing.box(_TRIM * 0.6, corner - 0.14 - 0.18j, width + 0.28, 0.07)


def _roof(drawing: Drawing, rng: Generator, corner: complex, width: float, height: float) -> None:
    paint = pick(rng, _ROOFS)
    for rise in np.arange(0, height, 0.22):
        inset = 0.3 * rise - 0.15
        drawing.box(paint * 0.75, corner + inset + 1j * rise, width - 2 * inset, 0.22)
        for x in np.linspace(inset, width - inset - 0.45, round(width / 0.45)):
            drawing.box(paint * rng.uniform(0.9, 1.15), corner + x + 1j * (rise + 0.07), 0.45, 0.15)


def house(rng: Generator, bays: int, storeys: int) -> Drawing:
    """A house front from the origin rightwards, two metres to a bay, perhaps with a shop."""
    drawing, wall, door = Drawing(), pick(rng, _WALLS), pick(rng, _DOORS)
    width, height = 2 * bays, 2.6 * storeys + 0.4
    drawing.box(wall, 0, width, height)
    for _ in range(25 * bays * storeys):
        spot = rng.uniform(0, width - 0.35) + 0.15j * rng.integers(int(height / 0.15 - 1))
        drawing.box(wall * rng.uniform(0.92, 1.05), spot, 0.35, 0.1)
    drawing.box(wall * 0.7, 0, width, 0.45)
    drawing.box(wall * 0.7, 1j * (height - 0.25), width, 0.25)
    drawing.box(wall * 0.6, 0, 0.05, height)
    drawing.box(color("9a5a44"), rng.uniform(0.8, width - 1.4) + 1j * height, 0.55, 2.3)
    _roof(drawing, rng, 1j * height, width, rng.uniform(1.2, 1.8))
    entrance = rng.integers(bays)
    for bay, storey in np.ndindex(bays, storeys):
        corner = 2 * bay + 0.55 + 2.6j * storey
        if (bay, storey) == (entrance, 0):
            drawing.box(_TRIM, corner - 0.12, 1.14, 2.3)
            drawing.box(door, corner, 0.9, 2.18)
            drawing.box(_PANE * 1.5, corner + 0.2 + 1.3j, 0.5, 0.6)
        else:
            _window(drawing, rng, corner + 0.95j, 0.9, 1.3)
    if rng.random() < 0.4:
        for stripe, x in enumerate(np.arange(0.2, width - 0.4, 0.3)):
            paint = _TRIM if stripe % 2 else door * 1.5
            drawing.box(paint, x + 2.3j, 0.3, 0.6)
            drawing.oval(paint * 0.85, x + 0.15 + 2.3j, 0.15)
    return drawing


def barn(rng: Generator) -> Drawing:
    drawing, paint = Drawing(), pick(rng, palette("a8392c 96402e 7a5a3c 4f6a78"))
    gable = np.array([-4.3 + 3.3j, -2.8 + 5.6j, 6.8j, 2.8 + 5.6j, 4.3 + 3.3j])
    for x in np.arange(-4, 4, 0.25):
        left, right = np.interp([x, x + 0.25], gable.real, gable.imag)
        drawing.polygon(paint * rng.uniform(0.85, 1.1), [x, x + 1j * left, x + 0.25 + 1j * right, x + 0.25])
    drawing.box(color("8c8578"), -4, 8, 0.35)
    drawing.box(paint * 0.7, -1.6, 3.2, 3)
    brace = [-1.6, -1.6 + 3j, 0, 1.6 + 3j, 1.6, 3j, -1.6], [0, 3j, -1.6 + 3j, 1.6 + 3j]
    for line, radius in ((gable, 0.13), (brace[0], 0.05), (brace[1], 0.05)):
        for start, end in pairwise(line):
            drawing.limb(_TRIM, start, end, radius)
    for corner in (-3.3 + 1.4j, 2.4 + 1.4j, -0.45 + 4.2j):
        _window(drawing, rng, corner, 0.9, 1)
    return drawing


def bale(rng: Generator) -> Drawing:
    drawing, straw = Drawing(), color("d4b25c") * rng.uniform(0.9, 1.05)
    drawing.limb(straw * 0.75, 0.65j, 0.45 + 0.7j, 0.65)
    for ring in range(9):
        drawing.oval(straw * (1 - 0.14 * (ring % 2)), 0.65j, 0.65 - 0.07 * ring)
    return drawing


def fence(reach: float, paint: Array, height: float, spacing: float) -> Drawing:
    drawing = Drawing()
    for share in (0.3, 0.72):
        drawing.box(paint * 0.8, -reach + 1j * share * height, 2 * reach, 0.07 * height)
    for x in np.arange(-reach, reach, spacing):
        drawing.limb(paint, x, x + 1j * height, 0.05 * height)
    return drawing


def lamp() -> Drawing:
    drawing = Drawing()
    drawing.limb(_IRON, 0.1j, 0.9j, 0.09, 0.6)
    drawing.limb(_IRON, 0.9j, 3.6j, 0.04)
    drawing.polygon(color("f4e6b8"), [-0.1 + 3.6j, -0.2 + 4j, 0.2 + 4j, 0.1 + 3.6j])
    drawing.polygon(_IRON, [-0.27 + 4j, 4.25j, 0.27 + 4j])
    return drawing


def bench() -> Drawing:
    drawing = Drawing()
    for x in (-0.65, 0.65):
        drawing.limb(_IRON, x, x + 0.85j, 0.025)
    for rise, light in ((0.38, 0.75), (0.52, 1), (0.64, 1.05), (0.76, 1.1)):
        drawing.box(_WOOD * light, -0.8 + 1j * rise, 1.6, 0.075)
    return drawing


def _clump(
    drawing: Drawing, rng: Generator, paint: Array, centre: complex, radius: float, leaf: float, cover: float
) -> None:
    """Leaves in a disc, lit from above. `cover` is their area over the disc's."""
    count = round(2.2 * cover * (radius / leaf) ** 2)
    spots = np.sqrt(rng.random(count)) * np.exp(2j * pi * rng.random(count))
    light = 1 + 0.22 * spots.imag - 0.08 * spots.real + rng.normal(0, 0.06, count)
    tips = leaf * rng.uniform(0.75, 1.2, count) * np.exp(2j * pi * rng.random(count))
    drawing.leaves(paint * light[:, None] ** (0.6, 1, 1.3), centre + radius * spots, tips)


def tree(
    rng: Generator, paint: Array, height: float, leaf: float, cover: float = 1.6, bare: float = 0.4
) -> Drawing:
    """`bare` is the share of the height below the lowest bough."""
    drawing, top = Drawing(), height * (rng.uniform(-0.04, 0.04) + 0.85j)
    drawing.limb(_BARK, 0.02j * height, top, 0.02 * height, 0.15)
    tips = [top]
    for bough, share in enumerate(np.linspace(bare, 0.85, 12)):
        length = height * (1.15 - share) * rng.uniform(0.25, 0.45)
        tips.append(share * top + rect(length, pi / 2 + (-1) ** bough * rng.uniform(0.5, 1.4)))
        drawing.limb((_BARK + paint) * 0.4, share * top, tips[-1], 0.005 * height, 0.3)
        tips.append(0.6 * share * top + 0.4 * tips[-1] + 0.04j * height)
    for light, index in zip(np.linspace(0.85, 1.1, len(tips)), rng.permutation(len(tips)), strict=True):
        _clump(drawing, rng, paint * light, tips[index], 0.125 * height, leaf, cover)
    return drawing


def flowers(rng: Generator, paint: Array, height: float) -> Drawing:
    drawing, blossom = Drawing(), pick(rng, _BLOSSOM)
    for x in (-0.6, 0.6, 0):
        _clump(drawing, rng, paint * rng.uniform(0.8, 1.1), height * (x + 0.4j), height / 2, height / 8, 2)
    for _ in range(22):
        spot = height * (rng.uniform(-0.9, 0.9) + 1j * rng.uniform(0.35, 0.95))
        drawing.oval(blossom * rng.uniform(0.85, 1.05), spot, height / 18)
    return drawing
