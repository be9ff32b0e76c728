"""What a search for events has found so far, kept in memory."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the tracker imports SciPy, which would delay the window's first picture
    from bgsub_app.analysis.events import Event


@dataclass(frozen=True)
class Findings:
    """`activity` has equal steps up to `reached` seconds. The last event may still be going on."""

    activity: tuple[float, ...] = ()
    reached: float = 0.0
    events: "tuple[Event, ...]" = ()
