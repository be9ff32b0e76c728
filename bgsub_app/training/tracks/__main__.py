"""`python -m bgsub_app.training.tracks`: the one command that trains the tracker's networks."""

from pathlib import Path

import cyclopts
import numpy as np

from bgsub_app.images import Array
from bgsub_app.labelled import find_sequences
from bgsub_app.tracking.networks import Networks, Perceptron
from bgsub_app.training.footage import LoadedSequence
from bgsub_app.training.tracks import scenes
from bgsub_app.training.tracks.rounds import Lesson, lesson, taught

ROUNDS = 2  # after the first, in which the truth steers the tracker


class _Untaught(Perceptron):
    """Even odds, until a round has given tracklets to learn from."""

    def __call__(self, features: Array) -> Array:
        return np.zeros((len(features), 2), np.float32)


def train(*folders: str, work: Path, clips: int = 1800, seed: int = 0, fold: tuple[str, ...] = ()) -> None:
    """Write networks.npz into `work`. It needs PyTorch, and 20 MB of disk for each clip.

    Parameters
    ----------
    folders
        Searched for labelled sequences. They teach all but identities, and their scenes and objects go into
        the generated clips.
    work
        A folder for the clips, which a later run uses again.
    clips
        How many to generate.
    fold
        Names of sequences, with commas between. Also write networks whose examples leave those out.
    """
    work.mkdir(parents=True, exist_ok=True)
    random, stills, cutouts = np.random.default_rng(seed), list[Array](), list[Array]()
    for sequence in (each for folder in folders for each in find_sequences(folder)):
        footage = LoadedSequence.read(sequence)
        stills, cutouts = [*stills, footage.still], cutouts + footage.cutouts
        if not (path := work / f"clip-{sequence.name}.npz").exists():
            scenes.real(sequence).save(path)
    for number in range(clips):
        if not (path := work / f"clip-{number}.npz").exists():
            scenes.generated(np.random.default_rng([seed, number]), stills, cutouts).save(path)

    paths, lessons = sorted(work.glob("clip-*.npz")), list[Lesson]()
    first = taught([lesson(each, None, random) for each in paths[::4]])
    networks = Networks(**first, link=_Untaught(()), chain=_Untaught(()))
    for _ in range(ROUNDS):
        lessons = [*lessons[-len(paths) :], *(lesson(each, networks, random) for each in paths)]
        networks = networks._replace(**taught(lessons))
    networks.save(work / "networks.npz")
    for number, names in enumerate(fold, 1):
        networks._replace(**taught(lessons, names.split(","), ["track", "pair"])).save(
            work / f"fold-{number}.npz"
        )


if __name__ == "__main__":
    cyclopts.run(train)
