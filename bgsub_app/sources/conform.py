"""Keeping a source's pictures alike when a camera is reconfigured or a folder is mixed."""

from typing import TypeVar

import cv2
import numpy as np

from bgsub_app.images import Array, Planar

AnyPicture = TypeVar("AnyPicture", bound=Array | Planar)


def conformed(picture: AnyPicture, shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> AnyPicture | Array:
    """The picture in this shape (grey or BGR) and depth (uint8 or uint16); uncopied if it is so already."""
    if isinstance(picture, Planar) and (picture.shape, picture.dtype) == (shape, dtype):
        return picture
    image = np.asarray(picture)
    if image.dtype != dtype:
        image = cv2.convertScaleAbs(image, alpha=1 / 257) if dtype == np.uint8 else image * np.uint16(257)
    if image.ndim != len(shape):
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_BGR2GRAY)
    if image.shape != shape:
        image = cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image)
