"""Editing a cameras file. An edit keeps the rest of the file, and never writes a mistake or a secret.

Each function raises SettingsError, or OutputError if the file cannot be written.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from tomlkit.exceptions import TOMLKitError

from bgsub_app.alerts.receivers import Receivers
from bgsub_app.errors import OutputError, SettingsError
from bgsub_app.settings import DRAWN, FILES, Settings
from bgsub_app.storage import atomic_write, read_limited
from bgsub_app.watch import toml_text
from bgsub_app.watch.addresses import VARIABLE, store_secrets, without_secrets
from bgsub_app.watch.config import FORMAT, WrittenFile

_NEW_FILE = f"format = {FORMAT}\n"


def read(path: Path) -> WrittenFile:
    """Load a cameras file. A file that does not exist yet is read as having no cameras."""
    return WrittenFile.load(path) if os.path.lexists(path) else WrittenFile(path, {})


def save_camera_settings(path: Path, camera: str, settings: Settings) -> None:
    """Store a camera's tuning and shapes, as far as they differ from what it inherits."""
    _save_settings(path, camera, settings, Settings.model_fields)


def save_shapes(path: Path, camera: str, settings: Settings) -> None:
    """Store only a camera's zones, lines and scale."""
    _save_settings(path, camera, settings, DRAWN)


def set_camera(path: Path, camera: str | None, name: str, source: str) -> list[str]:
    """Give a camera this name and source. If `camera` is None, add a camera.

    Returns the variables that now stand for secrets, and whose values no key store took.
    """
    file = read(path)
    place = None if camera is None else file.place_of(camera)
    old = {} if place is None else file.tables[place]
    keys, secrets = {"name": name}, dict[str, str]()
    if source != str(old.get("source")):
        taken = file.variables - set(VARIABLE.findall(str(old.get("source"))))
        keys["source"], secrets = without_secrets(source, name, taken)
    if place is None:
        _rewrite(path, lambda text: toml_text.with_camera(text, keys))
    else:
        _rewrite(path, lambda text: toml_text.with_camera_keys(text, place, keys))
    return store_secrets(keys.get("source", ""), secrets)


def remove_camera(path: Path, camera: str) -> None:
    place = read(path).place_of(camera)
    _rewrite(path, lambda text: toml_text.without_camera(text, place))


def set_alerts(path: Path, *, webhook: str, mqtt: str, hours: str) -> list[str]:
    """Say where and when alerts go; an empty text is nowhere, or always. Returns what `set_camera` does."""
    file, changes, secrets = read(path), dict[str, Any](), dict[str, dict[str, str]]()
    for key, typed in ("webhook", webhook), ("mqtt", mqtt):
        if typed != (old := file.values.get(key, "")):
            if typed and not VARIABLE.search(typed):
                Receivers(**dict[str, Any]({key: typed}))
            taken = file.variables - set(VARIABLE.findall(old))
            address, secrets[key] = without_secrets(typed, key, taken, is_webhook=key == "webhook")
            changes[key] = address or None
    if hours != file.hours:
        spans = [span.strip() for span in hours.split(",")]
        changes["alert_hours"] = spans if len(spans) > 1 else hours or None
    _rewrite(path, lambda text: toml_text.with_keys(text, changes))
    return [name for key, values in secrets.items() for name in store_secrets(changes[key] or "", values)]


def _save_settings(path: Path, camera: str, settings: Settings, keys: Iterable[str]) -> None:
    file = WrittenFile.load(path)
    place = file.place_of(camera)
    before, inherited = file.cameras[place].settings, file.inherited_settings(place)
    changes = {
        key: None if value == getattr(inherited, key) else _as_toml(key, value)
        for key in keys
        if (value := getattr(settings, key)) != getattr(before, key)
    }
    if changes:
        _rewrite(path, lambda text: toml_text.with_camera_keys(text, place, changes))


def _as_toml(key: str, value: object) -> object:
    if isinstance(value, tuple):
        return [_as_toml("", each) for each in value]
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if key in FILES and isinstance(value, str) and (key, value) != ("color_model", "skin"):
        return str(Path(value).absolute())  # or it would be looked for beside the cameras file
    return False if value is None else value


def _rewrite(path: Path, edit: Callable[[str], str]) -> None:
    try:
        text = edit(read_limited(path).decode() if os.path.lexists(path) else _NEW_FILE)
    except SettingsError:
        raise
    except (ValueError, TOMLKitError):
        raise SettingsError(f"{path}: is laid out in a way that bgsub cannot edit") from None
    WrittenFile(path, toml_text.values_in(text))  # else the watch would not start again
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{path.parent}: cannot be made: {error.strerror}") from None
    with atomic_write(path) as file:
        file.write(text.encode())
