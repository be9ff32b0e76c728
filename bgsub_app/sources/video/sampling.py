"""Frames spread over a recording, for far less decoding than exact seeks would take."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

import av
import numpy as np

from bgsub_app.sources.video.decoder import Decoded
from bgsub_app.sources.video.reader import Reader

SAMPLE_PIXELS = 4 * 1920 * 1080  # the decoding that one sample is worth
SEARCH_BYTES = 512 << 20  # how much of a file without a table of frames is searched for key frames


def spread_frames(reader: Reader, count: int, start: float, end: float) -> Iterator[av.VideoFrame]:
    """Up to `count` frames between two stamps: key frames, and some after each where those are few."""
    index = reader.index
    index.extend(lambda keyframe: keyframe.stamp >= start)
    limit = SEARCH_BYTES + (index.keyframes[-1].position if index.keyframes else 0)
    index.extend(lambda keyframe: keyframe.stamp >= end or keyframe.position > limit)
    within = [each for each in index.keyframes if start <= each.stamp <= end]
    if reader.may_skim and len(within) >= count > 1:
        keys = reader.key_frames([within[round(place)] for place in np.linspace(0, len(within) - 1, count)])
        if len(keys) == count:  # else they do not all stand alone
            yield from (frame for frame in keys if (frame.pts or 0) <= end)
            return
    group, frames, reach = None, iter(list[Decoded]()), 1
    for target in np.linspace(start, max(start, min(end, index.last_stamp)), count):
        here = bisect_right(index.keyframes, target, key=lambda keyframe: keyframe.stamp)
        if here != group:
            group, frames, reach = here, reader.frames_after(index.keyframes[here - 1] if here else None), 1
        chosen = None
        for chosen in islice((decoded for decoded in frames if decoded.stamp >= start), reach):
            if chosen.stamp >= target:
                break
        if chosen and chosen.stamp <= end:
            reach = max(1, SAMPLE_PIXELS // (chosen.frame.width * chosen.frame.height))
            start = chosen.stamp + 1
            yield chosen.frame
