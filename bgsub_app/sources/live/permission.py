"""macOS lets a program use cameras only once the user has agreed. OpenCV asks, but does not wait."""

import sys
import time
from collections.abc import Callable
from typing import Any

from bgsub_app.sources.faults import Unusable

ASKS = sys.platform == "darwin"
ANSWER_SECONDS = 120.0  # how long the question may stay on the screen
POLL_SECONDS = 0.1  # how soon an answer is noticed
_NOT_DETERMINED, _AUTHORIZED = 0, 3  # of AVAuthorizationStatus
_VIDEO = "vide"  # AVMediaTypeVideo


def ask_permission(number: int = 0) -> None:
    """Have macOS ask the user, if it has not yet, and return at once. One answer covers every camera."""
    if ASKS and _status() == _NOT_DETERMINED:
        _device().requestAccessForMediaType_completionHandler_(_VIDEO, lambda granted: None)


def await_permission(cancelled: Callable[[], bool]) -> None:
    """Ask, and wait for the answer. Raises Unusable unless cameras may be used."""
    if not ASKS:
        return
    ask_permission()
    deadline = time.monotonic() + ANSWER_SECONDS
    while _status() == _NOT_DETERMINED and time.monotonic() < deadline:
        if cancelled():
            raise Unusable("opening was cancelled")
        time.sleep(POLL_SECONDS)
    if _status() != _AUTHORIZED:
        raise Unusable("may not be used; allow it in System Settings, Privacy & Security, Camera")


def _status() -> int:
    return int(_device().authorizationStatusForMediaType_(_VIDEO))


def _device() -> Any:
    from AVFoundation import AVCaptureDevice

    return AVCaptureDevice
