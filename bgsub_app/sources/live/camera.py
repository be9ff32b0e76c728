"""Finding webcams, and one connection to one."""

import sys
from contextlib import suppress
from typing import NamedTuple

import cv2
from cv2_enumerate_cameras import enumerate_cameras

from bgsub_app.sources.faults import Unusable
from bgsub_app.sources.live.source import Capture, Connection

# Numbers differ between back ends, so listing and opening must use the same one.
BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
FAILED_READS = 5  # in a row; a single spoilt picture is no unplugging
MAX_NUMBER = 99  # OpenCV takes hundreds for the choice of a back end


class Camera(NamedTuple):
    """A webcam. `open_source` takes either its number or its name."""

    number: int
    name: str


def list_cameras() -> list[Camera]:
    """The webcams that are plugged in, by number."""
    return sorted(Camera(camera.index, camera.name) for camera in enumerate_cameras(BACKEND))


def cameras_named(name: str) -> list[Camera]:
    """Those with this name, or else those whose names begin with it, in any case."""
    wanted = name.casefold()
    cameras = [camera for camera in list_cameras() if camera.name.casefold().startswith(wanted)]
    return [camera for camera in cameras if camera.name.casefold() == wanted] or cameras


def connect(camera: int | str, resolution: tuple[int, int] | None) -> Connection:
    """A name is looked up each time, for a camera that is plugged in again may get another number."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # it would print at every retry
    capture = cv2.VideoCapture(_number(camera), BACKEND)
    try:
        if not capture.isOpened():
            raise Unusable(f"is not plugged in, is in use, or may not be used ({cameras_found()})")
        if resolution:
            _set_resolution(capture, resolution)
        fps, failures = capture.get(cv2.CAP_PROP_FPS), 0
        while failures < FAILED_READS:
            image = None
            with suppress(cv2.error):  # raised for a spoilt JPEG
                image = capture.read()[1]
            failures = failures + 1 if image is None else 0
            yield None if image is None else Capture(image, None, fps if fps > 0 else None)
        raise Unusable("was unplugged or stopped giving pictures")
    finally:
        capture.release()


def cameras_found() -> str:
    cameras = ", ".join(f"{number}: {name}" for number, name in list_cameras())
    return f"cameras found: {cameras or 'none'}"


def _number(camera: int | str) -> int:
    numbers = [camera] if isinstance(camera, int) else [found.number for found in cameras_named(camera)]
    if len(numbers) > 1:
        raise Unusable(f"fits more than one camera; give its number ({cameras_found()})")
    if not numbers or not 0 <= numbers[0] <= MAX_NUMBER:
        raise Unusable(f"is not plugged in ({cameras_found()})")
    return numbers[0]


def _set_resolution(capture: cv2.VideoCapture, resolution: tuple[int, int]) -> None:
    # Uncompressed, large pictures pass through USB only a few times a second.
    compressed = cv2.VideoWriter.fourcc(*"MJPG")
    capture.set(cv2.CAP_PROP_FOURCC, compressed)
    sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
    for side, pixels in zip(sides, resolution, strict=True):
        capture.set(side, pixels)
    if BACKEND == cv2.CAP_DSHOW:  # which forgets the format when the size is set
        capture.set(cv2.CAP_PROP_FOURCC, compressed)
    width, height = (round(capture.get(side)) for side in sides)  # `set` claims success regardless
    if (width, height) != tuple(resolution):
        raise Unusable(f"has no {resolution[0]}x{resolution[1]} mode; its nearest is {width}x{height}")
