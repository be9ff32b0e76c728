"""What to read and what to keep, as opposed to the settings, which say how to analyse it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from bgsub_app.errors import SettingsError
from bgsub_app.results.folder import Save


@dataclass(frozen=True, kw_only=True)
class Options:
    """`start` and `end` are seconds from the first frame. `fps` and `resolution` go to `open_source`."""

    save: tuple[Save, ...] = ()
    start: float = 0.0
    end: float | None = None
    fps: float | None = None
    resolution: tuple[int, int] | None = None
    load_model: Path | None = None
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
