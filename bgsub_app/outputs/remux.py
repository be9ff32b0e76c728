"""An MP4 file of packets that are already encoded."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av

from bgsub_app.outputs.video import MP4_OPTIONS, TICK, create_container, naming_faults
from bgsub_app.sources.live.packets import Coding, Packet

LAST_FRAME_TICKS = 900  # 10 ms, less than any frame's; without a duration, players leave the last one out


class PacketWriter:
    """Begins at the key frame `first`, with a track for each of `codings`. Its methods raise OutputError."""

    def __init__(self, path: Path, first: Packet, codings: Iterable[Coding]) -> None:
        self._path, self._origin = path, first.pts
        # Cameras often state their parameters only in the packets, so the header waits for those.
        options = MP4_OPTIONS | {"movflags": f"{MP4_OPTIONS['movflags']}+delay_moov"}
        self._container = create_container(path, "mp4", options)
        self._tracks = {coding: self._add_track(coding) for coding in codings}
        self._last_dts = {coding: -1e9 if coding == first.coding else first.pts for coding in self._tracks}

    def write(self, packet: Packet) -> None:
        """Add a packet, unless it has no track here, or is sound from before the first picture."""
        if packet.coding not in self._tracks or packet.dts < self._last_dts[packet.coding]:
            return
        stream, copy = self._tracks[packet.coding], av.Packet(packet.data)
        self._last_dts[packet.coding] = packet.dts + (0 if packet.is_video else 2 / packet.coding.shape[0])
        copy.stream, copy.time_base, copy.is_keyframe = stream, TICK, packet.is_key or not packet.is_video
        copy.dts, copy.pts = (round((seconds - self._origin) / TICK) for seconds in (packet.dts, packet.pts))
        copy.duration = LAST_FRAME_TICKS
        with naming_faults(self._path):
            self._container.mux(copy)

    def close(self) -> None:
        with naming_faults(self._path):
            self._container.close()

    def _add_track(self, coding: Coding) -> Any:
        stream = self._container.add_stream_from_template(coding.template, opaque=True)
        if stream.type == "video":
            stream.time_base = TICK
            stream.codec_context.width, stream.codec_context.height = coding.shape
        stream.codec_context.extradata = coding.extradata
        if coding.codec == "hevc":
            stream.codec_context.codec_tag = "hvc1"  # the only one that Apple's players take
        return stream
