"""The eight ways to mirror and turn a picture."""

from itertools import product

import numpy as np

from bgsub_app.model import channels
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_kernels.features import FEATURES

MOVES = list(product(range(4), (False, True)))


def moved(array, move, axes=(0, 1)):
    turns, mirrors = move
    return np.rot90(np.flip(array, axes[1]) if mirrors else array, turns, axes).copy()


def asymmetry(network):
    """The most that any output differs between moving random features and moving their outputs."""

    def outputs(inputs):
        width = inputs.shape[2]
        return channels.unpack(network(channels.pack(inputs), width, Bands(1), Buffers()), width)

    random = np.random.default_rng(0)
    inputs = random.uniform(0, 2, (FEATURES, 8, 12)).repeat(4, 1).repeat(4, 2) + random.random(
        (FEATURES, 32, 48)
    )
    plain = outputs(inputs)
    return max(
        np.abs(outputs(moved(inputs, move, (1, 2))) - moved(plain, move, (1, 2))).max() for move in MOVES
    )
