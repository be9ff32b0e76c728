"""What the pictures say of each track: whether it changes, whether motion explains that, and its make-up."""

import math

import numpy as np

from bgsub_kernels.jit import Array, inline, kernel
from bgsub_kernels.tracking.division import CHANGE, OWNER, X, Y, luma_at
from bgsub_kernels.tracking.parts import long_axis
from bgsub_kernels.tracking.tables import PICTURE_CUES, SHAPE_CUES, axes

NECK = 6  # the middle of a body, where two would meet, is within its variance over this
CELL, BIRTH_CELL = 2, 8  # pixels: the sides of the cells in which changes and new tracks are counted

# Sums over a track's points. The last three are of each channel.
COUNT, STEP, STEPPED, CHANGED, NOVEL, STAYED, FOLLOWED, SIGNED, TEXTURE, RATE, BIRTHS, DRIFTED, SHIFTED = (
    range(13)
)
ALONG, ACROSS, WAIST, MIDDLE, TOP, TOP_X, SPREAD = range(SHIFTED + 1, SHIFTED + 8)
MEAN, HALVES, SIDES, SUMS = range(SPREAD + 1, SPREAD + 11, 3)


@kernel
def count_changes(planes: Array, before: Array, weight: float, rates: Array) -> float:
    """Move each cell's rate of change by `weight`. Returns the mean change, up to CHANGE for each."""
    total = 0
    for y in range(len(rates)):
        now, then, row = planes[CELL * y, 0], before[CELL * y, 0], rates[y]
        for x in range(len(row)):
            change = abs(np.int32(now[CELL * x]) - np.int32(then[CELL * x]))
            row[x] += np.float32(weight) * (np.float32(change > CHANGE) - row[x])
            total += min(int(change), CHANGE)
    return total / rates.size


@inline
def _range_around(planes: Array, x: int, y: int) -> tuple[float, float]:
    """The least and the greatest luma that a small shift could bring to a pixel."""
    least = most = luma_at(planes, x, y)
    for dx, dy in (2, 0), (-2, 0), (0, 2), (0, -2):
        near = luma_at(planes, x + dx, y + dy)
        least, most = min(least, near), max(most, near)
    return least, most


@kernel
def look(
    points: Array,
    tracks: Array,
    bodies: Array,
    pictures: tuple[Array, ...],
    age: float,
    rates: Array,
    births: Array,
    cues: Array,
) -> None:
    """Fill the PICTURE_CUES. `pictures` are of now, of the frame before, of `age` ago, and older."""
    (now, before, older, oldest), sums, ways = (
        pictures,
        np.zeros((len(tracks), SUMS)),
        np.empty((len(tracks), 3)),
    )
    for t in range(len(tracks)):
        (ways[t, 0], ways[t, 1]), ways[t, 2] = long_axis(bodies[t]), axes(bodies[t])[0]
    for n in range(len(points)):
        x, y, t = points[n, X], points[n, Y], points[n, OWNER]
        track, body, own = tracks[t], bodies[t], sums[t]
        luma, then = float(now[y, 0, x]), float(older[y, 0, x])
        step, (least, most) = abs(luma - before[y, 0, x]), _range_around(older, x, y)
        if abs(luma - oldest[y, 0, x]) > CHANGE:
            low, high = _range_around(oldest, x, y)
            own[DRIFTED], own[SHIFTED] = own[DRIFTED] + 1, own[SHIFTED] + (low <= luma <= high)
        own[COUNT] += 1
        own[STEP] += step
        own[STEPPED] += step > CHANGE
        tint = max(abs(float(now[y, 1, x]) - older[y, 1, x]), abs(float(now[y, 2, x]) - older[y, 2, x]))
        own[CHANGED] += max(abs(luma - then), tint) > CHANGE
        own[NOVEL] += max(luma - most, least - luma) > CHANGE / 2  # no small shift explains it
        own[STAYED] += abs(luma - then)
        own[FOLLOWED] += abs(luma - luma_at(older, x - track.u * age, y - track.v * age))
        own[SIGNED] += luma - then
        own[TEXTURE] += most - least
        own[RATE] += rates[y // CELL, x // CELL]
        own[BIRTHS] += births[y // BIRTH_CELL, x // BIRTH_CELL]
        across, along = x - body.x, (x - body.x) * ways[t, 0] + (y - body.y) * ways[t, 1]
        own[ALONG], own[ACROSS] = own[ALONG] + abs(along), own[ACROSS] + abs(across)
        own[WAIST] += max(1 - NECK * along * along / ways[t, 2], 0)
        own[MIDDLE] += max(1 - NECK * across * across / body.xx, 0)
        if y - body.top < (body.bottom - body.top) / 4:  # where two heads would be
            own[TOP], own[TOP_X] = own[TOP] + 1, own[TOP_X] + abs(across)
        for channel in range(3):
            level = float(now[y, channel, x]) - now[int(body.y), channel, int(body.x)]
            own[SPREAD], own[MEAN + channel] = own[SPREAD] + level * level, own[MEAN + channel] + level
            own[HALVES + channel] += level if along > 0 else -level
            own[SIDES + channel] += level if across > 0 else -level
    for t in range(len(tracks)):
        body, own, count = bodies[t], sums[t], sums[t, COUNT]
        if not (count and body.area):
            continue
        spread, halves, sides = own[SPREAD] / count + CHANGE, 0.0, 0.0
        for channel in range(3):
            spread -= (own[MEAN + channel] / count) ** 2
            halves, sides = halves + own[HALVES + channel] ** 2, sides + own[SIDES + channel] ** 2
        values = (
            math.log1p(own[STEP] / count),
            math.sqrt(own[STEPPED] / count),
            own[STEPPED] / count,
            math.sqrt(own[CHANGED] / count),
            math.sqrt(own[NOVEL] / count),
            math.sqrt(own[DRIFTED] / count),
            math.sqrt(own[SHIFTED] / count),
            math.log((own[STAYED] + count) / (own[FOLLOWED] + count)),
            math.log1p(own[STAYED] / count),
            abs(own[SIGNED]) / (own[STAYED] + count),
            math.log1p(own[TEXTURE] / count),
            math.sqrt(own[RATE] / count),
            math.log1p(own[BIRTHS] / count),
            own[ALONG] / count / math.sqrt(ways[t, 2]),  # 1 for two lumps, and less for one
            own[ACROSS] / count / math.sqrt(body.xx),
            own[TOP_X] / max(own[TOP], 1) / math.sqrt(body.xx),
            math.sqrt(min(halves / spread / count**2, 1)),  # how unlike in colour its halves are
            math.sqrt(min(sides / spread / count**2, 1)),
            own[WAIST] / count,
            own[MIDDLE] / count,
            abs(tracks[t].u * ways[t, 1] - tracks[t].v * ways[t, 0])
            / (math.hypot(tracks[t].u, tracks[t].v) + math.sqrt(body.area) / 2),
        )
        for index in range(PICTURE_CUES):
            cues[t, SHAPE_CUES + index] = values[index]
