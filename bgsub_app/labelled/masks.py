"""Pictures that mark pixels: white is the thing, black is not, and grey is not known."""

from pathlib import Path

import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array, to_bgr8
from bgsub_app.sources import open_source
from bgsub_app.sources.faults import Unusable, naming_faults
from bgsub_app.sources.pictures.files import list_pictures, read_picture

# Wide enough for the ringing of a mask that was saved as JPEG.
_BLACK, _WHITE = 63, 192


def coded(labels: Array) -> Array:
    """Labels as uint8. A mask of 0 and 1 is stretched to 255, or it would pass for all background."""
    top = labels.max()
    if labels.min() < 0 or not (top in (0, 1) or 50 <= top <= 255):
        raise Unusable(
            f"has values from {labels.min()} to {top}; use 0 for background and 255 for foreground"
        )
    return (labels * np.uint8(255) if top == 1 else labels).astype(np.uint8)


def read_mask(path: Path) -> Array:
    """A mask file as labels. A pixel's level is its brightest channel, so pure colours count as white."""
    with naming_faults(str(path)):
        picture = read_picture(path)
        if picture.ndim == 3:
            return coded(np.maximum.reduce(list(picture.transpose(2, 0, 1))))
        return coded(picture // 257 if picture.max() > 255 else picture)


def paired(pictures: Path, masks: Path) -> list[tuple[Path, Path]]:
    """One picture with its mask, or each mask of a folder with the picture of that name in another."""
    with naming_faults(str(masks)):
        if not (pictures.is_dir() and masks.is_dir()):
            return [(pictures, masks)]
        by_name, found = {path.stem: path for path in list_pictures(pictures)}, list_pictures(masks)
    if not found:
        raise SourceError(f"{masks}: holds no masks")
    for mask in found:
        if mask.stem not in by_name:
            raise SourceError(f"{mask}: has no picture of the same name in {pictures}")
    return [(by_name[mask.stem], mask) for mask in found]


def marked_pixels(picture: Path, mask: Path) -> tuple[Array, Array]:
    """The picture's colours under the mask's white and under its black, each N x 3."""
    with open_source(picture.absolute()) as source:
        if source.frame_count != 1:
            raise SourceError(f"{picture}: is not a single picture")
        image = to_bgr8(next(source).image)
    levels = read_mask(mask)
    if levels.shape != image.shape[:2]:
        raise SourceError(f"{mask}: is {size_text(levels)}, but {picture} is {size_text(image)}")
    if _is_photograph(levels):
        raise SourceError(
            f"{mask}: is not a mask, which has few levels; name the picture first, then its mask"
        )
    return image[levels >= _WHITE], image[levels <= _BLACK]


def _is_photograph(levels: Array) -> bool:
    """A mask is mostly a handful of levels, even with soft edges."""
    commonest = np.sort(np.bincount(levels.ravel()))[-5:]
    return bool(commonest.sum() < 0.75 * levels.size)


def size_text(image: Array) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"
