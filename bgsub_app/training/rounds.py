"""Training in rounds. The network steers what the model learns, so each round trains on the states that the
last one's network brought about, and on all earlier ones (DAgger: Ross, Gordon and Bagnell, 2011).
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from joblib import Memory, Parallel, delayed

from bgsub_app.images import Array
from bgsub_app.labelled import Sequence
from bgsub_app.model.network import Network
from bgsub_app.training import composites
from bgsub_app.training.examples import Example, collect
from bgsub_app.training.footage import LoadedSequence


class Round(NamedTuple):
    """How many videos each group of sequences gives, and how many steps of descent follow."""

    on_stills: int
    on_footage: int
    whole: bool
    """Whether each sequence is also played as it is."""
    steps: int


# These use only the group that is in no fold, so their network can start each fold's.
SHARED_ROUNDS = Round(120, 0, False, 600), Round(600, 20, False, 3000)
ROUNDS = Round(40, 100, True, 7000), Round(140, 120, True, 10_000), Round(300, 40, False, 14_000)
FOLD_STEPS = 6000

_VIDEOS_A_JOB = 20
_EXAMPLES = {"still": 7, "footage": 7, "whole": 30}
# The share of composites that get a warm start.
_RECORDINGS = 0.15


class Job(NamedTuple):
    """Some videos whose examples are made and stored together."""

    kind: Literal["still", "footage", "whole"]
    group: int
    sequences: tuple[tuple[str, str], ...]
    seed: tuple[int, ...]
    network: Network | None


@dataclass
class Course:
    """`groups[0]` is never left out, and the others are folds. No composite mixes two groups."""

    groups: list[list[Sequence]]
    work: Path
    """A folder that keeps all results, so that an interrupted course goes on where it was."""
    seed: int
    processes: int
    _jobs: list[list[Job]] = field(default_factory=list)

    def networks(self) -> Iterator[Network]:
        """The network after each round."""
        network, memory = None, _memory(self.work)
        for number, round_ in enumerate((*SHARED_ROUNDS, *ROUNDS)):
            jobs = list(self._planned(number, round_, network))
            Parallel(self.processes)(delayed(_make)(job, self.work) for job in jobs)
            self._jobs.append(jobs)
            network = memory.cache(_trained)(self._jobs, round_.steps, network, self.seed, self.work)
            yield network

    def without(self, group: int) -> Network:
        """Once all rounds have run: a network that has been trained on nothing from one fold."""
        jobs = [[job for job in jobs if job.group != group] for jobs in self._jobs]
        start = self._jobs[len(SHARED_ROUNDS)][0].network
        network: Network = _memory(self.work).cache(_trained)(jobs, FOLD_STEPS, start, self.seed, self.work)
        return network

    def _planned(self, number: int, round_: Round, network: Network | None) -> Iterator[Job]:
        for group, sequences in enumerate(self.groups[: 1 if number < len(SHARED_ROUNDS) else None]):
            named = tuple((each.name, each.spec) for each in sequences)
            # Generated scenes are less varied than real ones.
            on_footage = round_.on_footage if group else min(round_.on_footage, _VIDEOS_A_JOB)
            for part in range(round_.on_stills // _VIDEOS_A_JOB):
                yield Job("still", group, named, (self.seed, number, group, 0, part), network)
            for part in range(on_footage // _VIDEOS_A_JOB if named else 0):
                yield Job("footage", group, named, (self.seed, number, group, 1, part), network)
            for part, one in enumerate(named if round_.whole else ()):
                yield Job("whole", group, (one,), (self.seed, number, group, 2, part), network)


def averaged(one: Network, other: Network) -> Network:
    """The mean of two rounds' weights, in which what only one of them picked up counts half."""
    weights = tuple((a + b) / 2 for a, b in zip(one.weights, other.weights, strict=True))
    biases = tuple((a + b) / 2 for a, b in zip(one.biases, other.biases, strict=True))
    return Network(weights, biases, (one.pixel + other.pixel) / 2)


def _memory(work: Path) -> Memory:
    return Memory(work, mmap_mode="r", verbose=0)


@cache
def _footage(name: str, spec: str, work: Path) -> LoadedSequence:
    footage: LoadedSequence = _memory(work).cache(_read)(name, spec)
    return footage


def _read(name: str, spec: str) -> LoadedSequence:
    return LoadedSequence.read(Sequence(name, spec))


def _make(job: Job, work: Path) -> None:
    _memory(work).cache(_examples).call_and_shelve(job, work)


def _examples(job: Job, work: Path) -> list[Array]:
    """Each field of the job's examples, stacked."""
    cv2.setNumThreads(1)
    random, footage = np.random.default_rng(job.seed), [_footage(*each, work) for each in job.sequences]
    make = composites.on_still if job.kind == "still" else composites.on_footage
    videos = (
        [composites.as_it_is(footage[0])]
        if job.kind == "whole"
        else (make(random, footage) for _ in range(_VIDEOS_A_JOB))
    )
    recordings = _RECORDINGS if job.network and job.kind != "whole" else 0
    examples = [
        each
        for video in videos
        for each in collect(random, video, _EXAMPLES[job.kind], job.network, random.random() < recordings)
    ]
    return [np.stack(column) for column in zip(*examples, strict=True)]


def _trained(rounds: list[list[Job]], steps: int, start: Network | None, seed: int, work: Path) -> Network:
    from bgsub_app.training import descent

    pool: list[Example] = []
    for age, jobs in enumerate(reversed(rounds)):
        for job in jobs:
            stacked = map(np.asarray, _memory(work).cache(_examples)(job, work))
            # The latest states are the most like those that the network will meet.
            times = (2 if age < 2 else 1) * (2 if job.kind == "whole" else 1)
            pool += [
                each
                for each in map(Example._make, zip(*stacked, strict=True))
                for _ in range(each.repeats * times)
            ]
    return descent.train(np.random.default_rng([seed, len(rounds)]), pool, steps, start)
