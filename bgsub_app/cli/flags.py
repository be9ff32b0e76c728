"""Flags that several commands share. A command takes `flags: SettingsFlags = NO_FLAGS`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from bgsub_app.errors import SettingsError
from bgsub_app.presets import PRESETS
from bgsub_app.settings import DRAWN, MEASURING, Settings

Switch = Annotated[bool, Parameter(negative=(), show_default=False)]

_FIELDS: dict[str, Any] = {name: info for name, info in Settings.model_fields.items() if name not in DRAWN}
_TITLES = dict.fromkeys(["Stored", *(info.json_schema_extra["group"] for info in _FIELDS.values())])
_GROUPS = {title: Group.create_ordered(f"{title} settings") for title in _TITLES}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class _SettingsFile:
    settings: Annotated[
        Path | None,
        Parameter(
            group=_GROUPS["Stored"],
            help="A TOML file of settings, zones, lines and a scale. Flags win over it.",
        ),
    ] = None

    def changes(self) -> dict[str, Any]:
        """What the user chose: the file, then the flags over it."""
        chosen = Settings.load(self.settings).model_dump(exclude_unset=True) if self.settings else {}
        return chosen | {
            name: value for name, value in vars(self).items() if name in _FIELDS and value is not None
        }


@dataclass(frozen=True, kw_only=True)
class _StoredSettings(_SettingsFile):
    preset: Annotated[
        str | None, Parameter(group=_GROUPS["Stored"], help=f"A starting point: {', '.join(PRESETS)}.")
    ] = None

    def changes(self) -> dict[str, Any]:
        """What the user chose: the preset, then the file over it, then the flags over both."""
        if self.preset is not None and self.preset not in PRESETS:
            raise SettingsError(f"unknown preset {self.preset!r}; known are {', '.join(PRESETS)}")
        return (PRESETS[self.preset] if self.preset else {}) | super().changes()

    def resolve(self, base: Settings | None = None) -> Settings:
        return (base or Settings()).replace(**self.changes())


def _flag(name: str) -> tuple[str, Any, Any]:
    """A setting as a flag that is None unless given, so that it overrides only then."""
    info = _FIELDS[name]
    text = info.description + ("" if info.default in (None, ()) else f" [default: {info.default}]")
    group = _GROUPS[info.json_schema_extra["group"]]
    parameter = Parameter(group=group, help=text, consume_multiple=info.default == (), negative_iterable=())
    return name, Annotated[info.annotation | None, parameter], field(default=None)


def _with_flags(title: str, base: type, names: Iterable[str]) -> type:
    namespace = {"__module__": __name__}
    return make_dataclass(
        title, map(_flag, names), bases=(base,), namespace=namespace, frozen=True, kw_only=True
    )


if TYPE_CHECKING:
    SettingsFlags = _StoredSettings
    MeasuringFlags = _SettingsFile
else:
    SettingsFlags = _with_flags("SettingsFlags", _StoredSettings, _FIELDS)
    MeasuringFlags = _with_flags("MeasuringFlags", _SettingsFile, filter(_FIELDS.__contains__, MEASURING))

NO_FLAGS = SettingsFlags()
NO_MEASURING_FLAGS = MeasuringFlags()
