"""Which alerts a camera sends, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from bgsub_app.alerts.hours import Hours
from bgsub_app.analysis.classification import classifier_for
from bgsub_app.errors import SettingsError, within
from bgsub_app.measures.geometry import measured_zones
from bgsub_app.patches.classifier import is_kept
from bgsub_app.settings import Settings
from bgsub_app.settings.shapes import STRICT

_Labels = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Rule(BaseModel):
    """An alert for an object that stays in a `zone` for `seconds`, or that crosses a `line`.

    Without a `direction` both count, and without `labels` every object does.
    """

    model_config = STRICT

    zone: str | None = None
    seconds: float | None = Field(None, gt=0, strict=True)
    line: str | None = None
    direction: str | None = None
    labels: _Labels = ()

    def check(self, settings: Settings) -> None:
        """Raise SettingsError if the rule could never be met under these settings."""
        if self.zone is not None:
            _check_known("zone", self.zone, [zone.name for zone in measured_zones(settings)])
        if self.seconds and self.seconds >= settings.rest_seconds:
            raise SettingsError(
                f"seconds: what keeps still is background after {settings.rest_seconds:g} s;"
                f" set the camera's rest_seconds above {self.seconds:g}"
            )
        if self.line is not None:
            directions = {line.name: line.direction_names for line in settings.lines}
            _check_known("line", self.line, list(directions))
            if self.direction is not None:
                _check_known("direction", self.direction, directions[self.line])
        if self.labels:
            if not (classifier := classifier_for(settings)):
                raise SettingsError(
                    "labels: needs the camera's `labels`, a file from `bgsub review`, or `detector`"
                )
            kept = [label for label in classifier.classes if is_kept(label, settings.keep)]
            for label in self.labels:
                _check_known("labels", label, kept)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = {key for key, value in self if value is not None} - {"labels"}
        if given not in ({"zone", "seconds"}, {"line"}, {"line", "direction"}):
            raise ValueError("needs either a `zone` and `seconds`, or a `line` and perhaps a `direction`")
        return self


@dataclass(frozen=True, kw_only=True)
class AlertPolicy:
    """What a camera sends beside `offline` and `online`, which always go.

    Parameters
    ----------
    events
        Whether each event gets a `start` and an `end`.
    rules
        For `dwell` and `crossing`.
    hours
        When any of these is sent.
    """

    events: bool = True
    rules: tuple[Rule, ...] = ()
    hours: Hours = field(default_factory=Hours)

    def check(self, settings: Settings) -> None:
        """Raise SettingsError, with its number, for a rule that could never be met under these settings."""
        for number, rule in enumerate(self.rules, 1):
            with within(f"alert {number}"):
                rule.check(settings)


def _check_known(key: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        choice = f"choose from {', '.join(map(repr, known))}" if known else "draw it first"
        raise SettingsError(f"{key}: there is no {name!r} to alert on; {choice}")
