"""Things that move. Each maker chooses a look, and returns how it is drawn after some metres of travel."""

from cmath import rect
from collections.abc import Callable
from math import cos, pi, sin, tau

import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.sources.scenes.drawing import Drawing, color, palette, pick, rounded

Figure = Callable[[float], Drawing]

_SKIN = palette("f0c8a8 dba882 b67c55 8a5738 5e3b28")
_HAIR = palette("2a1d17 4b3020 8a5a2b c9a25a 1a1a1e b8b4ae")
_COATS = palette("c8372d e8892b e5b92e 2f62b5 7a4aa0 d9578a 1f8f8a a3262f 35507a")
_TROUSERS = palette("2b3a5c 3d5a8a 2a2a30 5a4636 6b6f78 8a3038")
_FUR = palette("c98a45 8a4f28 2e2a28 d9b98a b0562a")
_PAINTWORK = palette("c22e2a 2a5fb0 e8b22a e9e9e4 1f7a68 30343c de6f25 8fa5b8")
_RUBBER, _STEEL, _GLASS, _WHITE = palette("1c1c20 b9bec4 39505e f2eee4")


def _hanging(length: float, swing: float) -> complex:
    return rect(length, swing - pi / 2)


def walker(rng: Generator, coats: list[Array] = _COATS) -> Figure:
    skin, hair, coat, trousers = (pick(rng, paints) for paints in (_SKIN, _HAIR, coats, _TROUSERS))
    bag, hem, long_hair = pick(rng, coats) * 0.7, pick(rng, (0.04, 0.24)), rng.random() < 0.4
    has_bag, size = rng.random() < 0.4, rng.uniform(0.92, 1.05)

    def leg(phase: float) -> tuple[complex, complex]:
        swing = 0.38 * sin(phase) + 0.08
        knee = _hanging(0.44, swing)
        return knee, knee + _hanging(0.43, swing - 0.12 - 0.8 * max(cos(phase + 0.6), 0) ** 2)

    def draw(travelled: float) -> Drawing:
        drawing, phase = Drawing(), tau * travelled / 1.35
        legs = leg(phase + pi), leg(phase)
        hip = 1j * (0.06 - min(ankle.imag for _, ankle in legs))
        shoulder, head = hip + 0.03 + 0.47j, hip + 0.07 + 0.71j

        def arm(swing: float, light: float) -> None:
            elbow = shoulder + _hanging(0.28, swing - 0.05)
            wrist = elbow + _hanging(0.24, 1.3 * swing + 0.45)
            drawing.limb(skin * light, elbow, wrist + (wrist - elbow) * 0.25, 0.036)
            drawing.limb(coat * light, shoulder, elbow, 0.06, 0.85)
            drawing.limb(coat * light, elbow, wrist, 0.05, 0.8)

        arm(0.4 * sin(phase), 0.65)
        for (knee, ankle), light in zip(legs, (0.72, 1), strict=True):
            toe = ankle + 0.36j * (ankle - knee) - 0.02j
            drawing.limb(_RUBBER * 1.6, hip + ankle - 0.02j, hip + toe, 0.045, 0.7)
            drawing.limb(trousers * light, hip, hip + knee, 0.1, 0.68)
            drawing.limb(trousers * light, hip + knee, hip + ankle + 0.03j, 0.068, 0.7)
        if has_bag:
            drawing.limb(bag, shoulder - 0.18 - 0.07j, shoulder - 0.2 - 0.27j, 0.09, 1.15)
        drawing.limb(skin * 0.8, shoulder, head, 0.045)
        back = -0.15 - 1j * hem, -0.11 + 0.2j, -0.13 + 0.45j, -0.03 + 0.6j
        drawing.polygon(coat * 0.8, hip + rounded(*back, 0.09 + 0.57j, 0.16 + 0.38j, 0.14 - 1j * hem))
        drawing.polygon(
            coat, hip + rounded(-0.06 - 1j * hem, 0.58j, 0.09 + 0.57j, 0.16 + 0.38j, 0.14 - 1j * hem)
        )
        if long_hair:
            drawing.limb(hair, head - 0.04, head - 0.1 - 0.19j, 0.075, 0.7)
        drawing.oval(hair, head - 0.015 + 0.02j, 0.103, 1.08)
        drawing.oval(skin, head + 0.025 - 0.022j, 0.075, 1.25)
        drawing.limb(hair, head - 0.05, head + 0.05 + 0.085j, 0.05, 0.7)
        arm(-0.4 * sin(phase), 0.88)
        drawing.polygons = [size * polygon for polygon in drawing.polygons]
        return drawing

    return draw


