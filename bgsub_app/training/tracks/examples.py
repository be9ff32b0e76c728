"""Examples for the four networks: what the tracker meets in a clip, and what it should have made of that."""

from collections import defaultdict
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from bgsub_app.analysis.tracker import Tracker
from bgsub_app.images import Array
from bgsub_app.settings import Settings
from bgsub_app.tracking.chains import Chain, Linker, joined
from bgsub_app.tracking.follower import Follower
from bgsub_app.tracking.inputs import MaskedFrame
from bgsub_app.tracking.matching import best_pairs
from bgsub_app.tracking.networks import KINDS, Networks
from bgsub_app.tracking.records import Tracklet
from bgsub_app.tracking.segmentation import segment
from bgsub_app.training.textures import log_uniform
from bgsub_app.training.tracks.truth import MOST_OBJECTS, UNKNOWN, Clip
from bgsub_kernels.tracking import verdicts

LEAST_SHARE = 0.25  # of a track's points: it holds an object that shows in so many
LEAST_OVERLAP = 0.3  # of boxes, at which it follows an object that does not show
HIDDEN_SECONDS = 1.5  # for which such an object is worth a track
PART, SOME_CLUTTER = KINDS.index("part"), len(KINDS)
IGNORED = -1


@dataclass
class Examples:
    """For each network, arrays of features and arrays of targets, which are IGNORED where unknown.

    A track's targets are its kind, whether it moves, whether it is two, and whether those are abreast.
    A link's are whether it is right, and its `Links.exchanges` against the right links.
    """

    features: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))
    targets: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))

    def add(self, network: str, features: Array, targets: Array) -> None:
        self.features[network].append(features)
        self.targets[network].append(targets)


