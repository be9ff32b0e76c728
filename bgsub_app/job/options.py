"""What to read and what to keep, as opposed to the settings, which say how to analyse it."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import get_args

from bgsub_app.errors import SettingsError
from bgsub_app.outputs.drawing import OverlayStyle
from bgsub_app.results.folder import Save


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a job reads and keeps.

    Parameters
    ----------
    save
        The files to write beside the report and the tables.
    start, end
        The span to analyse, in seconds from the first frame.
    fps, resolution, recorded_at
        As for `open_source`.
    load_model
        A saved background model to go on from, in place of a new one.
    neighbours
        Other clips that may show the same scene, nearest first, for a new model to initialise from.
    style
        How the overlay video is drawn.
    overwrite
        Whether bgsub's own earlier results in the folder may be replaced.
    """

    save: tuple[Save, ...] = ()
    start: float = 0.0
    end: float | None = None
    fps: float | None = None
    resolution: tuple[int, int] | None = None
    recorded_at: datetime | None = None
    load_model: Path | None = None
    neighbours: tuple[Path, ...] = ()
    style: OverlayStyle = field(default_factory=OverlayStyle)
    overwrite: bool = False

    def __post_init__(self) -> None:
        for name in self.save:
            if name not in get_args(Save):
                raise SettingsError(f"cannot save {name!r}; known are {', '.join(get_args(Save))}")
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise SettingsError(f"fps: must be above 0, not {self.fps:g}")
        if not self.start >= 0:
            raise SettingsError(f"start: must be 0 or more, not {self.start:g}")
        if self.end is not None and not self.end > self.start:
            raise SettingsError(f"end: must be after the start at {self.start:g} s, not {self.end:g}")
