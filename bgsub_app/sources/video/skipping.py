"""Which frames of H.264 and HEVC the decoder may skip, as `Source.skim` allows."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Literal

import av

from bgsub_app.sources.base import TIME_TOLERANCE, Grid
from bgsub_app.sources.live.parameter_sets import START_CODE, is_annex_b
from bgsub_app.sources.video.clock import SECOND

REORDER_FRAMES = 32  # more than any decoder holds back
LENGTH_BYTES = 4  # before each NAL unit in MP4 and Matroska

Skim = Callable[[], Grid | None]
"""Gives the present `Source.skim`, on the clock of the stamps."""
Skip = Literal["DEFAULT", "NONREF", "NONKEY"]
"""FFmpeg's names for skipping no frame, a frame on which no other depends, and any but a key frame."""


def with_skips(packets: Iterator[av.Packet[Any]], skim: Skim) -> Iterator[tuple[av.Packet[Any], Skip]]:
    """Each packet, with what the decoder may skip of it."""
    ahead: deque[av.Packet[Any]] = deque()  # read already, up to the next key frame at most
    recent: deque[float] = deque(maxlen=REORDER_FRAMES)  # the times of the packets so far

    def leads_to_key(latest: float, reach: float) -> bool:
        """Whether decoding can stop at the time `latest`, and go on with a key frame within `reach`."""
        limit = latest + reach + TIME_TOLERANCE
        while not (ahead and (ahead[-1].is_keyframe or _time(ahead[-1]) > limit)):
            if (upcoming := next(packets, None)) is None:
                return False
            ahead.append(upcoming)
        return all(latest < _time(each) <= limit for each in ahead) and _is_idr(ahead[-1])

    while (packet := ahead.popleft() if ahead else next(packets, None)) is not None:
        time, grid = _time(packet), skim()
        recent.append(time)
        if not grid or time < grid.start - TIME_TOLERANCE:
            yield packet, "DEFAULT"
        elif leads_to_key(max(recent), grid.leap if packet.is_keyframe else min(grid.leap, grid.interval)):
            yield packet, "DEFAULT"
            while len(ahead) > 1:
                yield ahead.popleft(), "NONKEY"
        else:
            before = max((each for each in recent if each < time), default=-math.inf)
            is_first = before == -math.inf or grid.cell(before) != grid.cell(time)
            yield packet, "DEFAULT" if is_first else "NONREF"


def _time(packet: av.Packet[Any]) -> float:
    return -math.inf if packet.pts is None else packet.pts / SECOND


def _is_idr(packet: av.Packet[Any]) -> bool:
    """Whether no later frame depends on an earlier one. After other key frames, some may."""
    assert packet.stream is not None
    codec, data = packet.stream.codec_context, bytes(packet)
    if is_annex_b(codec.name, codec.extradata):
        headers = [unit[0] for unit in data.split(START_CODE)[1:] if unit]
    else:
        headers, start = [], LENGTH_BYTES
        while start < len(data):
            headers.append(data[start])
            start += int.from_bytes(data[start - LENGTH_BYTES : start]) + LENGTH_BYTES
    return any(header & 31 == 5 if codec.name == "h264" else header >> 1 in (19, 20) for header in headers)
