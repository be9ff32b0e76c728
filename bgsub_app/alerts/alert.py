"""What an alert says."""

from datetime import datetime
from typing import Literal
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field


class Alert(BaseModel):
    """One thing that happened at a camera.

    Attributes
    ----------
    time
        The clock time at which the event started or ended, or of the last frame before an outage or the
        first after it.
    event
        The event's number in the results `folder`.
    duration
        The event's seconds so far.
    picture, clip
        Absolute paths, if those files could be written. The clip is finished after its lead-out.
    cause
        Why the camera is offline.
    id
        The same in each attempt at delivery, so that a receiver can tell a repeat.
    """

    model_config = ConfigDict(frozen=True)

    camera: str
    type: Literal["start", "end", "offline", "online"]
    time: datetime
    event: int | None = None
    duration: float | None = None
    zones: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    folder: str | None = None
    picture: str | None = None
    clip: str | None = None
    cause: str | None = None
    id: str = Field(default_factory=lambda: uuid4().hex)

    def as_text(self) -> dict[str, str]:
        """Each field as text: empty for none, and a list with commas."""
        return {
            name: ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
            for name, value in self.model_dump(mode="json").items()
        }
