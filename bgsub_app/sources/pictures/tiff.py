"""The pages of a TIFF file, as microscopes, ImageJ and thermal cameras write them."""

import json
import logging
import math
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from operator import add
from pathlib import Path

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from bgsub_app.errors import ImageError
from bgsub_app.images import Array, check_size
from bgsub_app.sources.faults import Unusable

ORIENTATION_TAG = 274

# It logs the damage that it meets, which is reported here in other words.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffStack:
    """An open TIFF file: `count` pages, at `fps` if it states that, of which more are lost if `cut_off`."""

    def __init__(self, path: Path) -> None:
        with _decoding():
            self._file = TiffFile(path)
        try:
            with _decoding():
                self._probe()
        except BaseException:
            self.close()
            raise

    def _probe(self) -> None:
        file, pages = self._file, self._file.pages
        self._first = pages.first
        check_size(self._first.imagewidth, self._first.imagelength)
        imagej = file.imagej_metadata or {}
        ome = dict(zip(file.series[0].axes, file.series[0].shape, strict=True)) if file.is_ome else {}
        extents = [imagej.get(axis, 1) for axis in ("channels", "slices", "frames")]
        extents += [ome.get(axis, 1) for axis in "CZT"]
        if sum(extent > 1 for extent in extents) > 1:
            raise Unusable("has several channels or slices for each time; save one as a stack of its own")
        in_seconds = imagej.get("tunit", "sec") in ("s", "sec")
        self.fps: float | None = 1 / imagej["finterval"] if imagej.get("finterval") and in_seconds else None

        # ImageJ and tifffile store pictures end to end, and list them after that or, past 4 GB, not at all.
        description = self._first.shaped_description or ""
        shape = json.loads(description)["shape"] if description.startswith("{") else ()
        promised = imagej.get("images") or math.prod(shape) // self._first.size
        self._end_to_end = promised > len(pages) and self._first.is_final
        if self._end_to_end:
            whole = (file.filehandle.size - self._first.dataoffsets[0]) // self._first.nbytes
            self.count: int = min(promised, whole)
            self.cut_off = whole < promised
        else:
            self.count = 1 if len(pages) > 1 and pages.get(1).aspage().is_reduced else len(pages)
            file.filehandle.seek(pages.next_page_offset or 0)
            self.cut_off = file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize)

    def read(self, number: int) -> Array:
        """Grey or BGR, of any depth."""
        with _decoding():
            page = self._first if self._end_to_end else self._file.pages.get(number).aspage()
            check_size(page.imagewidth, page.imagelength)
            if max(map(add, page.dataoffsets, page.databytecounts)) > self._file.filehandle.size:
                raise Unusable("is cut off")  # tifffile may fill in the rest with black
            if not self._end_to_end:
                return _as_seen(page.asarray(maxworkers=1), page)
            self._file.filehandle.seek(page.dataoffsets[0] + number * page.nbytes)
            sample_type = self._file.byteorder + np.dtype(page.dtype).char
            samples = self._file.filehandle.read_array(sample_type, page.size)
            return _as_seen(samples.reshape(page.shape), page)

    def close(self) -> None:
        self._file.close()


def read_single_page(path: Path) -> Array:
    """The picture of a TIFF file that is one frame of a folder."""
    with closing(TiffStack(path)) as stack:
        if stack.count > 1:
            raise Unusable(f"is a stack of {stack.count} pages; open it by itself")
        return stack.read(0)


def _as_seen(samples: Array, page: TiffPage) -> Array:
    image = np.moveaxis(samples, page.axes.index("S"), -1) if "S" in page.axes else samples[..., None]
    if image.ndim != 3:
        raise Unusable("holds a volume, not a picture")
    if image.dtype.kind in "bu" and page.bitspersample < 8 and page.photometric != PHOTOMETRIC.PALETTE:
        image = image.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    match page.photometric:
        case PHOTOMETRIC.RGB | PHOTOMETRIC.YCBCR:  # the JPEG decoder turns YCbCr into RGB
            image = image[..., 2::-1]
        case PHOTOMETRIC.PALETTE if page.colormap is not None:
            palette = page.colormap >> 8 if page.colormap.max() > 255 else page.colormap
            image = palette[::-1].T.astype(np.uint8)[image[..., 0].astype(np.intp)]
        case PHOTOMETRIC.MINISWHITE:
            image = -image[..., 0] if image.dtype.kind == "f" else ~image[..., 0]
        case PHOTOMETRIC.MINISBLACK:
            image = image[..., 0]
        case _:
            raise Unusable("is neither grey nor RGB")
    turn = int(page.tags.valueof(ORIENTATION_TAG, 1)) - 1
    image = image.swapaxes(0, 1) if turn >= 4 else image
    return image[:: -1 if turn % 4 in (2, 3) else 1, :: -1 if turn % 4 in (1, 2) else 1]


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except (ValueError, LookupError, RuntimeError, TypeError, ArithmeticError, struct.error):
        raise Unusable("is damaged or cut off") from None
