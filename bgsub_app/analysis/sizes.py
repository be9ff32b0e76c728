"""The usual size of an object at each height in the picture, learned from those that travel alone."""

from collections import deque

from bgsub_app.analysis.regions import Region

BANDS = 12  # of the frame's height: perspective changes little within one
SAMPLES = 200  # in a band: those of several objects
LEAST_SAMPLES = 16  # a few passages
LEAST_SIDE, MOST_SIDE = 0.75, 2.2  # of the lower quartile's width and height: what pose and build allow


class UsualSizes:
    def __init__(self) -> None:
        self._bands: list[deque[tuple[int, ...]]] = [deque(maxlen=SAMPLES) for _ in range(BANDS)]

    def add(self, region: Region, size: tuple[int, int]) -> None:
        if not region.touches_edge(size):
            self._bands[_band(region, size)].append(region.box[2:])

    def is_whole(self, region: Region, size: tuple[int, int]) -> bool:
        """Whether a region has the width and height of one whole object. False where few have passed."""
        band = _band(region, size)
        for reach in (0, 1):
            known = [sides for each in self._bands[max(band - reach, 0) : band + reach + 1] for sides in each]
            if len(known) >= LEAST_SAMPLES:
                usual = (sorted(sides)[len(known) // 4] for sides in zip(*known, strict=True))
                return all(
                    LEAST_SIDE <= side / of <= MOST_SIDE
                    for side, of in zip(region.box[2:], usual, strict=True)
                )
        return False


def _band(region: Region, size: tuple[int, int]) -> int:
    return min(max(int(BANDS * region.centroid[1] / size[1]), 0), BANDS - 1)
