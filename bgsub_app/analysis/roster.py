"""A known number of objects: their tracks never end, and pass to whatever is most probably each of them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

from bgsub_app.analysis.target import Target
from bgsub_app.analysis.tracks import TrackHistory
from bgsub_app.tracking.networks import SURE


class Roster:
    """`populations` has each arena's number of objects.

    Attributes:
        histories: Those of the objects that have been found, by arena.
    """

    def __init__(self, populations: list[int], new_history: Callable[[Target], TrackHistory]) -> None:
        self.populations, self._new_history = populations, new_history
        self.histories: dict[int, list[TrackHistory]] = defaultdict(list)

    def assign(self, targets: Iterable[Target]) -> None:
        """Give each probable newcomer a new track, or that of a missing or far less probable object."""
        holders = {target.history: target for target in targets if target.history}
        spare = [each for each in targets if not each.history and each.row.is_seen and each.row.score > 0]
        for target in sorted(spare, key=lambda each: -each.row.score):
            row, histories = target.row, self.histories[target.row.arena]
            if len(histories) < self.populations[row.arena]:
                if target.is_credible:
                    histories.append(self._new_history(target))
                    holders[histories[-1]] = target
                continue
            missing = [each for each in histories if each not in holders or not holders[each].row.is_seen]
            weaker = missing or [each for each in histories if holders[each].row.score < row.score - 2 * SURE]
            if weaker:
                history = min(weaker, key=lambda each: math.dist(each.latest.centroid, (row.x, row.y)))
                if former := holders.get(history):
                    former.release()
                    former.start_over()
                if history.latest.time >= target.since:
                    target.start_over()
                target.confirm(history)
                holders[history] = target
