"""Who is in a scene: a crowd, traffic, animals in an arena, or a few visitors of any kind."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training.textures import Shape, log_uniform
from bgsub_app.training.tracks import bodies
from bgsub_app.training.tracks.actors import Actor, progress, roaming, wobble
from bgsub_app.training.tracks.truth import CLUTTER


@dataclass
class Stage:
    """`times` are the frames', `ground` is the scene's mean colour, and `cutouts` are real objects."""

    random: Generator
    shape: Shape
    times: Array
    ground: Array
    cutouts: list[Array]

    def somewhere(self) -> complex:
        return complex(self.random.uniform(0, self.shape[1]), self.random.uniform(0, self.shape[0]))

    def real(self, is_upright: bool) -> list[Array]:
        """For some scenes, the cut-outs that are as upright as people or as broad as vehicles; else none."""
        shaped = [each for each in self.cutouts if (each.shape[0] > 1.5 * each.shape[1]) == is_upright]
        return shaped if self.random.random() < 0.5 else []

    def speed(self, usual: float) -> float:
        """No more than lets a thing be seen in a few frames."""
        return float(min(usual, self.shape[1] / 5 / self.times[1]))

    def along(self, start: complex, heading: float, ways: Array, depth: float) -> tuple[Array, Array]:
        """Places and scales on a straight way, in perspective. From a `depth` of 1 the horizon shows."""
        slope, direction = 2 * depth / self.shape[0], np.exp(1j * heading)
        scale, rate = 1 + slope * (start.imag - self.shape[0] / 2), slope * direction.imag + 1e-9
        distances = 1 - rate * ways.real
        scales = scale / distances.clip(1 / 5, 12)
        places = start + direction * ((scales - scale) / rate + 1j * ways.imag * scales)
        return np.where((distances > 1 / 5) & (distances < 12), places, np.nan), scales

    def sway(self, length: float, chance: float) -> Array:
        """Offsets, which with this chance are those of someone who never stands quite still."""
        reach = (length * log_uniform(self.random, 0.005, 0.05) + 0.8) * (self.random.random() < chance)
        return reach * wobble(self.random, self.times, log_uniform(self.random, 0.5, 3))

    def gait(self, ways: Array, stride: float, fidgeting: float) -> Array:
        """Phases that follow the way travelled, and with the chance `fidgeting` go on in spells at rest."""
        spells = (wobble(self.random, self.times, 2) > -0.5) * (self.random.random() < fidgeting)
        steps = abs(np.diff(ways, prepend=ways[0])) / stride + spells * self.times[1] * log_uniform(
            self.random, 0.1, 0.8
        )
        return np.asarray(bodies.POSES * (np.nancumsum(steps) + self.random.random()))


def crowd(stage: Stage) -> list[Actor]:
    """People alone and in groups, from the side or from above."""
    random, actors, is_above = stage.random, [], stage.random.random() < 0.35
    height = stage.shape[0] * log_uniform(random, 0.13, 0.5 if is_above else 0.85)
    real = stage.real(is_upright=True)
    depth, camouflage = 0 if is_above else random.uniform(0, 0.6), random.choice([0.05, 0.15, 0.35])
    speed, usual = (
        height * random.uniform(0.5, 1) * (random.uniform(1.5, 4) if is_above else random.choice([1, 1, 2])),
        random.uniform(0, np.pi) * (random.random() < 0.5),
    )
    crossings = max(stage.times[-1] * stage.speed(speed) / stage.shape[1], 1)
    for _ in range(min(round(log_uniform(random, 1.5, 9) * crossings), 12)):
        heading = usual + np.pi * random.integers(2) + random.normal(0, random.choice([0.1, 0.5]))
        ways = progress(random, stage.times, stage.speed(speed * random.uniform(0.7, 1.3)), 0.3) + 0j
        ways += 1j * height * random.choice([0, 0.3, 1]) * wobble(random, stage.times, 5)
        start, spacing = (
            stage.somewhere(),
            height * (random.uniform(0.65, 1.15) if is_above else random.uniform(0.22, 0.5)),
        )
        start = start if height < stage.shape[0] / 3 else start.real + 0.35j * (start.imag + stage.shape[0])
        for member in range(random.choice([1, 1, 1, 2, 2, 3])):
            figure = bodies.person_from_above(random) if is_above else bodies.walker(random)
            poses = bodies.painted(random, figure, bodies.palette(random, stage.ground, camouflage))
            poses = bodies.cut_out(random, real) if real and not is_above else poses
            places, scales = stage.along(start, heading, ways, depth)
            side = 1j * np.exp(1j * heading) if is_above else np.exp(0.3j * random.normal())
            places += (
                member
                * spacing
                * scales
                * side
                * (1 + random.choice([0.05, 0.25]) * wobble(random, stage.times, 3))
            )
            places += stage.sway(height, 0.3)
            lengths, headings = (
                height * random.uniform(0.88, 1.12) * scales,
                np.full(len(ways), heading * is_above),
            )
            actors.append(
                Actor(poses, places, lengths, headings, stage.gait(ways, height * (1 + is_above), 0.6))
            )
    return actors


def traffic(stage: Stage) -> list[Actor]:
    """In each lane, every vehicle repeats the course of the one before, a little later (Newell's model)."""
    random, view, actors = stage.random, int(stage.random.integers(3)), []
    heading = (random.uniform(0, np.pi), random.normal(0, 0.15), np.pi / 2 + random.normal(0, 0.4))[view]
    length, depth = (
        stage.shape[1] * log_uniform(random, 0.05, (0.4, 0.8, 0.35)[view]),
        random.uniform(0, (0, 1, 2.2)[view]),
    )
    speed, centre, step = (
        stage.speed(length * log_uniform(random, 0.7, 9)),
        stage.somewhere() / 2,
        stage.times[1],
    )
    centre += complex(stage.shape[1], stage.shape[0] * max(depth, 1)) / 4
    real = stage.real(is_upright=False)
    times, camouflage = np.arange(-400, len(stage.times)) * step, random.choice([0.05, 0.3])
    for lane in range(-1, random.integers(0, 3)):
        way, gaps = random.choice([1, -1]), length * log_uniform(random, 0.15, 5)
        course = (
            progress(random, times, speed * random.uniform(0.7, 1.3), 0.3) + stage.shape[1] * random.random()
        )
        behind, delay, offset = (
            0.0,
            0.0,
            lane * length * (random.uniform(0.55, 0.8), 0.2, random.uniform(0.8, 1.3))[view],
        )
        for _ in range(random.integers(1, 9)):
            is_lorry = random.random() < 0.2
            own = (
                length
                * random.uniform(0.85, 1.15)
                * (random.uniform(1.5, 3.5 if view < 2 else 1.8) if is_lorry else 1)
            )
            ways = way * (np.interp(stage.times - delay, times, course) - behind - own / 2) + 1j * offset
            behind, delay = (
                behind + own + length * random.uniform(0.08, 0.3),
                delay + random.exponential(gaps) / speed,
            )
            figure = bodies.vehicle(random, is_lorry, view)
            poses = bodies.painted(random, figure, bodies.palette(random, stage.ground, camouflage))[:1]
            poses = bodies.cut_out(random, real)[:1] if real and view else poses
            places, scales = stage.along(centre, heading, ways, depth)
            actors.append(
                Actor(
                    poses, places, own * scales, np.full(len(ways), heading * (view < 2)), np.zeros(len(ways))
                )
            )
    return actors


def arena(stage: Stage) -> list[Actor]:
    """Animals of one kind, together or each in a well. Those with a `code` are reflections and the like."""
    random, (height, width) = stage.random, stage.shape
    count = round(log_uniform(random, 1.2, 30))
    length = log_uniform(random, 5, max(0.45 * height / np.sqrt(count), 14))
    centres, room = (
        np.full(count, complex(width, height) / 2),
        complex(width - length, height - length) * random.uniform(0.3, 0.5),
    )
    if random.random() < 0.3:
        columns = int(random.choice([min(2, count), np.ceil(np.sqrt(count))]))
        cell, (row, column) = (
            (width / columns, height / np.ceil(count / columns)),
            np.divmod(np.arange(count), columns),
        )
        length = min(length, max(min(cell) / 2, 5))
        centres, room = (
            (column + 0.5) * cell[0] + 1j * (row + 0.5) * cell[1],
            complex(*(max(side / 2 - 0.7 * length, 1) for side in cell)),
        )
    figure, variety = bodies.animal(random), random.choice([0, 0.05, 0.2, 1])
    contrast = log_uniform(random, 25, 200) * (1 if stage.ground.mean() < 90 else -1)
    coat, actors = np.clip(stage.ground + contrast + random.normal(0, 10, 3), 0, 255), []
    for places, headings in zip(*roaming(random, stage.times, centres, room, length), strict=True):
        paints = [coat + variety * (each - coat) for each in bodies.palette(random, stage.ground, 0)]
        lengths = length * np.exp(
            random.normal(0, 0.08)
            + random.choice([0, 0.08])
            * wobble(random, stage.times, 1)
            * (np.diff(places, prepend=places[0]) != 0)
        )
        actors.append(
            Actor(
                bodies.painted(random, figure, paints),
                places,
                lengths,
                headings,
                stage.gait(places, length, 0.2),
            )
        )
    if random.random() < 0.15:
        wall, opacity = centres[0].imag - room.imag - length / 2, random.uniform(0.2, 0.6)
        for each in actors[:3]:
            mirrored = np.where(each.places.imag - wall < 2 * length, each.places.conj() + 2j * wall, np.nan)
            actors.append(
                replace(
                    each, places=mirrored, headings=-each.headings, code=CLUTTER["light"], opacity=opacity
                )
            )
    for _ in range(random.choice([0, 0, 0, 3])):  # droppings
        owner, index = actors[random.integers(count)], random.integers(len(stage.times))
        places, still = (
            np.where(stage.times >= stage.times[index], owner.places[index], np.nan),
            np.zeros(len(stage.times)),
        )
        actors.append(
            Actor(
                owner.poses[:1],
                places,
                still + length * random.uniform(0.2, 0.4),
                still,
                still,
                CLUTTER["in_place"],
            )
        )
    return actors


def swarm(stage: Stage) -> list[Actor]:
    """Many small things, perhaps faint, that drift at random: cells, mites, or animals from afar."""
    random, frames, length = stage.random, len(stage.times), log_uniform(stage.random, 4, 12)
    contrast = log_uniform(random, 15, 120) * (1 if stage.ground.mean() < 70 else -1)
    paints, step = [np.clip(stage.ground + contrast, 0, 255)] * 5, length * log_uniform(random, 0.05, 0.3)
    poses = bodies.painted(random, lambda _: iter([(1, random.uniform(0.9, 1.7), [-0.1, 0.1])]), paints)[:1]
    steady, actors = np.ones(frames), []
    for _ in range(round(log_uniform(random, 15, 120) * min(6 / length, 1))):
        places = stage.somewhere() + np.cumsum(random.normal(0, step, (frames, 2)) @ (1, 1j))
        actors.append(Actor(poses, places, steady * length * random.uniform(0.85, 1.15), steady, steady))
    return actors


def hand(stage: Stage, length: float) -> Actor:
    """It reaches in, stays a moment, and leaves."""
    random, start, heading = (
        stage.random,
        stage.random.uniform(0, stage.times[-1]),
        stage.random.uniform(0, 2 * np.pi),
    )
    back = np.interp(stage.times - start, [-1.5, 0, 1, 2.5], [2, 0, 0, 2]) * stage.shape[1]
    poses = bodies.painted(random, bodies.animal(random), bodies.palette(random, stage.ground, 0))
    steady = np.ones(len(back))
    return Actor(
        poses,
        stage.somewhere() + back * np.exp(1j * heading),
        steady * length,
        steady * heading,
        steady,
        CLUTTER["part"],
    )


def glimpses(stage: Stage) -> list[Actor]:
    """Things that are in few frames: birds that fly across, or in a time-lapse, anything."""
    random, times, actors = stage.random, stage.times, []
    for _ in range(random.integers(2, 6)):
        length, start = (
            log_uniform(random, 5, stage.shape[0] / (3 if times[1] > 0.4 else 4)),
            random.uniform(0, times[-1]),
        )
        if times[1] > 0.4:
            places = np.array([stage.somewhere() for _ in times])
            places = places[0] + (places - places[0]) * random.uniform(0.1, 1)
            places[(times < start) | (times > start + times[1] * random.choice([1, 1, 2, 3, 6]))] = np.nan
        else:
            ways = (times - start) / log_uniform(random, 0.55, 3) * stage.shape[1]
            heading = np.pi * random.integers(2) + random.normal(0, 0.4)
            places = stage.somewhere() + np.exp(1j * heading) * (
                ways + 1j * ways**2 * random.normal(0, 0.2) / stage.shape[1]
            )
            if random.random() < 0.5:  # it comes and goes within the picture
                middle, reach = complex(*stage.shape[::-1]) / 2, stage.shape[1] * random.uniform(0.3, 0.5)
                places = middle + np.where(abs(ways) < reach, places - np.interp(0, ways, places), np.nan)
        poses, steady = (
            bodies.anything(random, stage.cutouts),
            np.ones(len(times)),
        )
        actors.append(Actor(poses, places, length * steady, 0 * steady, np.arange(len(times)) * 1.3))
    return actors


def visitors(stage: Stage) -> list[Actor]:
    """Of any size and pace. They may creep, hop, stay, fidget, or appear and vanish in mid-picture."""
    random, times, actors = stage.random, stage.times, []
    for _ in range(random.choice([1, 1, 2, 3])):
        length = log_uniform(random, 4, stage.shape[0] / random.choice([2, 2, 12]))
        length = stage.shape[1] * log_uniform(random, 0.2, 1.8) if random.random() < 0.3 else length
        speed = (
            log_uniform(random, 0.7, 6)
            if random.random() < 0.15
            else stage.speed(stage.shape[1] * log_uniform(random, 0.04, 2))
        )
        ways = progress(random, times, speed * (random.random() < 0.7), 0.55) + 0j
        ways += 1j * ways.real * random.choice([0, 0.3]) * np.sin(ways.real / random.uniform(20, 100))
        heading = random.uniform(0, 2 * np.pi) if random.random() < 0.6 else np.pi * random.integers(2)
        places, scales = stage.along(stage.somewhere(), heading, ways, random.choice([0, 0.5]))
        if times[1] > 0.4 and random.random() < 0.5:
            places = stage.somewhere() + np.cumsum(random.normal(0, length + 20, (len(times), 2)) @ (1, 1j))
        if random.random() < 0.3 or not ways.any():
            start = random.uniform(0, times[-1] / 2) * (random.random() < 0.7)
            places[
                (times < start) | (times > start + log_uniform(random, 0.3, 9 * times[-1] + 2) + 2 * times[1])
            ] = np.nan
        is_lifeless = random.random() < 0.55
        places += stage.sway(min(length, stage.shape[0]), 0.6 * (not is_lifeless))
        poses = bodies.anything(random, stage.cutouts)
        actors.append(
            Actor(
                poses,
                places,
                length * scales,
                np.zeros(len(times)),
                stage.gait(ways, length + 10, 0.6 * (not is_lifeless)),
            )
        )
    return actors
