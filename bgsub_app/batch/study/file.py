"""The study file: TOML, whose paths are relative to it."""

import os
from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from bgsub_app.batch.study.columns import check_columns
from bgsub_app.batch.study.study import Study, Trial
from bgsub_app.errors import SettingsError, within
from bgsub_app.outputs.text import seconds_in
from bgsub_app.settings import DRAWN, FILES, Settings, with_files_in
from bgsub_app.storage import (
    AnyPath,
    as_toml,
    atomic_write,
    check_format,
    check_replaceable,
    has_toml_list,
    is_saved_toml,
    read_toml,
)

FORMAT = 1
_KEYS = "format", "folder", "results", "columns", "settings", "videos"
_VIDEO_KEYS = "file", "start", "duration", "left_out", *DRAWN


def is_study_file(path: AnyPath) -> bool:
    """Whether this is a TOML file that lists videos, with or without mistakes."""
    return has_toml_list(path, "videos")


def is_saved_study(path: Path) -> bool:
    """Whether a study file is just as bgsub lays one out, and so holds no comment or other work by hand."""
    return is_study_file(path) and is_saved_toml(path)


def results_beside(path: Path) -> Path:
    """Where the results go if the study file does not say."""
    return path.with_name(f"{path.stem}-results")


def load_study(path: AnyPath) -> Study:
    """Read a study file. A mistake in it raises SettingsError, with its place."""
    values, whole = read_toml(path, "a study file"), Path(path).resolve()
    check_format(path, values.get("format", FORMAT), FORMAT)
    with within(str(path)):
        videos, columns = values.get("videos"), values.get("columns", [])
        if not (videos and _is_list_of(dict, videos)):
            raise SettingsError("lists no videos; a study has a table [[videos]] for each")
        _check_keys(values, _KEYS, "common settings go under [settings]")
        if not _is_list_of(str, columns):
            raise SettingsError('columns: must be a list of names, such as ["subject", "group"]')
        check_columns(columns, are_stored=True)
        with within("settings"):
            if not isinstance(common := values.get("settings", {}), dict):
                raise SettingsError("must be written as [settings]")
            settings = Settings(**with_files_in(common, whole.parent))
        return Study(
            folder=(whole.parent / _path(values, "folder", ".")).resolve(),
            results=(whole.parent / _path(values, "results", results_beside(whole).name)).resolve(),
            trials=tuple(_trial(number, video, columns) for number, video in enumerate(videos, 1)),
            columns=tuple(columns),
            settings=settings,
        )


def save_study(study: Study, path: AnyPath) -> None:
    """Write a study file. It replaces only a study file that bgsub wrote; any other raises OutputError."""
    check_replaceable(path, True, is_saved_study)
    text = as_toml(_values(study, Path(path).resolve().parent))
    with atomic_write(path) as file:
        file.write(text)


def _trial(number: int, video: dict[str, Any], columns: list[str]) -> Trial:
    with within(f"video {video['file']!r}" if isinstance(video.get("file"), str) else f"video {number}"):
        _check_keys(video, [*_VIDEO_KEYS, *columns], "a column of your own must be listed in `columns`")
        if not isinstance(left_out := video.get("left_out", False), bool):
            raise SettingsError(f"left_out: must be true or false, not {left_out!r}")
        drawn = Settings(**{key: video[key] for key in DRAWN if key in video})
        return Trial(
            file=_path(video, "file"),
            start=_seconds(video, "start") or 0.0,
            duration=_seconds(video, "duration"),
            values={name: _text(video, name) for name in columns if name in video},
            shapes={key: getattr(drawn, key) for key in DRAWN if key in video},
            left_out=left_out,
        )


def _check_keys(values: dict[str, Any], known: Collection[str], advice: str) -> None:
    for key in values:
        if key not in known:
            close = get_close_matches(key, known, 1, 0.75)
            raise SettingsError(f"unknown key {key!r}; {f'did you mean {close[0]!r}?' if close else advice}")


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)


def _path(values: dict[str, Any], key: str, default: str | None = None) -> str:
    """With `/`, so that a study from Windows runs anywhere."""
    if not isinstance(path := values.get(key, default), str) or "\0" in path:
        raise SettingsError(f"{key}: {'is missing' if path is None else 'must be a path, in quotes'}")
    return path.replace("\\", "/")


def _seconds(video: dict[str, Any], key: str) -> float | None:
    with within(key):
        return seconds_in(str(video[key])) if key in video else None


def _text(video: dict[str, Any], name: str) -> str:
    """A number or a date without quotes is taken for text too."""
    if isinstance(value := video[name], list | dict):
        raise SettingsError(f"{name}: must be text, in quotes")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _values(study: Study, home: Path) -> dict[str, Any]:
    """Shapes that all the videos share are written once, with the settings."""
    shapes = [study.shapes_of(trial) for trial in study.trials]
    own = [key for key in DRAWN if any(each[key] != shapes[0][key] for each in shapes)]
    shared = {key: value for each in shapes[:1] for key, value in each.items()}
    common = _chosen(study.settings.replace(**shared | {key: getattr(Settings(), key) for key in own}))
    for key in (*FILES, "detector_model"):
        if key in common and common[key] != "skin" and os.path.exists(common[key]):  # noqa: PTH110
            common[key] = _relative(Path(common[key]), home)
    videos = [
        _given({"file": trial.file, "start": trial.start, "duration": trial.duration})
        | _given({"left_out": trial.left_out} | {name: trial.values.get(name) for name in study.columns})
        | _chosen(Settings(**{key: drawn[key] for key in own}))
        for trial, drawn in zip(study.trials, shapes, strict=True)
    ]
    places = {"folder": _relative(study.folder, home), "results": _relative(study.results, home)}
    return {"format": FORMAT} | _given(
        places | {"columns": study.columns, "settings": common, "videos": videos}
    )


def _chosen(settings: Settings) -> dict[str, Any]:
    """Those that differ from the defaults."""
    defaults = Settings()
    changed = {key for key, value in settings if value != getattr(defaults, key)}
    return settings.model_dump(mode="json", include=changed, exclude_none=True)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _relative(path: Path, home: Path) -> str:
    with suppress(ValueError):  # on Windows, it may be on another drive
        return Path(os.path.relpath(path.resolve(), home)).as_posix()
    return path.resolve().as_posix()
