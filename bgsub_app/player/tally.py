"""The counts and measures of what has played."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bgsub_app.measures import Summary


@dataclass(frozen=True)
class Tally:
    """The totals from the time `since` on. `labels` has the taught labels, by track."""

    summary: "Summary"
    since: float
    labels: Mapping[int, str | None]
    in_view: frozenset[int]
