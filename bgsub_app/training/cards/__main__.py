"""`python -m bgsub_app.training.cards`: the one command that trains the network for cards."""

from pathlib import Path

import cv2
import cyclopts
import numpy as np

from bgsub_app.cards.comparing import compared
from bgsub_app.cards.cues import GRID
from bgsub_app.cards.network import Ensemble
from bgsub_app.labelled import find_sequences
from bgsub_app.training.cards.descent import Examples, fitted
from bgsub_app.training.cards.generator import card
from bgsub_app.training.footage import LoadedSequence

MEMBERS = 2
LEAST_COVER = 5.0  # pixels of an animal, from which a picture shows something


def train(*folders: str, out: Path, cards: int = 400, steps: int = 4500, seed: int = 0) -> None:
    """Train on generated cards alone. It needs PyTorch, and 5 GB of memory.

    Parameters
    ----------
    folders
        Searched for labelled sequences, whose scenes and objects go into the cards.
    out
        The file to write, such as network.npz.
    cards
        How many to generate for each of the two networks.
    steps
        Of gradient descent.
    """
    seeds = range(seed, seed + MEMBERS)
    Ensemble([fitted(_examples(folders, cards, each), steps, each) for each in seeds]).save(out)


def _examples(folders: tuple[str, ...], count: int, seed: int) -> Examples:
    photographs, cutouts, random = [], [], np.random.default_rng(seed)
    for sequence in (each for folder in folders for each in find_sequences(folder)):
        footage = LoadedSequence.read(sequence)
        photographs.append(footage.still)
        cutouts += footage.cutouts
    found = [
        (np.float16(cues), cover.sum() >= LEAST_COVER, cv2.resize(cover, GRID, interpolation=cv2.INTER_AREA))
        for _ in range(count)
        for cues, cover in compared(card(random, photographs, cutouts))
    ]
    return Examples(*map(np.array, zip(*found, strict=True)))


if __name__ == "__main__":
    cyclopts.run(train)
