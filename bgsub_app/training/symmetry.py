"""Weights that are tied, so that mirroring or turning the network's input only mirrors or turns its output.

Some channels have no direction. The others come in fours, one for each side of a square, and change places
when the picture does. That is a group-equivariant network (Cohen and Welling, 2016), and costs no time.
"""

from functools import cache
from itertools import pairwise, product

import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.network import Network
from bgsub_kernels.features import FEATURES
from bgsub_kernels.network import BLOCK

LEVELS = (12, 0), (16, 4), (24, 12), (24, 12), (24, 12)
"""The channels of each level, and how many of the last ones come in fours."""


@cache
def ties() -> list[Array]:
    """For each layer's weights, then for its biases: `[8, ...]`, the flat indices of equal values."""
    down = list(pairwise(LEVELS))
    up = [each[::-1] for each in reversed(down)]
    weights: list[Array] = []
    biases: list[Array] = []
    for before, after in ((FEATURES, 0), LEVELS[0]), *down, *up, (LEVELS[0], (BLOCK, 0)):
        side = 3 if weights else 1
        numbers = np.arange(after[0] * before[0] * side**2).reshape(after[0], before[0], side, side)
        moved, orders = [], []
        for turns, mirrors in product(range(4), (False, True)):
            orders.append(_order(*after, turns, mirrors))
            filters = np.rot90(numbers[..., ::-1] if mirrors else numbers, turns, (2, 3))
            moved.append(filters[np.ix_(orders[-1], _order(*before, turns, mirrors))])
        weights.append(np.array(moved))
        biases.append(np.array(orders))
    return weights + biases


def network(arrays: list[Array], pixel: float) -> Network:
    """Of these weights and then biases, with each set of tied values replaced by its mean."""
    # Sums in the same order are equal to the bit.
    tied = [np.sort(each.take(indices), 0).mean(0) for each, indices in zip(arrays, ties(), strict=True)]
    return Network(tuple(tied[: len(tied) // 2]), tuple(tied[len(tied) // 2 :]), pixel)


def _order(channels: int, sided: int, turns: int, mirrors: bool) -> Array:
    """The channels as they lie once the picture has been mirrored and then turned."""
    numbers = np.arange(channels)
    fours = numbers[channels - sided :].reshape(-1, 4)
    fours[...] = np.roll(fours[:, (0, 3, 2, 1)] if mirrors else fours, turns, 1)
    return numbers
