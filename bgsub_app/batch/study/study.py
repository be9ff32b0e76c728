"""A study and its trials, as immutable values."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, Self

from bgsub_app.batch.study.columns import check_columns
from bgsub_app.errors import SettingsError
from bgsub_app.settings import DRAWN, Settings


@dataclass(frozen=True)
class Trial:
    """One video of a study.

    Parameters
    ----------
    file
        Its path within the study's folder, with `/`.
    start, duration
        The span to analyse, in seconds. Without a duration it lasts to the video's end.
    values
        The text in the user's columns, by their names.
    shapes
        Any of `zones`, `lines` and `calibration`, in place of those of the study's settings.
    left_out
        Whether it is neither analysed nor listed in the tables.
    """

    file: str
    start: float = 0.0
    duration: float | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    shapes: Mapping[str, Any] = field(default_factory=dict)
    left_out: bool = False

    def __post_init__(self) -> None:
        path = PurePosixPath(self.file)
        # The path also names the folder of the video's results.
        if not path.name or ".." in path.parts or PureWindowsPath(self.file).anchor or "\0" in self.file:
            raise SettingsError("file: must be a path within the videos' folder, which `folder` may name")
        if not 0 <= self.start < math.inf:
            raise SettingsError(f"start: must be 0 or more, not {self.start:g}")
        if self.duration is not None and not 0 < self.duration < math.inf:
            raise SettingsError(f"duration: must be above 0, not {self.duration:g}")
        object.__setattr__(self, "file", path.as_posix())

    @property
    def end(self) -> float | None:
        """Where the span ends, in seconds from the video's first frame."""
        return None if self.duration is None else self.start + self.duration


@dataclass(frozen=True)
class Study:
    """Videos that are analysed alike and tabulated together.

    Parameters
    ----------
    folder
        Where the videos are.
    results
        The folder for the results.
    trials
        In the order of the tidy table.
    columns
        The names of the user's own columns, such as subject and group.
    settings
        What all the trials have in common.
    """

    folder: Path
    results: Path
    trials: tuple[Trial, ...] = ()
    columns: tuple[str, ...] = ()
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        check_columns(self.columns, are_stored=True)
        for file, count in Counter(trial.file for trial in self.trials).items():
            if count > 1:
                raise SettingsError(f"video {file!r}: is listed {count} times")

    @property
    def included(self) -> list[Trial]:
        """The trials that are not left out."""
        return [trial for trial in self.trials if not trial.left_out]

    def settings_of(self, trial: Trial) -> Settings:
        """The common settings, with the trial's own shapes."""
        return self.settings.replace(**trial.shapes)

    def shapes_of(self, trial: Trial) -> dict[str, Any]:
        """The zones, lines and scale that hold for a trial, as fields of `Settings`."""
        return {key: trial.shapes.get(key, getattr(self.settings, key)) for key in DRAWN}

    def values_by_video(self) -> dict[str, dict[str, str]]:
        """The text in each of the user's columns, for each included trial."""
        return {
            trial.file: {name: trial.values.get(name, "") for name in self.columns} for trial in self.included
        }

    def with_trials(self, numbers: Collection[int], **changes: Any) -> Self:
        """A copy in which some fields of the trials at these places are changed."""
        trials = (replace(each, **changes) if n in numbers else each for n, each in enumerate(self.trials))
        return replace(self, trials=tuple(trials))

    def with_text(self, numbers: Collection[int], column: str, text: str) -> Self:
        """A copy with this text in one of the user's columns, for the trials at these places."""
        trials = (
            replace(each, values={**each.values, column: text}) if n in numbers else each
            for n, each in enumerate(self.trials)
        )
        return replace(self, trials=tuple(trials))

    def with_settings(self, **changes: Any) -> Self:
        """A copy with other common settings. Shapes among them replace each trial's own."""
        trials = (
            replace(each, shapes={key: value for key, value in each.shapes.items() if key not in changes})
            for each in self.trials
        )
        return replace(self, settings=self.settings.replace(**changes), trials=tuple(trials))

    def without_column(self, name: str) -> Self:
        """A copy without one of the user's columns, and without the text in it."""
        trials = (
            replace(each, values={key: text for key, text in each.values.items() if key != name})
            for each in self.trials
        )
        return replace(self, columns=tuple(key for key in self.columns if key != name), trials=tuple(trials))
