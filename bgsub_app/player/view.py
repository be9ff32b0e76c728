"""What passes between the player and the screen: wishes one way, views the other."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bgsub_app.player.easel import Look, Picture
from bgsub_app.player.feed import Request
from bgsub_app.player.studio import Probe
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame, Source

if TYPE_CHECKING:
    from bgsub_app.analysis.events import Event


@dataclass(frozen=True)
class Wishes:
    settings: Settings = field(default_factory=Settings)
    rival: Settings | None = None
    """Other settings, to run beside the first on the same frames."""
    look: Look = field(default_factory=Look)
    size: tuple[int, int] | None = None
    """The size at which to draw; None is the source's."""
    pixel: tuple[int, int] | None = None
    """The pixel to explain."""
    side: int = 0
    """The lane that explains it: 0 for the main settings, 1 for the rival."""
    speed: float = 1.0
    loop: bool = True

    @property
    def lanes(self) -> list[Settings]:
        return [self.settings, self.rival] if self.rival else [self.settings]


@dataclass(frozen=True)
class View:
    request: Request | None = None
    source: Source | None = None
    """Only for reading its attributes."""
    frame: Frame | None = None
    pictures: tuple[Picture, ...] = ()
    wishes: Wishes | None = None
    """Those that the pictures fulfil; None while they are only the bare frame."""
    probe: Probe | None = None
    events: "tuple[Event, ...]" = ()
    """The latest of a live source."""
    playing: bool = False
    has_truth: bool = False
    status: str = ""
    """What is being waited for."""
    trouble: str = ""
    fps: float = 0.0
    milliseconds: float = 0.0
    dropped: int = 0
