"""From a decoded frame to the picture that a player shows: upright, in shape and in true colours."""

from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorTrc

from bgsub_app.images import Array, Window, check_size
from bgsub_app.sources.hdr import Filter, tone_mapping

UNSPECIFIED_MATRIX = 2  # FFmpeg's AVCOL_SPC_UNSPECIFIED
HD_LINES = 720  # from which players take untagged video for BT.709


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

    def __call__(self, frame: av.VideoFrame) -> Array:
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
        if frame.colorspace == UNSPECIFIED_MATRIX and min(frame.width, frame.height) >= HD_LINES:
            scale += ":in_color_matrix=bt709"
        filters = [("scale", scale), *tone_mapping(transfer), ("format", self.layout), *self._orientation]
        graph = Graph()
        graph.threads = 1
        source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=Fraction(1))
        graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("buffersink")).configure()
        return graph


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