class Pupil(Follower):
    """Notes the right answer to each judgement. Without `networks` it acts on that answer, with some errors.

    Attributes:
        followed: The object that each track followed, by frame and serial; 0 for none.
    """

    def __init__(self, clip: Clip, networks: Networks | None, random: Generator) -> None:
        super().__init__(clip.codes.shape[1:], networks or Networks._make([None] * 4))
        self.examples, self.frame, self.followed = Examples(), 0, dict[int, dict[int, int]]()
        self._clip, self._is_taught, self._random = clip, networks is not None, random
        self._shown = np.full(clip.boxes.shape[1], -np.inf)  # when each object last showed
        if random.random() < 0.15 and not clip.name:  # things of another size have passed before
            area, shape, turn = random.uniform(2, 9), abs(random.normal(0, 0.25)), random.choice([1, -1])
            sides = area / 2 - 1.25 + shape * np.array([1, -1, turn, -turn])
            self.scene["sizes"] = random.exponential(2) * np.array([1, area**2 + 0.1, area, *sides])
        # A tracker that always mended its errors would teach that a state which has lasted is right.
        self._splits, self._joins = random.random(2) < (0.5, 0.75)
        # Real objects fall into parts more often. So some are cut in two, and kept so for these seconds.
        self._parted_for = log_uniform(random, 0.3, 5) * (random.random() < (0.4 if clip.name else 0.15))

    def judge_pairs(self, pairs: Array, features: Array) -> Array:
        (shares, matches), (seniors, juniors) = self._match(), pairs.T
        owners, members, mates = self._owners(shares)
        is_spare = (matches == 0) & (self.bodies["own"] < 0.5)
        are_one = (shares[seniors, owners[juniors]] > LEAST_SHARE / 2) | is_spare[juniors] | is_spare[seniors]
        are_one &= (matches[pairs] == 0).any(1)
        known = (owners[pairs] > 0).any(1)
        if self._clip.name:
            are_one, areas = members[seniors] == 1, self.bodies["area"][pairs]
            are_two = (
                (members[seniors] == 2) & (mates[seniors] == 2) & (areas.min(1) > LEAST_SHARE * areas.max(1))
            )
            known &= (owners[seniors] == owners[juniors]) & (are_one | are_two)
        self.examples.add("pair", features[known], are_one[known, None])
        odds = super().judge_pairs(pairs, features) if self._is_taught else self._noisy(are_one & known)
        junior = self.tracks[["frames", "parent", "born"]][juniors]
        is_kept = (junior["parent"] > 0) & (self.scene["time"] - junior["born"] < self._parted_for)
        return np.where((self._joins | (junior["frames"] == 0)) & ~is_kept, odds, np.minimum(odds, 0))

    def judge_tracks(self, features: Array) -> Array:
        (shares, matches), clip = self._match(), self._clip
        objects, clutter = shares[:, :MOST_OBJECTS], shares[:, MOST_OBJECTS : MOST_OBJECTS + len(KINDS)]
        kinds = np.where(clutter.max(1) > LEAST_SHARE / 2, clutter.argmax(1), KINDS.index("in_place"))
        kinds = np.where(matches > 0, 0, np.where(objects.sum(1) > LEAST_SHARE, PART, kinds))
        is_moving = objects[:, : clip.boxes.shape[1]] @ clip.is_moving[self.frame] > LEAST_SHARE
        targets = np.column_stack([kinds, is_moving, np.zeros_like(kinds), np.full_like(kinds, IGNORED)])
        unclaimed = objects.copy()
        unclaimed[:, matches] = 0
        for index in np.flatnonzero((unclaimed.max(1) > LEAST_SHARE) & (matches > 0)).tolist():
            targets[index, 2:] = 1, self._are_abreast(index, matches[index], unclaimed[index].argmax())
        is_known = self.tracks["misses"] == 0
        self.followed[self.frame] = dict(zip(self.tracks["serial"].tolist(), matches.tolist(), strict=True))
        if clip.name:
            _, members, mates = self._owners(shares)
            targets[:, 0] = np.select([matches > 0, members == 1], [0, PART], SOME_CLUTTER)
            targets[:, 1], targets[:, 3] = np.where(is_moving, 1, IGNORED), IGNORED
            targets[:, 2] = np.select([members == 1, (members == 2) & (mates == 1)], [0, 1], IGNORED)
            is_known &= shares[:, UNKNOWN] < LEAST_SHARE
            is_known &= (matches > 0) | (objects.sum(1) == 0) | (members == 1)
        self.examples.add(
            "track", features[is_known], np.column_stack([targets, self.tracks["serial"]])[is_known]
        )
        answers = np.zeros((len(kinds), verdicts.OUTPUTS), bool)
        answers[np.arange(len(kinds)), kinds.clip(0, PART)], answers[:, verdicts.MOVING :] = (
            True,
            targets[:, 1:] > 0,
        )
        outputs = super().judge_tracks(features) if self._is_taught else self._noisy(answers)
        if not self._splits:
            outputs[:, verdicts.TWO] = np.minimum(outputs[:, verdicts.TWO], 0)
        if self._parted_for:
            is_cut = self._random.random(len(kinds)) < self.scene["elapsed"] / (3 * self._parted_for + 2)
            self.tracks["two"][is_cut & (matches > 0)] = 9
            outputs[is_cut, verdicts.ABREAST] = self._random.normal()
        return outputs

    def _noisy(self, answers: Array) -> Array:
        return np.asarray(np.where(answers, 3, -3) + self._random.normal(0, 1.5, answers.shape), np.float32)

    def _owners(self, shares: Array) -> tuple[Array, Array, Array]:
        """For each track: the code that it mostly shows or 0, that code's `members`, and how many show it."""
        owners = shares[:, :MOST_OBJECTS].argmax(1) * (shares[:, :MOST_OBJECTS].max(1) > LEAST_SHARE)
        return owners, self._clip.members[self.frame, owners] * (owners > 0), np.bincount(owners)[owners]

    def _match(self) -> tuple[Array, Array]:
        """Tracks x codes: the shares of their points, but for the background's. And each track's object."""
        (x, y, _, owners, _), bodies, true = self.points.T, self.bodies, self._clip.boxes[self.frame]
        counts = np.bincount(256 * owners + self._clip.codes[self.frame, y, x], minlength=256 * len(bodies))
        shares = counts.reshape(-1, 256) / np.maximum(counts.reshape(-1, 256).sum(1, keepdims=True), 1)
        shares[:, 0] = 0
        boxes = np.column_stack([bodies[side] for side in ("left", "top", "right", "bottom")])[:, None]
        common = (
            (np.minimum(boxes[..., 2:], true[:, 2:]) - np.maximum(boxes[..., :2], true[:, :2]))
            .clip(0)
            .prod(2)
        )
        overlaps = common / (
            sum((each[..., 2:] - each[..., :2]).prod(-1) for each in (boxes, true)) - common + 1e-6
        )
        own = shares[:, : len(true)]
        held = own * (bodies["area"] * bodies["shown"])[:, None]
        is_hidden = (overlaps > LEAST_OVERLAP) & (bodies["own"] < 1)[:, None]
        gains = (
            (overlaps + held / (held.sum(0) + 1e-6))
            * ((own > LEAST_SHARE) | is_hidden)
            * (bodies["area"] > 0)[:, None]
        )
        time = self._clip.times[self.frame]
        self._shown[held.sum(0) > LEAST_SHARE / 2 * (true[:, 2:] - true[:, :2]).prod(1)] = time
        gains *= (time - self._shown < HIDDEN_SECONDS) | (own > 2 * LEAST_SHARE)
        before = self.followed.get(self.frame - 1, {})
        gains[np.arange(len(bodies)), [before.get(each, 0) for each in self.tracks["serial"].tolist()]] *= 1.3
        (rows, columns), matches = best_pairs(gains), np.zeros(len(bodies), int)
        matches[rows] = columns
        return shares, matches

    def _are_abreast(self, index: int, *objects: int) -> bool:
        """Whether an upright cut parts them as well as one across the long axis."""
        (x, y, *_), body = self.points[self.points[:, 3] == index].T, self.bodies[index]
        codes = self._clip.codes[self.frame, y, x]
        angle = np.arctan2(2 * body["xy"], body["xx"] - body["yy"]) / 2
        sides = x > body["x"], (x - body["x"]) * np.cos(angle) + (y - body["y"]) * np.sin(angle) > 0
        upright, across = (
            abs(np.sum((codes == objects[0]) * (2 * side - 1) - (codes == objects[1]) * (2 * side - 1)))
            for side in sides
        )
        return bool(upright >= across)


