"""An MP4 file of packets that are already encoded."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import av
from av.bitstream import BitStreamFilterContext

from bgsub_app.outputs.video import MP4_OPTIONS, TICK, create_container, naming_faults
from bgsub_app.sources.live.packets import Coding, Packet
from bgsub_app.sources.live.parameter_sets import parameter_sets

LAST_FRAME_TICKS = 900  # 10 ms, less than any frame's; without a duration, players leave the last one out


class PacketWriter:
    """Begins at the key frame `first`, with a track for each of `codings`. Its methods raise OutputError."""

    def __init__(self, path: Path, first: Packet, codings: Iterable[Coding]) -> None:
        self._path, self._origin, self._video = path, first.pts, first.coding
        self._last_dts = {coding: -1e9 if coding == first.coding else first.pts for coding in codings}
        # Apple's players take HEVC only as hvc1, which has its parameter sets in the header and nowhere else.
        is_fixed = self._video.codec == "hevc" and self._video.is_annex_b
        self._fixed_sets = set(parameter_sets("hevc", self._video.extradata)) if is_fixed else None
        self._open("hvc1")

    def write(self, packet: Packet) -> None:
        """Add a packet, unless no track here can hold it, or it is sound from before the first picture."""
        coding, video = packet.coding, self._video
        if coding.codec == video.codec and coding.is_annex_b and video.is_annex_b:
            coding = video
        if coding not in self._tracks or packet.dts < self._last_dts[coding]:
            return
        self._last_dts[coding] = packet.dts + (0 if packet.is_video else 2 / coding.shape[0])
        copy = av.Packet(packet.data)
        copy.time_base, copy.is_keyframe = TICK, packet.is_key or not packet.is_video
        copy.dts, copy.pts = (round((seconds - self._origin) / TICK) for seconds in (packet.dts, packet.pts))
        copy.duration = LAST_FRAME_TICKS
        with naming_faults(self._path):
            if packet.is_video and self._changes_fixed_sets(packet):
                self._rewrite_as_hev1()
            copy.stream = self._tracks[coding]
            self._container.mux(copy)

    def close(self) -> None:
        with naming_faults(self._path):
            self._container.close()

    def _open(self, hevc_tag: str) -> None:
        # Cameras often state their parameters only in the packets, so the header waits for those.
        options = MP4_OPTIONS | {"movflags": f"{MP4_OPTIONS['movflags']}+delay_moov"}
        self._container = create_container(self._path, "mp4", options)
        self._tracks = {coding: self._add_track(coding, hevc_tag) for coding in self._last_dts}

    def _add_track(self, coding: Coding, hevc_tag: str) -> Any:
        stream = self._container.add_stream_from_template(coding.template, opaque=True)
        if stream.type == "video":
            stream.time_base = TICK
            stream.codec_context.width, stream.codec_context.height = coding.shape
        stream.codec_context.extradata = coding.extradata
        if coding.codec == "hevc":
            stream.codec_context.codec_tag = hevc_tag
        return stream

    def _changes_fixed_sets(self, packet: Packet) -> bool:
        fixed = self._fixed_sets
        return fixed is not None and not fixed.issuperset(parameter_sets("hevc", packet.data))

    def _rewrite_as_hev1(self) -> None:
        """Copy the file so far into one whose key frames keep their own parameter sets."""
        self._fixed_sets = None
        self._container.close()
        with TemporaryFile(dir=self._path.parent) as earlier:
            with self._path.open("rb") as file:
                shutil.copyfileobj(file, earlier)
            earlier.seek(0)
            self._open("hev1")
            tracks = {track.type: track for track in self._tracks.values()}
            with av.open(earlier, "r", "mp4") as source:
                to_annex_b = BitStreamFilterContext("hevc_mp4toannexb", source.streams.video[0])
                for stored in (each for each in source.demux() if each.size):
                    assert stored.stream is not None
                    kind, time_base = stored.stream.type, stored.time_base
                    for packet in to_annex_b.filter(stored) if kind == "video" else [stored]:
                        packet.stream, packet.time_base = tracks[kind], time_base
                        self._container.mux(packet)