def rambler(rng: Generator) -> Figure:
    """A walker in colours between those of leaf and sky, which one broad Gaussian takes for background."""
    return walker(rng, palette("6f84a8 8a86a8 9a8f86 5f8ca6 94889c"))


def dog(rng: Generator) -> Figure:
    fur, collar = pick(rng, _FUR), pick(rng, _COATS)

    def draw(travelled: float) -> Drawing:
        drawing, phase = Drawing(), tau * travelled / 0.9
        bob = 0.012j * sin(2 * phase)
        rump, chest, head = -0.24 + 0.45j + bob, 0.17 + 0.43j + bob, 0.38 + 0.64j - bob

        def leg(top: complex, step: float, bend: float, light: float) -> None:
            joint = top + _hanging(0.22, 0.5 * sin(step) + bend)
            paw = joint + _hanging(0.2, 0.5 * sin(step) - bend - 0.7 * max(cos(step), 0))
            drawing.limb(fur * light, top, joint, 0.07, 0.45)
            drawing.limb(fur * light, joint, paw, 0.03, 0.85)

        leg(rump, phase, -0.3, 0.65)
        leg(chest, phase + pi, 0.05, 0.65)
        drawing.limb(fur * 0.9, rump - 0.05 + 0.04j, rump + rect(0.3, 2.3 + 0.2 * sin(2 * phase)), 0.035, 0.4)
        drawing.limb(fur * 0.8, chest, rump, 0.13, 0.75)
        drawing.limb(fur, chest + 0.03j, rump + 0.02j, 0.1, 0.8)
        drawing.limb(fur, chest + 0.04, head, 0.095, 0.75)
        drawing.limb(collar, head - 0.12 - 0.03j, head - 0.01 - 0.11j, 0.014)
        drawing.limb(fur * 1.1, head, head + 0.16 - 0.04j, 0.065, 0.5)
        drawing.oval(_RUBBER, head + 0.18 - 0.03j, 0.018)
        drawing.oval(_RUBBER, head + 0.05 + 0.02j, 0.009)
        drawing.limb(fur * 0.55, head - 0.02 + 0.04j, head - 0.06 - 0.05j, 0.028, 1.2)
        leg(rump, phase + pi, -0.3, 0.95)
        leg(chest, phase, 0.05, 0.95)
        return drawing

    return draw


def bird(rng: Generator) -> Figure:
    plumage, altitude = pick(rng, palette("c8372d e8892b 8a3a8a b0562a")), rng.uniform(2.1, 2.9)

    def draw(travelled: float) -> Drawing:
        drawing, beat = Drawing(), sin(tau * travelled / 0.8)
        body = 1j * (altitude + 0.15 * sin(1.3 * travelled))
        wing = np.array([0.08, 0.1 + 0.13j, -0.09 + 0.3j, -0.11 + 0.12j, -0.07])
        drawing.polygon(plumage * 0.55, body + 0.04 + wing.real + 0.85j * beat * wing.imag)
        drawing.polygon(plumage * 0.7, body + np.array([-0.06, -0.27 + 0.035j, -0.26 - 0.04j]))
        drawing.polygon(color("e8b22a"), body + np.array([0.15 + 0.04j, 0.22 + 0.015j, 0.15]))
        drawing.limb(plumage, body + 0.03, body - 0.12, 0.058, 0.45)
        drawing.limb(plumage, body + 0.03, body + 0.125 + 0.02j, 0.055, 0.75)
        drawing.polygon(plumage * 0.78, body + wing.real + 1j * beat * wing.imag)
        return drawing

    return draw


