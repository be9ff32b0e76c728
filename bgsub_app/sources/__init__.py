"""Where frames come from: files, folders, cameras, streams and generated scenes."""

from bgsub_app.sources.ahead import read_ahead
from bgsub_app.sources.base import Frame, Location, Source
from bgsub_app.sources.live.camera import Camera, list_cameras
from bgsub_app.sources.live.permission import ask_permission
from bgsub_app.sources.network.trust import Certificate, forget_certificate
from bgsub_app.sources.opening import open_source
from bgsub_app.sources.pictures.files import IMAGE_SUFFIXES
from bgsub_app.sources.segments.layout import VIDEO_SUFFIXES, list_videos
from bgsub_app.urls import redact

__all__ = [
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Camera",
    "Certificate",
    "Frame",
    "Location",
    "Source",
    "ask_permission",
    "forget_certificate",
    "list_cameras",
    "list_videos",
    "open_source",
    "read_ahead",
    "redact",
]
