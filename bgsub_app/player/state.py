"""What the player has to show. It is immutable, so that any thread may hold it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from bgsub_app.player.config import PlayerConfig
from bgsub_app.player.likelihood import MeanLikelihood
from bgsub_app.player.probe import Probe
from bgsub_app.player.renderer import Picture
from bgsub_app.player.request import Request
from bgsub_app.player.tally import Tally
from bgsub_app.sources import Frame, Source

if TYPE_CHECKING:
    from bgsub_app.analysis.events import Event


class Phase(Enum):
    """How far the analysis of the source has got. Playing and pausing are independent of it."""

    CLOSED = auto()
    """No source is open."""
    OPENING = auto()
    """No frame has come yet."""
    COMPILING = auto()
    """Frames are shown bare during the JIT warm-up."""
    LEARNING = auto()
    """A provisional model scores the frames while the background is learned on a side thread."""
    READY = auto()
    FAILED = auto()
    """The source did not open; or a model failed, and frames are shown bare until the settings change."""


@dataclass(frozen=True)
class PlayerState:
    """One moment of playback."""

    phase: Phase = Phase.CLOSED
    request: Request | None = None
    source: Source | None = None
    """Only for reading its attributes."""
    frame: Frame | None = None
    pictures: tuple[Picture, ...] = ()
    config: PlayerConfig | None = None
    """The configuration that the pictures were drawn for; None while they are only the bare frame."""
    probe: Probe | None = None
    events: "tuple[Event, ...]" = ()
    """The latest events of a live source."""
    tally: Tally | None = None
    """The main model's totals, if the configuration asks for it and a frame has been measured."""
    in_event: bool = False
    likelihoods: tuple[MeanLikelihood, ...] = ()
    """One for each side while two background models are compared."""
    playing: bool = False
    has_truth: bool = False
    problem: str = ""
    """What is wrong, in one line for the user."""
    read_error: BaseException | None = None
    """Why the source could not be read."""
    fps: float = 0.0
    milliseconds: float = 0.0
    """The mean cost of a frame."""
    dropped: int = 0

    @property
    def live(self) -> bool:
        return self.source is not None and self.source.live

    @property
    def seekable(self) -> bool:
        return self.source is not None and not self.source.live
