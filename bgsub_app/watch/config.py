"""The cameras file: which sources to watch, with which settings, where alerts go, and what is kept."""

import os
import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bgsub_app.alerts.hours import Hours
from bgsub_app.alerts.receivers import Receivers, split_command
from bgsub_app.alerts.rules import AlertPolicy, Rule
from bgsub_app.errors import SettingsError, within
from bgsub_app.presets import PRESETS
from bgsub_app.settings import Settings, with_files_in
from bgsub_app.storage import AnyPath, check_format, has_toml_list, read_toml
from bgsub_app.urls import is_url
from bgsub_app.watch.addresses import VARIABLE, filled

FORMAT = 1

# A name is also a folder's, on any system.
_NAME = re.compile(
    r'(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|[. ])[^<>:"/\\|?*\x00-\x1f\x7f]{1,60}(?<![. ])',
    re.IGNORECASE,
)
_NO_CAMERA = "names no camera; each begins with a line [[cameras]]"
_Limit = Annotated[float, Field(gt=0, le=1e5, allow_inf_nan=False)]


class _SharedKeys(BaseModel):
    """What may stand at the top of the file and in a camera, beside the fields of `Settings`."""

    model_config = ConfigDict(strict=True)

    preset: str | None = None
    settings: str | None = None
    clips: bool = True
    alert_events: bool = True
    alert_hours: str | list[str] = "00:00-24:00"


class _FileKeys(_SharedKeys):
    format: Any = FORMAT
    cameras: list[dict[str, Any]] = []
    webhook: str | None = None
    mqtt: str | None = None
    command: str | list[str] = []
    keep_days: _Limit | None = None
    keep_gigabytes: _Limit | None = None


class _CameraKeys(_SharedKeys):
    name: str
    source: str | int
    record: str | None = None
    resolution: str | None = None
    alerts: list[dict[str, Any]] = []


_Model = TypeVar("_Model", bound=BaseModel)


@dataclass(frozen=True, kw_only=True)
class Camera:
    """One camera. `source` and `record` hold any password: show them only through `urls.redact`.

    Parameters
    ----------
    source
        What is analysed, as `open_source` takes it.
    record
        A stream to cut clips from, in place of the source.
    resolution
        A webcam's mode, as width and height.
    clips
        Whether each event gets a clip.
    alerts
        Which alerts it sends, and when.
    """

    name: str
    source: str = field(repr=False)
    settings: Settings = field(default_factory=Settings)
    record: str | None = field(default=None, repr=False)
    resolution: tuple[int, int] | None = None
    clips: bool = True
    alerts: AlertPolicy = field(default_factory=AlertPolicy)


@dataclass(frozen=True, kw_only=True)
class CamerasFile:
    """The cameras, the receivers of alerts and the limits on the disk that a cameras file gives."""

    path: Path
    cameras: tuple[Camera, ...]
    receivers: Receivers = field(default_factory=Receivers)
    keep_days: float | None = None
    keep_gigabytes: float | None = None

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Read the file, and fill in each `${NAME}` from the environment or the system's key store.

        Raises SettingsError.
        """
        file = WrittenFile.load(path)
        if not file.cameras:
            raise SettingsError(f"{path}: {_NO_CAMERA}")
        return cls(
            path=Path(path),
            cameras=tuple(map(file.with_secrets, file.cameras)),
            receivers=file.receivers(),
            keep_days=file.keys.keep_days,
            keep_gigabytes=file.keys.keep_gigabytes,
        )


class WrittenFile:
    """A cameras file that may have no camera yet, with each `${NAME}` as it stands. Raises SettingsError.

    Only `with_secrets` and `receivers` ask the key store, and may block while the user unlocks it.
    """

    def __init__(self, path: AnyPath, values: dict[str, Any]) -> None:
        self.path, self.values, self._folder = path, values, Path(path).resolve().parent
        check_format(path, values.get("format", FORMAT), FORMAT)
        with within(path):
            if not isinstance(values.get("cameras", []), list):
                raise SettingsError(_NO_CAMERA)
            self.keys = top = _keys(_FileKeys, values)
            self.tables = top.cameras
            self._defaults = _chosen_settings(top, values, self._folder)
            Settings(**self._defaults)  # so that a fault in the shared settings is not blamed on a camera
            _hours(top)
            self.command = split_command(top.command) if isinstance(top.command, str) else top.command
            cameras: dict[str, Camera] = {}
            for number, table in enumerate(top.cameras, 1):
                with within(f"camera {table.get('name', number)!r}"):
                    camera = _camera(table, top, self._defaults, self._folder)
                    if cameras.setdefault(camera.name.casefold(), camera) is not camera:
                        raise SettingsError("another camera has the same name")
        self.cameras = tuple(cameras.values())

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        return cls(path, read_toml(path, "a cameras file"))

    @property
    def variables(self) -> frozenset[str]:
        """The names of the variables in the file's addresses."""
        addresses = [table.get(key) for table in self.tables for key in ("source", "record")]
        return frozenset(VARIABLE.findall(str([*addresses, self.keys.webhook, self.keys.mqtt])))

    @property
    def hours(self) -> str:
        """The common `alert_hours`, joined by commas; empty if there are none."""
        hours = self.values.get("alert_hours", "")
        return hours if isinstance(hours, str) else ", ".join(hours)

    def place_of(self, camera: str) -> int:
        names = [each.name for each in self.cameras]
        if camera not in names:
            raise SettingsError(f"{self.path}: has no camera {camera!r}")
        return names.index(camera)

    def inherited_settings(self, place: int) -> Settings:
        """What a camera has from the top of the file, and from its own preset and settings file."""
        keys = _keys(_CameraKeys, self.tables[place])
        return Settings(**self._defaults | _chosen_settings(keys, {}, self._folder))

    def with_secrets(self, camera: Camera) -> Camera:
        """A copy of one of `cameras` with its secrets filled in, ready to be opened."""
        with within(f"{self.path}: camera {camera.name!r}"):
            source, record = filled(camera.source), camera.record and filled(camera.record)
            if not source:
                raise SettingsError("source: is empty")
            if record is not None and not is_url(record):
                raise SettingsError("record: must be the address of a stream, such as rtsp://HOST/main")
        beside = self._folder / source
        is_beside = not (is_url(source) or source.isdigit()) and os.path.isfile(beside)  # noqa: PTH113
        return replace(camera, source=str(beside) if is_beside else source, record=record)

    def receivers(self) -> Receivers:
        with within(self.path):
            return Receivers(
                webhook=self.keys.webhook and filled(self.keys.webhook),
                mqtt=self.keys.mqtt and filled(self.keys.mqtt),
                command=self.command,
                folder=self._folder,
                secret_variables=self.variables,
            )


