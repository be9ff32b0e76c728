"""From a sender's timestamps to this computer's monotonic clock."""

import math

MAX_JITTER_SECONDS = 1.0  # by which two clocks may differ before one is taken to have jumped


class SenderClock:
    """The sender's clock is free of the network's jitter; ours keeps it from drifting or jumping."""

    def __init__(self) -> None:
        self._offset = math.inf

    def dejittered(self, stamp: float | None, now: float) -> float:
        """When something with this timestamp, which arrives `now`, would have come with the least delay."""
        if stamp is None:
            return now
        if not now - MAX_JITTER_SECONDS < stamp + self._offset <= now:
            self._offset = now - stamp
        return stamp + self._offset
