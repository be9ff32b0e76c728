"""How each camera is doing, and whether the computer keeps up with them."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bgsub_app.watch.worker import Worker

RATE_SECONDS = 5.0  # over which rates are taken
OVERLOADED_SHARE = 0.1  # of a camera's frames: dropping more starts an overload, dropping none ends it
REPEAT_SECONDS = 60.0  # the least time from one notice of overload to the next


@dataclass(frozen=True)
class CameraStatus:
    """One camera: `offered` and analysed (`rate`) frames a second, and counts of frames since the start."""

    name: str
    state: Literal["connecting", "watching", "event", "offline"]
    cause: str
    rate: float
    offered: float
    analysed: int
    dropped: int
    last_event: datetime | None


class Monitor:
    """Works out the cameras' statuses, on a thread other than theirs."""

    def __init__(self, workers: Sequence[Worker], say: Callable[[str], object]) -> None:
        self._workers, self._say = workers, say
        self._history: deque[tuple[float, list[tuple[int, int]]]] = deque()
        self._is_overloaded = False
        self._quiet_until = time.monotonic() + RATE_SECONDS

    def update(self) -> list[CameraStatus]:
        """Each camera's status. It also says when an overload begins and ends."""
        now = time.monotonic()
        counts = [(each.counts.analysed, each.counts.dropped) for each in self._workers]
        self._history.append((now, counts))
        while len(self._history) > 2 and self._history[1][0] < now - RATE_SECONDS:
            self._history.popleft()
        then, earlier = self._history[0]
        statuses = [
            _status(*each, seconds=now - then or 1.0)
            for each in zip(self._workers, earlier, counts, strict=True)
        ]
        self._notice_overload(statuses, now)
        return statuses

    def _notice_overload(self, statuses: list[CameraStatus], now: float) -> None:
        behind = [each for each in statuses if each.rate < each.offered]
        is_heavy = any(each.rate < (1 - OVERLOADED_SHARE) * each.offered for each in behind)
        if is_heavy and not self._is_overloaded and now >= self._quiet_until:
            self._is_overloaded, self._quiet_until = True, now + REPEAT_SECONDS
            rates = ", ".join(f"{each.name} {each.rate:.1f} of {each.offered:.0f}" for each in behind)
            self._say(f"overloaded, so fewer frames a second are analysed: {rates}")
        elif self._is_overloaded and not behind:
            self._is_overloaded = False
            self._say("no longer overloaded: every frame is analysed")


def _status(worker: Worker, before: tuple[int, int], now: tuple[int, int], seconds: float) -> CameraStatus:
    alerts = worker.last_alerts
    latest = next(reversed(alerts.values()), None)
    kind = latest.type if latest else None
    state: Literal["connecting", "watching", "event", "offline"] = "watching" if now[0] else "connecting"
    return CameraStatus(
        name=worker.camera.name,
        state="offline" if kind == "offline" else "event" if kind == "start" else state,
        cause=(latest.cause if latest else None) or "",
        rate=(now[0] - before[0]) / seconds,
        offered=(sum(now) - sum(before)) / seconds,
        analysed=now[0],
        dropped=now[1],
        last_event=alerts["start"].time if "start" in alerts else None,
    )
