"""Where frames come from: files, folders, cameras, streams and generated scenes."""

from bgsub_app.sources.ahead import read_ahead
from bgsub_app.sources.base import Frame, Source
from bgsub_app.sources.live.camera import Camera, ask_permission, list_cameras
from bgsub_app.sources.opening import VIDEO_SUFFIXES, open_source
from bgsub_app.sources.pictures.files import IMAGE_SUFFIXES
from bgsub_app.urls import redact

__all__ = [
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Camera",
    "Frame",
    "Source",
    "ask_permission",
    "list_cameras",
    "open_source",
    "read_ahead",
    "redact",
]
