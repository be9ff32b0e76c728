"""What an alert says."""

from datetime import datetime
from typing import Literal
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field


class Alert(BaseModel):
    """One thing that happened at a camera, as its receivers get it in JSON.

    Attributes
    ----------
    time
        The clock time at which the event started or ended, or of the last frame before an outage or the
        first after it; or at which a dwell time was reached, or a line was crossed.
    event
        The event's number in the results `folder`.
    duration
        The event's seconds so far; for `dwell`, the object's seconds in the zone.
    picture, clip
        Absolute paths, if those files could be written. The clip is finished after its lead-out.
    cause
        Why the camera is offline.
    track
        For `dwell` and `crossing`: the object's number in the results `folder`.
    line
        For `crossing`: the line's name.
    direction
        The way in which the line was crossed.
    id
        The same in each attempt at delivery, so that a receiver can tell a repeat.
    """

    model_config = ConfigDict(frozen=True)

    camera: str
    type: Literal["start", "end", "offline", "online", "dwell", "crossing", "test"]
    time: datetime
    event: int | None = None
    duration: float | None = None
    zones: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    folder: str | None = None
    picture: str | None = None
    clip: str | None = None
    cause: str | None = None
    track: int | None = None
    line: str | None = None
    direction: str | None = None
    id: str = Field(default_factory=lambda: uuid4().hex)

    def summary(self) -> str:
        """What happened, in a few words."""
        subject, zones = ", ".join(self.labels) or "something", ", ".join(self.zones)
        match self.type:
            case "start":
                seen = f": {subject}" * bool(self.labels or zones) + f" in {zones}" * bool(zones)
                return f"event {self.event} started{seen}"
            case "end":
                return f"event {self.event} ended after {self.duration or 0:.1f} s"
            case "dwell":
                return f"{subject} has stayed in {zones} for {self.duration or 0:.0f} s"
            case "crossing":
                return f"{subject} crossed {self.line}, going {self.direction}"
            case "test":
                return "this is a test of bgsub's alerts"
        return f"{self.type}: {self.cause}" if self.cause else self.type

    def as_text(self) -> dict[str, str]:
        """Each field as text: empty for none, and a list with commas."""
        return {
            name: ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
            for name, value in self.model_dump(mode="json").items()
        }
