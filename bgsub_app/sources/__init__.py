"""Where frames come from: files, folders, cameras, streams and generated scenes."""

from pathlib import Path

from bgsub_app.sources.ahead import read_ahead
from bgsub_app.sources.base import Frame, Source
from bgsub_app.sources.urls import redact
from bgsub_app.sources.video import VideoFile
from bgsub_app.storage import AnyPath

__all__ = ["Frame", "Source", "open_source", "read_ahead", "redact"]


def open_source(
    spec: AnyPath | int, *, fps: float | None = None, resolution: tuple[int, int] | None = None
) -> Source:
    name, _, scene = str(spec).partition(":")
    if name == "demo":
        from bgsub_app.sources.scenes import SceneSource

        return SceneSource(scene or "foliage")
    return VideoFile(Path(str(spec)))
