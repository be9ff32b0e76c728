"""Every parameter, declared once. Flags, TOML keys, sliders and the docs' table derive from here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from bgsub_app.errors import SettingsError, within
from bgsub_app.settings.shapes import STRICT, Calibration, Line, Zone
from bgsub_app.storage import AnyPath, as_toml, atomic_write, check_format, is_saved_toml, read_toml

__all__ = ["DRAWN", "FILES", "MEASURING", "Calibration", "Line", "Settings", "Zone", "with_files_in"]

FORMAT = 1
DRAWN = "zones", "lines", "calibration"  # these have no flag and no generated control
FILES = "weights", "color_model", "labels"  # these name a file
# What the measures follow. These can be applied to stored tracks.
MEASURING = *DRAWN, "bin_seconds", "anchor", "smooth_seconds", "still_speed", "freeze_seconds"

_MOVE_UP = "move it above the first [[zones]], [[lines]] or [calibration]"
_TABLES: dict[str, tuple[type[BaseModel], str]] = {
    "zones": (Zone, "zone"),
    "lines": (Line, "counting line"),
    "calibration": (Calibration, "calibration"),
}
LONGEST_REST = 86_400  # seconds


def _setting(
    default: object, group: str, text: str, *, log: bool = False, unit: str = "", **bounds: Any
) -> Any:
    extra: dict[str, Any] = {"group": group, "log": log, "unit": unit}
    return Field(default, description=text, json_schema_extra=extra, **bounds)


class Settings(BaseModel):
    """One immutable choice of all parameters. None means automatic."""

    model_config = STRICT

    prior: float = _setting(
        0.05,
        "Decision",
        "How likely a pixel is to be foreground before it is seen.",
        ge=0.0001,
        le=0.9999,
        log=True,
    )
    threshold: float = _setting(
        0.5, "Decision", "The probability above which a pixel is in the mask.", ge=0.001, le=0.999
    )

    model: Literal["gaussian", "mixture", "none"] = _setting(
        "mixture",
        "Background",
        "One Gaussian for each pixel, a mixture (for foliage and water), or none (colour alone).",
    )
    components: int = _setting(3, "Background", "How many Gaussians each pixel's mixture has.", ge=2, le=8)
    learning_rate: float = _setting(
        0.01, "Background", "How far the model moves in 1/25 s; 0 freezes it.", ge=0, le=1, log=True
    )
    noise: float = _setting(
        2.0, "Background", "The least spread of a component, in grey levels.", ge=0.5, le=30, log=True
    )
    min_weight: float = _setting(
        0.1,
        "Background",
        "The share of the time for which a component must be seen to be background.",
        ge=0.001,
        le=0.5,
        log=True,
    )
    refine: bool = _setting(
        True, "Background", "Weigh each pixel in context. Off gives the bare per-pixel Bayes rule."
    )
    rest_seconds: float = _setting(
        60.0,
        "Background",
        "Seconds for which an object that stops stays foreground.",
        unit="s",
        ge=0.4,
        le=LONGEST_REST,
        log=True,
    )
    warm_start: bool = _setting(
        True, "Background", "Work out a recording's empty scene from all of it before starting."
    )
    weights: str | None = _setting(None, "Background", "A file of context weights from `bgsub fit`.")

    color_model: str | None = _setting(
        None, "Colour", "Count only this colour: `skin`, or a file from `bgsub teach`."
    )
    color_prior: float = _setting(
        0.5, "Colour", "How likely a moving pixel is to be of the taught kind.", ge=0.0001, le=0.9999
    )

    objects: int | None = _setting(
        None, "Tracking", "Exactly so many objects are always in view, as animals in an arena.", ge=1, le=100
    )

    min_area: float = _setting(
        0.00004, "Events", "The smallest object, as a share of the frame.", ge=0, le=0.5, log=True
    )
    track_gap: float = _setting(
        1.0, "Events", "Seconds for which a lost object keeps its track.", unit="s", ge=0, le=60
    )
    min_event: float = _setting(
        0.5,
        "Events",
        "Seconds for which one object must be seen to make an event.",
        unit="s",
        ge=0,
        le=600,
        log=True,
    )
    event_gap: float = _setting(
        1.5, "Events", "Events closer than this many seconds are joined.", unit="s", ge=0, le=600, log=True
    )
    still_seconds: float = _setting(
        10.0,
        "Events",
        "An event ends once its objects have been still for this many seconds.",
        unit="s",
        ge=1,
        le=86_400,
        log=True,
    )
    lead_in: float = _setting(1.0, "Events", "Seconds of a clip before its event.", unit="s", ge=0, le=60)
    lead_out: float = _setting(1.0, "Events", "Seconds of a clip after its event.", unit="s", ge=0, le=60)

    bin_seconds: float = _setting(
        60.0,
        "Measures",
        "The length of the time bins of measures and counts, in seconds.",
        unit="s",
        ge=1,
        le=86_400,
        log=True,
    )
    anchor: Literal["centre", "bottom"] = _setting(
        "centre", "Measures", "An object's position: its centre, or the bottom, where it meets the ground."
    )
    smooth_seconds: float = _setting(
        0.3, "Measures", "Seconds over which a path is smoothed.", unit="s", ge=0, le=10, log=True
    )
    still_speed: float = _setting(
        0.1,
        "Measures",
        "An object is still below this speed, in its own lengths a second.",
        unit="lengths/s",
        ge=0,
        le=10,
        log=True,
    )
    freeze_seconds: float = _setting(
        1.0,
        "Measures",
        "Seconds for which an object must keep its place and shape to be freezing.",
        unit="s",
        ge=0.1,
        le=600,
        log=True,
    )

    detector: bool = _setting(
        False,
        "Labels",
        "Label people, vehicles and animals with a pretrained model. Needs the extra `detect`.",
    )
    detector_model: str = _setting(
        "google/siglip-base-patch16-224",
        "Labels",
        "The pretrained model: a SigLIP's name on Hugging Face, or its folder.",
    )
    labels: str | None = _setting(
        None, "Labels", "A file from `bgsub review` or `bgsub teach` that labels each track."
    )
    keep: tuple[str, ...] = _setting(
        (), "Labels", "Only tracks with these labels count. Unset, all do but `never this`."
    )

    scale: float | None = _setting(
        None,
        "Speed",
        "Working size over input size; 1 is every pixel. Automatic shrinks large frames.",
        ge=0.02,
        le=1,
        log=True,
    )
    threads: int | None = _setting(
        None,
        "Speed",
        "Threads for the model. Automatic is one for two processors, and at most 8.",
        ge=1,
        le=64,
    )

    zones: tuple[Zone, ...] = _setting(
        (), "Drawn", "Areas to measure in, to ignore, to watch, or with a prior of their own."
    )
    lines: tuple[Line, ...] = _setting((), "Drawn", "Lines at which objects are counted, by direction.")
    calibration: Calibration | None = _setting(
        None, "Drawn", "Real units, from two points and a length or from four points on the ground."
    )

    def __init__(self, /, **values: Any) -> None:
        with _explained():
            super().__init__(**values)

    @field_validator("zones", "lines")
    @classmethod
    def _names_differ(cls, shapes: tuple[Zone | Line, ...], info: ValidationInfo) -> tuple[Zone | Line, ...]:
        if len({shape.name for shape in shapes}) < len(shapes):
            raise ValueError(f"two {info.field_name} have the same name")
        return shapes

    @field_validator("keep", mode="before")
    @classmethod
    def _one_label_is_a_list(cls, keep: Any) -> Any:
        return (keep,) if isinstance(keep, str) else keep

    @property
    def is_for_measuring(self) -> bool:
        """Whether the user has asked for measures or counts, which then lead the pages."""
        has_zone = any(zone.kind in ("measure", "arena") for zone in self.zones)
        return bool(has_zone or self.lines or self.calibration or self.objects)

    @property
    def arenas(self) -> tuple[Zone, ...]:
        """The zones that hold their own animals."""
        return tuple(zone for zone in self.zones if zone.kind == "arena")

    @property
    def population(self) -> int:
        """How many animals are always in view: those of all arenas, or else `objects`. 0 if unknown."""
        return sum(zone.population for zone in self.zones) or self.objects or 0

    @property
    def longest_rest(self) -> float:
        """`rest_seconds`, but a known number of animals may sleep for as long as they like."""
        return LONGEST_REST if self.population else self.rest_seconds

    def replace(self, /, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**(dict(self) | changes))

    def save(self, path: AnyPath) -> None:
        """Write a TOML file that `load` and `--settings` read."""
        with atomic_write(path) as file:
            # An empty list would clash with a [[lines]] or [[zones]] that the user adds to the file.
            values = {key: value for key, value in self.model_dump(exclude_none=True).items() if value != ()}
            file.write(as_toml({"format": FORMAT} | values))

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Read a TOML file. Files that it names are found relative to it."""
        values = read_toml(path)
        check_format(path, values.pop("format", FORMAT), FORMAT)
        values = with_files_in(values, Path(path).resolve().parent)
        with within(path):
            settings = cls(**_upgraded(values))
        _check_last_line(path, values)
        return settings


