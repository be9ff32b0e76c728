"""Equal stretches of time, and sums within them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

ROUNDING = 1e-6  # seconds to which times are stored


class Bins(NamedTuple):
    """Bin 0 begins at `origin`, and each lasts `seconds`."""

    origin: float
    seconds: float

    def number(self, time: float) -> int:
        return math.floor((time - self.origin + ROUNDING) / self.seconds)

    def last_before(self, time: float) -> int:
        """The bin that holds the last instant of a stretch that ends at `time`."""
        return self.number(time - 2 * ROUNDING)

    def span(self, number: int) -> tuple[float, float]:
        return self.origin + number * self.seconds, self.origin + (number + 1) * self.seconds

    def shares(self, start: float, end: float) -> Iterator[tuple[int, float]]:
        """The bins that a stretch of time touches, each with the share of the stretch that it holds."""
        first, last = self.number(start), self.last_before(end)
        if last <= first:
            yield first, 1.0
            return
        for number in range(first, last + 1):
            opens, closes = self.span(number)
            yield number, (min(end, closes) - max(start, opens)) / (end - start)


class Sums:
    """Amounts by key: in `total`, and `by_bin` if there are `bins`."""

    def __init__(self, bins: Bins | None) -> None:
        self.bins = bins
        self.total: dict[Hashable, float] = defaultdict(float)
        self.by_bin: dict[int, dict[Hashable, float]] = {}

    def add(self, key: Hashable, amount: float, start: float, end: float) -> None:
        """An amount that built up evenly between two times, which may be the same."""
        self.total[key] += float(amount)
        for number, share in self.bins.shares(start, end) if self.bins else ():
            self.by_bin.setdefault(number, defaultdict(float))[key] += float(amount * share)

    def add_time(self, key: Hashable, start: float, end: float) -> None:
        self.add(key, end - start, start, end)
