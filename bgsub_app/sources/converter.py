"""From a decoded frame to the picture that a player shows: upright, in shape and in true colours."""

from fractions import Fraction
from functools import cache
from threading import Lock
from typing import cast

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from bgsub_app.images import Array, Picture, Planar, Window, check_size
from bgsub_app.sources.hdr import Filter, tone_mapping

UNSPECIFIED_MATRIX = 2  # FFmpeg's AVCOL_SPC_UNSPECIFIED
HD_LINES = 720  # from which players take untagged video for BT.709
LARGE_PIXELS = 640 * 360  # a frame of no more is analysed whole, and costs little to decode and convert

# The pixels across and down that share their chroma, in the formats that can be used as they are.
_SUBSAMPLING = {
    f"yuv{full}{name}p": shared
    for name, shared in {420: (2, 2), 422: (2, 1), 444: (1, 1)}.items()
    for full in ("", "j")
}
_BT709, _BT601 = (0.2126, 0.0722), (0.299, 0.114)  # the shares of red and blue in luma
_LUMA_SHARES = {1: _BT709, UNSPECIFIED_MATRIX: _BT601, 5: _BT601, 6: _BT601}  # by FFmpeg's AVColorSpace


class Converter:
    """Gives every frame the size, turn and layout (BGR, grey or 16-bit grey) of the first."""

    def __init__(self, first: av.VideoFrame, stream: av.VideoStream) -> None:
        pixel_shape = float(stream.sample_aspect_ratio or 1)
        self._stretched = round(first.width * max(pixel_shape, 1)), round(first.height / min(pixel_shape, 1))
        check_size(*self._stretched)
        self._orientation = _orientation(first)
        self.size = (
            self._stretched[::-1] if ("transpose", "cclock_flip") in self._orientation else self._stretched
        )
        self.layout = _layout(first.format)
        self.window = Window()
        self._graph = Graph()
        self._graph_is_for: tuple[object, ...] = ()
        self._lock = Lock()

    def __call__(self, frame: av.VideoFrame) -> Array:
        with self._lock:
            return self._converted(frame)

    def lazily(self, frame: av.VideoFrame) -> Picture:
        """A large frame as its planes, if a matrix is all that it takes to show them."""
        size, name = (frame.width, frame.height), frame.format.name
        shares = _BT709 if _is_untagged_hd(frame) else _LUMA_SHARES.get(frame.colorspace)
        is_plain = size == self._stretched and not self._orientation and not tone_mapping(frame.color_trc)
        is_large = self.layout == "bgr24" and frame.width * frame.height > LARGE_PIXELS
        if not (is_large and is_plain and shares and name in _SUBSAMPLING and frame.planes[0].line_size > 0):
            return self(frame)
        planes = tuple(
            np.frombuffer(cast(bytes, each), np.uint8).reshape(-1, each.line_size) for each in frame.planes
        )
        for plane in planes:
            plane.flags.writeable = False  # later frames are decoded from it
        matrix = _to_bgr(*shares, is_full_range="j" in name or frame.color_range == ColorRange.JPEG)
        return Planar(planes, size, _SUBSAMPLING[name], matrix, lambda: self(frame))

    def _converted(self, frame: av.VideoFrame) -> Array:
        transfer = frame.color_trc
        # The scaler rejects the reserved values that some cameras write here.
        frame.color_trc, frame.color_primaries = ColorTrc.UNSPECIFIED, ColorPrimaries.UNSPECIFIED
        kind = (frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range, transfer)
        if kind != self._graph_is_for:
            self._graph, self._graph_is_for = self._build_graph(frame, transfer), kind
        self._graph.vpush(frame)
        picture = self._graph.vpull()
        # An unconverted frame is still the decoder's reference for the next: the caller must not draw on it.
        picture.make_writable()
        return self.window.stretch(np.ascontiguousarray(picture.to_ndarray()))

    def _build_graph(self, frame: av.VideoFrame, transfer: int) -> Graph:
        """A filter graph reuses its buffers, which makes it three times as fast as `frame.reformat`."""
        check_size(frame.width, frame.height)
        width, height = self._stretched
        scale = f"{width}:{height}:flags=bilinear"
        if _is_untagged_hd(frame):
            scale += ":in_color_matrix=bt709"
        filters = [("scale", scale), *tone_mapping(transfer), ("format", self.layout), *self._orientation]
        graph = Graph()
        graph.threads = 1
        source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=Fraction(1))
        graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("buffersink")).configure()
        return graph


def _is_untagged_hd(frame: av.VideoFrame) -> bool:
    return frame.colorspace == UNSPECIFIED_MATRIX and min(frame.width, frame.height) >= HD_LINES


@cache
def _to_bgr(red: float, blue: float, *, is_full_range: bool) -> Array:
    """The inverse of ITU-R BT.601's or BT.709's equations, as `Planar.matrix`."""
    luma = np.array([blue, 1 - red - blue, red])
    forward = np.array([luma, ([1, 0, 0] - luma) / (2 - 2 * blue), ([0, 0, 1] - luma) / (2 - 2 * red)])
    spans, black = ((255, 255, 255), 0) if is_full_range else ((219, 224, 224), 16)
    inverse = np.linalg.inv(forward) * 255 / spans
    return np.column_stack([inverse, -inverse @ (black, 128, 128)]).astype(np.float32)


HD_MATRIX = _to_bgr(*_BT709, is_full_range=False)
"""The `Planar.matrix` of most large video."""


def _layout(pixels: av.VideoFormat) -> str:
    if not pixels.name.startswith(("gray", "ya", "mono")):
        return "bgr24"
    return "gray16le" if pixels.components[0].bits > 8 else "gray"


def _orientation(frame: av.VideoFrame) -> list[Filter]:
    """The display matrix takes (x, y) to (ax + cy, bx + dy): a swap of the axes or none, then flips."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    swapped = abs(b) > abs(a)
    across, down = (c, b) if swapped else (a, d)
    steps = {("transpose", "cclock_flip"): swapped, ("hflip", ""): across < 0, ("vflip", ""): down < 0}
    return [step for step, needed in steps.items() if needed]
