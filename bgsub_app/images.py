"""What counts as a picture: OpenCV's BGR or grey, uint8 or uint16."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from bgsub_app.errors import ImageError

Array = NDArray[Any]

MAX_PIXELS = 8192 * 8192


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"a {width}x{height} frame is too large: the limit is the area of 8192x8192")


def checked(image: object) -> Array:
    """The picture as a contiguous height x width (grey) or height x width x 3 (BGR) array."""
    if not isinstance(image, np.ndarray):
        raise ImageError(f"a frame must be a NumPy array, not {type(image).__name__}")
    if image.dtype not in (np.uint8, np.uint16):
        raise ImageError(f"a frame must be uint8 or uint16, not {image.dtype}")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)) or image.size == 0:
        raise ImageError(
            f"a frame must be height x width (grey) or height x width x 3 (BGR), not {image.shape}"
        )
    check_size(image.shape[1], image.shape[0])
    return np.ascontiguousarray(image[..., 0] if image.shape[2:] == (1,) else image)


def to_bgr8(image: Array) -> Array:
    """The picture as a screen or an encoder takes it; BGR uint8 passes through uncopied."""
    if image.dtype == np.uint16:
        image = cv2.convertScaleAbs(image, alpha=1 / 257)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
