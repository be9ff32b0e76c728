"""A known number of objects: none is ever lost, and a newcomer can only be one of them."""

import math
from collections.abc import Sequence

from bgsub_app.analysis.target import Target

LIKENESS = 0.5  # ratio of areas from which a candidate may be a missing object before it has proved itself
LEAST_LIKENESS = 0.15  # the same once it has: a dropping is smaller, and a hand larger
HALF = 0.7  # of a candidate's area: an object with less, in a shared region, may be half of another


def found_again(candidate: Target, objects: Sequence[Target], *, is_proven: bool) -> Target | None:
    """The object that a candidate most probably is, if any: best one that is missing, else a false one."""
    region, p = candidate.region, candidate.parameters
    if not is_proven and (candidate.observations < p.low_rate_frames or candidate.is_in_place):
        return None

    def likeness(target: Target) -> float:
        return min(region.area, target.whole_area) / max(region.area, target.whole_area)

    least = LEAST_LIKENESS if is_proven else LIKENESS
    options = [each for each in objects if (each.misses or each.is_behind) and likeness(each) >= least]
    if not options and is_proven and candidate.has_arrived:
        options = [each for each in objects if _may_be_false(each, region.area)]
    return min(options, key=lambda each: math.dist(each.region.centroid, region.centroid), default=None)


def _may_be_false(target: Target, area: float) -> bool:
    """Whether an object is less credible than a candidate of this area that travels."""
    if target.activity.moved is None or (target.misses and not target.has_arrived):
        return True
    return (target.is_sharing or target.is_remnant) and target.region.area < HALF * area
