"""OpenCV's subtractors, to measure ours against."""

from collections.abc import Callable

import cv2

from bgsub_app.images import Array, to_bgr8

PEERS: dict[str, Callable[[], cv2.BackgroundSubtractor]] = {
    "MOG2": cv2.createBackgroundSubtractorMOG2,
    "KNN": cv2.createBackgroundSubtractorKNN,
}


class Peer:
    """One of `PEERS` with OpenCV's defaults. `bare` is the subtractor without the usual cleaning."""

    def __init__(self, name: str) -> None:
        self.bare = PEERS[name]()

    def mask(self, image: Array) -> Array:
        """Learn a frame and give its mask as people use it: without shadows, after a 5x5 median."""
        marks = self.bare.apply(to_bgr8(image))
        return cv2.medianBlur(cv2.threshold(marks, 254, 255, cv2.THRESH_BINARY)[1], 5)