def _wheel(drawing: Drawing, x: float, radius: float, travelled: float, hub: Array = _STEEL) -> None:
    axle = x + 1j * radius
    drawing.oval(_RUBBER, axle, radius)
    drawing.oval(hub, axle, 0.6 * radius)
    for spoke in range(5):
        drawing.oval(
            hub * 0.35, axle + rect(0.38 * radius, tau * spoke / 5 - travelled / radius), radius / 10
        )


def car(rng: Generator) -> Figure:
    paint = pick(rng, _PAINTWORK)
    boot, roof_end, roof = pick(rng, ((-1.55, -0.95, 1.45), (-2.05, -1.7, 1.52), (-2.1, -2.0, 1.85)))
    cabin = rounded(boot + 0.85j, roof_end + 1j * roof, 0.4 + 1j * roof, 1.3 + 0.85j)
    glass = rounded(
        boot + 0.25 + 0.98j, roof_end + 0.1 + 1j * (roof - 0.12), 0.36 + 1j * (roof - 0.12), 0.95 + 0.98j
    )
    body = rounded(
        -2.1 + 0.22j,
        -2.15 + 0.6j,
        -2.08 + 0.98j,
        -1.5 + 1j,
        1.1 + 0.98j,
        2.05 + 0.8j,
        2.15 + 0.22j,
        1.7 + 0.2j,
        -1.7 + 0.2j,
    )

    def draw(travelled: float) -> Drawing:
        drawing = Drawing()
        drawing.polygon(paint * 0.8 + 60, cabin + 0.09j)
        drawing.polygon(paint * 0.8 + 60, body + 0.09j)
        drawing.polygon(paint, cabin)
        drawing.polygon(paint, body)
        drawing.polygon(_GLASS, glass)
        drawing.polygon(
            _GLASS * 1.5, [0.05 + 1j, 0.35 + 1j, 0.1 + 1j * (roof - 0.15), -0.1 + 1j * (roof - 0.15)]
        )
        drawing.box(paint * 0.85, -2.08 + 0.3j, 4.16, 0.28)
        drawing.box(paint * 0.55, -2.02 + 0.2j, 4.05, 0.13)
        drawing.box(paint * 0.6, -0.36 + 0.33j, 0.02, 0.65)
        drawing.box(paint * 0.85, -0.4 + 0.97j, 0.09, roof - 1.05)
        drawing.limb(_STEEL, -0.22 + 0.84j, -0.06 + 0.84j, 0.018)
        drawing.limb(_WHITE, 1.78 + 0.74j, 2 + 0.68j, 0.06)
        drawing.limb(color("b01818"), -2.06 + 0.8j, -1.9 + 0.82j, 0.06)
        for x in (-1.3, 1.3):
            drawing.oval(_RUBBER * 0.6, x + 0.42j, 0.39, 0.8)
            _wheel(drawing, x, 0.33, travelled)
        return drawing

    return draw


def tractor(rng: Generator) -> Figure:
    paint, hub = pick(rng, palette("2f7d3a 2a5fb0 c22e2a")), pick(rng, palette("e8b22a e9e9e4"))

    def draw(travelled: float) -> Drawing:
        drawing = Drawing()
        drawing.box(_RUBBER * 1.8, -0.9 + 0.5j, 2.5, 0.5)
        drawing.limb(_RUBBER * 2, 0.7 + 1.4j, 0.7 + 2.2j, 0.045)
        drawing.polygon(paint, rounded(0.85j, 1.55j, 1.7 + 1.45j, 1.75 + 0.85j))
        drawing.polygon(paint * 0.8, [-1.25 + 0.9j, -1.15 + 2.35j, 2.35j, 0.25 + 0.9j])
        drawing.polygon(_GLASS * 1.4, [-1.1 + 1.55j, -1.05 + 2.25j, -0.08 + 2.25j, 0.08 + 1.35j])
        drawing.limb(_WHITE, -1.2 + 2.38j, 0.08 + 2.38j, 0.07)
        for x in np.arange(0.9, 1.5, 0.14):
            drawing.box(paint * 0.45, x + 1.02j, 0.05, 0.3)
        drawing.oval(paint, -0.75 + 1j, 0.82, 0.75)
        _wheel(drawing, -0.75, 0.74, travelled, hub)
        _wheel(drawing, 1.25, 0.45, travelled, hub)
        return drawing

    return draw
