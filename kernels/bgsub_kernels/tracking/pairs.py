"""How well each track suits each region."""

import math

from bgsub_kernels.jit import Array, kernel


@kernel
def affinity(tracks: Array, regions: Array, least_likeness: float, clutter_weight: float, out: Array) -> None:
    """Fill zeros, tracks x regions: 1 for the expected size in the expected place, 0 for out of reach.

    A track is its predicted x and y, length, area, usual area, leeway, and whether it is an object and in
    place. A region is its x, y, length, area, the hop by which it may have come, and whether it is clutter.
    """
    for t in range(len(tracks)):
        is_object, was_in_place = tracks[t, 6] > 0, tracks[t, 7] > 0
        for r in range(len(regions)):
            length, area, is_clutter = regions[r, 2], regions[r, 3], regions[r, 5] > 0
            dx, dy = regions[r, 0] - tracks[t, 0], regions[r, 1] - tracks[t, 1]
            near, further = (length + tracks[t, 2]) / 2, tracks[t, 5] + regions[r, 4]
            if max(abs(dx), abs(dy)) >= near + further:
                continue
            likeness = min(area, tracks[t, 3]) / max(area, tracks[t, 3])
            distance = math.sqrt(dx * dx + dy * dy)
            # An object must not shrink into the clutter that it has passed, nor clutter grow into an object.
            is_same = min(likeness, area / tracks[t, 4]) >= least_likeness and distance < length
            if is_same or (not is_clutter if is_object else is_clutter or not was_in_place):
                weight = (clutter_weight if is_clutter else 1.0) if is_object else 0.5
                out[t, r] = max(1 - distance / (near + further * likeness), 0) * math.sqrt(likeness) * weight


@kernel
def coverage(labels: Array, ellipses: Array, out: Array) -> None:
    """Fill zeros, ellipses x (1 + regions), with the share of each ellipse that lies on each label.

    An ellipse is its x, y and the xx, xy and yy of its covariance, in the pixels of `labels`.
    """
    height, width = labels.shape
    for e in range(len(ellipses)):
        a = math.sqrt(ellipses[e, 2])
        b = ellipses[e, 3] / a
        c = math.sqrt(max(ellipses[e, 4] - b * b, 0))
        for point in range(48):  # evenly over a disc, by the golden angle
            radius, angle = 2 * math.sqrt((point + 0.5) / 48), 2.39996 * point
            u, v = radius * math.cos(angle), radius * math.sin(angle)
            x, y = ellipses[e, 0] + a * u + 0.5, ellipses[e, 1] + b * u + c * v + 0.5
            out[e, labels[int(y), int(x)] if 0 <= x < width and 0 <= y < height else 0] += 1 / 48
