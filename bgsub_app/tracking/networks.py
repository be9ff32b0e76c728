"""The tracker's four learned judgements, each a small perceptron. `training.tracks` fits them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from bgsub_app.images import Array

SURE = 2.0  # log-odds from which the tracker acts on a judgement that it could still put off
EVIDENCE = 0.6  # log-odds times seconds, from which it acts on one that is less sure but has lasted
MOST_ODDS = 40  # whose exponentials stay finite

KINDS = "object", "light", "in_place", "too_brief", "too_small", "part"
"""What a track may follow. All but the first and the last are reasons to set it aside."""


class Perceptron(NamedTuple):
    """The mean of several networks with ReLU. A layer has a matrix for each, whose last row is the bias."""

    layers: tuple[Array, ...]

    def __call__(self, features: Array) -> Array:
        """From examples x features to examples x outputs, in float32."""
        values = features.astype(np.float32, copy=False)
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ layer[:, :-1] + layer[:, -1:]
        return np.asarray(np.add.reduce(values) / len(values)).clip(-MOST_ODDS, MOST_ODDS)


class Networks(NamedTuple):
    """Each gives log-odds.

    Attributes:
        track: What a track follows, whether that moves, and whether it is two objects.
        pair: Whether two neighbours in one frame are parts of one object.
        link: Whether one tracklet continues another: against its rivals, and on its own.
        chain: Whether linked tracklets are an object of their own.
    """

    track: Perceptron
    pair: Perceptron
    link: Perceptron
    chain: Perceptron

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            keys = ([key for key in sorted(file) if key.startswith(name)] for name in cls._fields)
            return cls(*(Perceptron(tuple(file[key].astype(np.float32) for key in own)) for own in keys))

    def digest(self) -> str:
        """Changes with any weight."""
        return f"{crc32(b''.join(layer.tobytes() for each in self for layer in each.layers)):08x}"

    def save(self, path: Path) -> None:
        named = zip(self._fields, self, strict=True)
        layers = {f"{name}{depth}": layer for name, each in named for depth, layer in enumerate(each.layers)}
        np.savez_compressed(path, allow_pickle=False, **layers)


@cache
def built_in() -> Networks:
    return Networks.load(Path(__file__).with_name("networks.npz"))
