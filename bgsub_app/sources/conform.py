"""Keeping a source's pictures alike when a camera is reconfigured or a folder is mixed."""

import cv2
import numpy as np

from bgsub_app.images import Array


def conformed(image: Array, shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> Array:
    """The picture in this shape (grey or BGR) and depth (uint8 or uint16); uncopied if it is so already."""
    if image.dtype != dtype:
        image = cv2.convertScaleAbs(image, alpha=1 / 257) if dtype == np.uint8 else image * np.uint16(257)
    if image.ndim != len(shape):
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_BGR2GRAY)
    if image.shape != shape:
        image = cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image)