class _Tutored(Tracker):
    def __init__(self, pupil: Pupil, networks: Networks) -> None:
        super().__init__(networks)
        self._pupil = pupil

    def new_follower(self, shape: tuple[int, ...]) -> Follower:
        return self._pupil


def tracked(clip: Clip, networks: Networks | None, random: Generator) -> tuple[Pupil, list[Tracklet]]:
    """Without `networks`, there are no tracklets."""
    pupil, settings, ended = Pupil(clip, networks, random), Settings(objects=int(clip.population) or None), []
    tracker, size = _Tutored(pupil, networks) if networks else None, clip.codes.shape[:0:-1]
    for pupil.frame, (time, planes, posterior) in enumerate(
        zip(clip.times.tolist(), clip.planes, clip.posteriors, strict=True)
    ):
        mask, probabilities = (posterior > 127) * np.uint8(255), posterior * np.float32(1 / 255)
        result = SimpleNamespace(
            size=size, working_planes=planes, working_mask=mask, working_posterior=probabilities
        )
        frame = MaskedFrame(pupil.frame, time, float(clip.times[1]), mask, result)
        if tracker:
            ended += tracker.update(segment(result, settings), frame, settings).ended
        else:
            pupil.step(segment(result, settings), frame, settings)
    ended += tracker.flush().ended if tracker else []
    return pupil, sorted(
        (each for track in ended for each in track.tracklets), key=lambda each: (each.first.frame, each.track)
    )


def add_hindsight(
    clip: Clip, pupil: Pupil, tracklets: list[Tracklet], networks: Networks, random: Generator
) -> None:
    """Links are shown as the tracker left them, and again with many of the right ones made."""
    linker = Linker(tracklets, clip.codes.shape[:0:-1], int(clip.population), networks)

    def followed(tracklet: Tracklet, first: int, last: int) -> list[int]:
        return [pupil.followed.get(frame, {}).get(tracklet.serial, 0) for frame in range(first, last + 1)]

    def right_links(chains: list[Chain]) -> Array:
        chosen, open_ends = np.full(len(chains), -1), dict[int, int]()
        for index in sorted(range(len(chains)), key=lambda i: tracklets[chains[i][0]].head.frame):
            first, last = tracklets[chains[index][0]], tracklets[chains[index][-1]]
            [coming], [leaving] = (
                followed(first, *[first.head.frame] * 2),
                followed(last, *[last.tail.frame] * 2),
            )
            if coming and coming in open_ends:
                chosen[open_ends.pop(coming)] = index
            open_ends[leaving] = index
        return chosen

    chains = [[index] for index in range(len(tracklets))]
    for is_last in (False, True) if not clip.name else ():
        _, links = linker.links(chains)
        is_right = right_links(chains)[links.before] == links.after
        chosen = np.full(len(chains), -1)
        chosen[links.before[is_right]] = links.after[is_right]
        if len(is_right):
            pupil.examples.add(
                "link", np.vstack([*links.features()]), np.column_stack([is_right, *links.exchanges(chosen)])
            )
        is_easy = np.zeros(len(chains), bool)
        is_easy[links.before[is_right]] = random.random(is_right.sum()) < np.where(
            links.is_own[is_right], 0.7, 0.3
        )
        chains = joined(chains, np.where(is_easy | (is_last and not clip.population), chosen, -1))
    if not clip.name:
        seen = [
            [
                n
                for i in chain
                for n in followed(tracklets[i], tracklets[i].first.frame, tracklets[i].last.frame)
            ]
            for chain in chains
        ]
        table, counts = (
            linker.table(chains),
            np.array([np.bincount(each, minlength=MOST_OBJECTS) for each in seen]),
        )
        main = counts[:, 1:].argmax(1) + 1
        frames = counts[np.arange(len(chains)), main]
        # Of chains that follow parts of one object at one time, only the longest is that object.
        together = (table.first.frame[:, None] < table.last.frame) & (
            table.first.frame < table.last.frame[:, None]
        )
        is_outdone = (together & (main[:, None] == main) & (frames[:, None] < frames)).any(1)
        is_object = (2 * counts[:, 0] < counts.sum(1)) & ~(is_outdone & (not clip.population))
        pupil.examples.add("chain", table.own_features(), is_object[:, None])
