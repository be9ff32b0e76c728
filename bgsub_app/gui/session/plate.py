"""A grid of arenas, named as the wells of a plate are."""

from collections.abc import Sequence
from itertools import count, product
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from bgsub_app.settings import Zone


class Plate(NamedTuple):
    """`gap` is the share of the distance between two wells' centres that belongs to neither."""

    rows: int = 4
    columns: int = 6
    is_round: bool = True
    gap: float = 0.1
    objects: int = 1

    def laid_over(
        self, zones: Sequence[Zone], corners: Sequence[tuple[float, float]], size: tuple[float, float]
    ) -> list[Zone | dict[str, Any]]:
        """The `zones` of a frame of this `size`, with the wells in place of any arenas between two corners.

        The corners touch the outer wells. Rows take the first letters that are free, as on a second plate.
        """
        low, high = np.sort(corners, axis=0)

        def is_covered(zone: Zone) -> bool:
            centre = np.mean(zone.points[: 1 if zone.shape == "circle" else None], axis=0)
            return zone.kind == "arena" and bool(np.all((low <= centre) & (centre <= high)))

        kept = [zone for zone in zones if not is_covered(zone)]
        taken, columns = {zone.name for zone in kept}, range(1, self.columns + 1)
        letters = ("".join(each) for length in count(1) for each in product(ascii_uppercase, repeat=length))
        free = (letter for letter in letters if taken.isdisjoint(f"{letter}{column}" for column in columns))
        pitch = (high - low) / (np.array([self.columns, self.rows]) - self.gap)
        half = pitch * (1 - self.gap) / 2
        if self.is_round:  # the rim is along the shorter side
            outline = np.array([(0, 0), (1, 0) if half[0] * size[0] <= half[1] * size[1] else (0, 1)])
        else:
            outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        common = {"kind": "arena", "objects": self.objects, "shape": "circle" if self.is_round else "polygon"}
        wells = (
            (f"{letter}{column}", low + half + pitch * (column - 1, row) + half * outline)
            for row, letter in zip(range(self.rows), free, strict=False)
            for column in columns
        )
        return [
            *kept,
            *(common | {"name": name, "points": at.round(5).clip(0, 1).tolist()} for name, at in wells),
        ]