def _upgraded(values: Any) -> Any:
    """Files of 0.1.0 count the rest in frames, which are taken at 25 a second."""
    if isinstance(values, dict) and isinstance(values.get("rest_frames"), int | float):
        values = dict(values)
        values["rest_seconds"] = values.pop("rest_frames") / 25
    return values


StoredSettings = Annotated[Settings, BeforeValidator(_upgraded)]
"""The type of the settings within a file that any release may have written."""


def with_files_in(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Settings as read from a file in `folder`, with the files that they name found from there."""
    named = (key for key in FILES if isinstance(values.get(key), str))
    found = {key: str(folder / values[key]) for key in named if (key, values[key]) != ("color_model", "skin")}
    if isinstance(model := values.get("detector_model"), str) and model and os.path.isdir(folder / model):  # noqa: PTH112
        found["detector_model"] = str(folder / model)
    return values | found


def _check_last_line(path: AnyPath, values: dict[str, Any]) -> None:
    """In TOML a line added at the end belongs to the last zone, and `prior` is valid in both places."""
    zone = (values.get("zones") or [{}])[-1]
    if list(zone)[-1:] != ["prior"] or zone.get("kind") == "prior":
        return
    # Releases from before `still_seconds` saved a zone's own prior last.
    if "prior" in values and "still_seconds" not in values and is_saved_toml(Path(path)):
        return
    remedy = "move it above the zone's points" if "kind" in zone else 'add kind = "prior"'
    raise SettingsError(
        f"{path}: the last `prior` belongs to zone {zone['name']!r}. If it is for the whole frame,"
        f" {_MOVE_UP}; if it is for that zone, {remedy}"
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise SettingsError(_explain(error.errors()[0])) from None


def _explain(fault: ErrorDetails) -> str:
    name, *inner = map(str, fault["loc"])
    table, noun = _TABLES.get(name, (Settings, ""))
    if not noun:
        inner = []
    elif inner and inner[0].isdigit():
        name = f"{noun} {int(inner.pop(0)) + 1}"
    name += f": {inner[0]}" if inner else ""
    if fault["type"] == "extra_forbidden":
        if inner and inner[0] in ("format", *Settings.model_fields):
            return f"{name}: is not a setting of a {noun}; {_MOVE_UP}"
        known = list(table.model_fields)
        close = get_close_matches(str(fault["loc"][-1]), known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"known are {', '.join(known)}"
        return f"unknown setting {name!r}; {hint}"
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    reason = "is missing" if fault["type"] == "missing" else reason
    if inner[:1] == ["points"] and len(inner) > 1:
        reason = "must be pairs of shares of the frame's width and height, from 0 to 1"
    elif noun and len(fault["loc"]) == 1 and fault["type"] in ("tuple_type", "model_type"):
        reason = f"must be written as {'[calibration]' if table is Calibration else f'[[{name}]]'}"
    given = fault["input"]
    return f"{name}: {reason}" + (f", not {given!r}" if isinstance(given, str | int | float) else "")
