"""Telling from what the user typed which kind of source is meant."""

import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from bgsub_app.sources.base import Source
from bgsub_app.sources.faults import Unusable, naming_faults
from bgsub_app.sources.live import camera
from bgsub_app.sources.live.source import LiveSource
from bgsub_app.sources.live.stream import IsRecording, Stream
from bgsub_app.sources.pictures.files import IMAGE_SUFFIXES, TIFF_SUFFIXES, is_animated, list_pictures
from bgsub_app.sources.pictures.source import PictureFiles, TiffPages
from bgsub_app.sources.scenes import SCENES, SceneSource
from bgsub_app.sources.video.file import VideoFile
from bgsub_app.storage import AnyPath
from bgsub_app.urls import is_url, redact

# For finding videos in a folder. A file that is named outright is opened whatever its suffix.
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".qt", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".gif"}
    | {".mpg", ".mpeg", ".vob", ".m2v", ".ts", ".mts", ".m2ts", ".mod", ".tod", ".mxf", ".dv", ".dav"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".y4m"}
)


def open_source(
    spec: AnyPath | int,
    *,
    fps: float | None = None,
    resolution: tuple[int, int] | None = None,
    threads: int | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Source:
    """Open a video, picture, TIFF stack or folder of pictures; a camera by number or name; a URL; or "demo".

    `fps` states the frame rate of a recording, in place of its own times. `resolution` (width, height)
    chooses a camera's mode. `threads` limits those that decode a video. Opening a live source waits for
    its first picture, or until `cancelled()`. Raises SourceError, which names the source and the cause.
    """
    text = str(spec) if isinstance(spec, int) else os.fspath(spec)
    with naming_faults(redact(text) or '""'):
        if fps is not None and not 0 < fps < math.inf:
            raise Unusable(f"the frame rate must be above 0, not {fps}")
        if text.lower().startswith("file://"):
            return _open_path(Path(url2pathname(urlsplit(text).path)), fps, threads)
        if is_url(text):
            with suppress(IsRecording):
                return LiveSource(redact(text), Stream(text).connect, cancelled)
            return VideoFile(text, fps, threads)
        if text.partition(":")[0] == "demo" and not Path(text).is_file():
            return _open_scene(text.partition(":")[2] or "foliage")
        if text and not isinstance(spec, int) and Path(text).exists() and not Path(text).is_char_device():
            return _open_path(Path(text), fps, threads)
        which = _camera(text)
        return LiveSource(f"camera {which}", partial(camera.connect, which, resolution), cancelled)


def _open_scene(name: str) -> Source:
    if name not in SCENES:
        raise Unusable(f"there is no such scene; choose from {', '.join(SCENES)}")
    return SceneSource(name)


def _open_path(path: Path, fps: float | None, threads: int | None) -> Source:
    if path.is_dir():
        # ChangeDetection.net keeps a sequence's frames in "input", beside other pictures.
        pictures = list_pictures(path / "input" if (path / "groundtruth").is_dir() else path)
        if not pictures and any(file.suffix.lower() in VIDEO_SUFFIXES for file in path.iterdir()):
            raise Unusable("holds videos, not pictures: name one of them, or use `bgsub batch`")
        return PictureFiles(str(path), pictures, fps)
    if not path.is_file():
        raise Unusable("is no ordinary file")
    if not path.stat().st_size:
        raise Unusable("is empty")
    if path.suffix.lower() in TIFF_SUFFIXES:
        return TiffPages(path, fps)
    if path.suffix.lower() in IMAGE_SUFFIXES and not is_animated(path):
        return PictureFiles(str(path), [path], fps)
    return VideoFile(path, fps, threads)


def _camera(text: str) -> int | str:
    if number := re.fullmatch(r"(?:/dev/video)?(-?\d+)", os.path.realpath(text) if "/" in text else text):
        return int(number[1])
    if text and camera.cameras_named(text):
        return text
    if Path(text).suffix or Path(text).name != text:
        raise Unusable("there is no such file or folder")
    raise Unusable(f"there is no such file, folder or camera ({camera.cameras_found()})")