def is_cameras_file(path: AnyPath) -> bool:
    """Whether this is a TOML file that lists cameras, with or without mistakes."""
    return has_toml_list(path, "cameras")


def _camera(table: dict[str, Any], top: _FileKeys, defaults: dict[str, Any], folder: Path) -> Camera:
    keys = _keys(_CameraKeys, top.model_dump(include={"clips", "alert_events", "alert_hours"}) | table)
    if not _NAME.fullmatch(keys.name):
        raise SettingsError('its name must suit a folder: up to 60 characters, and none of <>:"/\\|?*')
    size = re.fullmatch(r"([1-9]\d*)[xX\N{MULTIPLICATION SIGN}]([1-9]\d*)", keys.resolution or "")
    if keys.resolution is not None and not size:
        raise SettingsError('resolution: must be like "1280x720"')
    settings = Settings(**defaults | _chosen_settings(keys, table, folder))
    rules = tuple(_rule(number, each) for number, each in enumerate(keys.alerts, 1))
    alerts = AlertPolicy(events=keys.alert_events, rules=rules, hours=_hours(keys))
    alerts.check(settings)
    return Camera(
        name=keys.name,
        source=str(keys.source),
        settings=settings,
        record=keys.record,
        resolution=(int(size[1]), int(size[2])) if size else None,
        clips=keys.clips,
        alerts=alerts,
    )


def _hours(keys: _SharedKeys) -> Hours:
    with within("alert_hours"):
        return Hours.parse(keys.alert_hours)


def _rule(number: int, table: dict[str, Any]) -> Rule:
    with within(f"alert {number}"):
        for key in (key for key in table if key not in Rule.model_fields):
            if key in {*_FileKeys.model_fields, *_CameraKeys.model_fields, *Settings.model_fields}:
                raise SettingsError(f"{key}: is not a setting of an alert; move it above [[cameras.alerts]]")
            raise _unknown(key, list(Rule.model_fields))
        return _validated(Rule, table)


def _keys(kind: type[_Model], table: dict[str, Any]) -> _Model:
    """The table's keys, validated as `kind`. No message quotes a value, which may hold a password."""
    known = [*kind.model_fields, *Settings.model_fields]
    if "alerts" in table and not (kind is _CameraKeys and isinstance(table["alerts"], list)):
        raise SettingsError("alerts: each begins with a line [[cameras.alerts]], below its camera")
    for key in (key for key in table if key not in known):
        if key in _FileKeys.model_fields:
            raise SettingsError(f"{key}: is for all cameras; move it above the first [[cameras]]")
        if key in _CameraKeys.model_fields:
            raise SettingsError(f"{key}: belongs to a camera; move it below its [[cameras]]")
        raise _unknown(key, known)
    return _validated(kind, table)


def _unknown(key: str, known: list[str]) -> SettingsError:
    close = get_close_matches(key, known, 1)
    return SettingsError(f"unknown setting {key!r}" + (f"; did you mean {close[0]!r}?" if close else ""))


def _validated(kind: type[_Model], table: dict[str, Any]) -> _Model:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = "is missing" if fault["type"] == "missing" else fault["msg"].replace("Input should", "must")
        place = f"{fault['loc'][0]}: " if fault["loc"] else ""
        raise SettingsError(place + reason.removeprefix("Value error, ")) from None


def _chosen_settings(keys: _SharedKeys, table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The preset, then the settings file over it, then the table's own keys, where `false` means none."""
    if keys.preset is not None and keys.preset not in PRESETS:
        raise SettingsError(f"unknown preset {keys.preset!r}; known are {', '.join(PRESETS)}")
    chosen = dict(PRESETS[keys.preset]) if keys.preset else {}
    if keys.settings:
        chosen |= Settings.load(folder / keys.settings).model_dump(exclude_unset=True)
    own = {key: table[key] for key in table.keys() & Settings.model_fields.keys()}
    unset = [key for key in own if own[key] is False and Settings.model_fields[key].default is None]
    return chosen | with_files_in(own, folder) | dict.fromkeys(unset)
