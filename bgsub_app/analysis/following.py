"""One frame's step of all targets: who is where, who shares a region, and who is new."""

import math
from collections import Counter

import numpy as np

from bgsub_app.analysis.association import Association, Parts, grouped
from bgsub_app.analysis.division import Group, Part, divide
from bgsub_app.analysis.identity import Observation
from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.places import PlaceMap
from bgsub_app.analysis.regions import Region, overlap
from bgsub_app.analysis.segmentation import Segmentation
from bgsub_app.analysis.sizes import UsualSizes
from bgsub_app.analysis.target import Target
from bgsub_app.analysis.working import WorkingFrame


class Follower:
    """Call `follow`, then confirm and report the targets, then call `look`."""

    def __init__(self, parameters: TrackerParameters, association: Association) -> None:
        self._parameters, self._association = parameters, association
        self._sizes = UsualSizes()
        self._alone: list[Group] = []

    def follow(
        self,
        targets: list[Target],
        regions: Segmentation,
        frame: WorkingFrame,
        places: PlaceMap,
        flake_area: float,
        expects_more: bool,
    ) -> list[Target]:
        """Continue the targets, and append one for each region left over. Returns those that are seen.

        `expects_more` says that some objects are still to be found.
        """
        areas, unrest = np.array([region.area for region in regions]), places.unrest(regions)
        in_place, levels = (unrest > 0) & (not places.is_young), unrest.tolist()
        parts = self._association.assign(targets, regions, in_place | (areas <= flake_area), frame)
        parents = self._split(targets, parts, regions, frame, expects_more)
        unexplained = ~in_place
        unexplained[[c for row, columns in parts.items() if targets[row].is_confirmed for c in columns]] = (
            False
        )
        rivals = (self._association.lookalikes(areas, areas[unexplained]) - unexplained).tolist()

        groups = grouped(parts, regions)
        self._alone = [group for group in groups if len(group.rows) == 1]
        seen, shrunk = [], []
        for group in self._alone:
            target, whole = targets[group.rows[0]], group.whole
            seen.append(target)
            has_parted = whole.area < self._parameters.parted_area * target.region.area
            if has_parted or (parents and target in parents.values()):
                shrunk.append((target, target.region, target.whole_area))
            target.continue_alone(whole, frame, rivals[group.columns[0]])
        for meeting in divide([group for group in groups if len(group.rows) > 1], targets, regions, frame):
            seen += self._follow_meeting([targets[part.row] for part in meeting], meeting, frame)
        for row, columns in parts.items():
            targets[row].unrest = levels[min(columns)]
        for target in targets:
            if target.time != frame.time:
                target.miss(frame.time)

        for column in sorted({*range(len(regions))}.difference(*parts.values())):
            born = Target(regions[column], frame.time, self._parameters)
            born.unrest, born.log.sibling = levels[column], self._sibling(born.region, shrunk, frame)
            if column in parents:
                born.begin_beside(parents[column])
            self._alone.append(Group([len(targets)], [column], born.region))
            targets.append(born)
            seen.append(born)
        return seen

    def look(self, targets: list[Target], regions: Segmentation, frame: WorkingFrame) -> None:
        """Learn the shapes and colours of the objects that have their regions to themselves."""
        p, groups = self._parameters, []
        due = frame.time - p.view_interval + frame.interval / 2
        soon = frame.time - p.view_interval / 3
        for group in self._alone:
            target = targets[group.rows[0]]
            if not target.is_whole and target.observations % p.low_rate_frames == 0 and target.score > 0:
                target.is_whole = self._sizes.is_whole(target.region, frame.size)
            if not target.is_whole:
                continue
            has_changed = not p.parted_area <= target.region.area / target.whole_area <= 1 / p.parted_area
            if not target.appearance or target.appearance.time <= (soon if has_changed else due):
                groups.append(group)
        for group, [part] in zip(groups, divide(groups, targets, regions, frame), strict=True):
            target = targets[part.row]
            target.learn(part.view, frame)
            if target.has_arrived and target.is_clear and len(group.columns) == 1:
                self._sizes.add(target.region, frame.size)

    def _split(
        self,
        targets: list[Target],
        parts: Parts,
        regions: Segmentation,
        frame: WorkingFrame,
        expects_more: bool,
    ) -> dict[int, Target]:
        """Take from each track a region that is another object. Returns these, with their old tracks."""
        in_pieces = [row for row, columns in parts.items() if len(columns) > 1]
        if not in_pieces:
            return {}
        parents, claims = {}, Counter(column for columns in parts.values() for column in columns)
        for row in in_pieces:
            target, (larger, smaller) = targets[row], sorted(parts[row])[:2]
            if all(claims[column] == 1 for column in parts[row]) and target.splitting.are_two(
                regions[larger], regions[smaller], frame, self._sizes, expects_more
            ):
                parts[row], parents[smaller] = [larger], target
                target.appearance, target.may_share = None, False
        return parents

    def _sibling(
        self, region: Region, shrunk: list[tuple[Target, Region, float]], frame: WorkingFrame
    ) -> Observation | None:
        """What is left of the object that a new region parted from, given earlier regions and areas."""
        p = self._parameters
        for target, before, usual in shrunk:
            (left, top, width, height), rest = before.box, target.region
            x, y = (
                at - speed * frame.interval
                for at, speed in zip(region.centroid, target.velocity, strict=True)
            )
            is_part = p.hidden_share * rest.area <= region.area < 2 * (before.area - rest.area)
            is_part &= usual >= p.together * (rest.area + region.area)  # else it had only just joined
            if target.history and is_part and 0 <= x - left < width and 0 <= y - top < height:
                where = rest.centroid, rest.box, rest.area, rest.probability, rest.zones
                return Observation(frame.index, frame.time, target.history.number, *where)
        return None

    def _follow_meeting(self, members: list[Target], parts: list[Part], frame: WorkingFrame) -> list[Target]:
        """Continue objects that share regions, and return those that are not hidden."""
        p, seen = self._parameters, []
        growth = sum(part.view.area for part in parts) / math.fsum(each.whole_area for each in members)
        foremost = max(parts, key=lambda part: part.shown * part.view.area)
        for target, part in zip(members, parts, strict=True):
            region, view = part.region, part.view
            if not region or view.area < p.hidden_share * target.whole_area:
                continue
            is_seen = view.own >= p.hidden_share or part.shown >= p.shown_share or part is foremost
            target.continue_among(region, frame, view.own, part.shown, is_seen=is_seen)
            if target.appearance and frame.time - target.appearance.time >= p.shared_view_interval:
                target.learn(view, frame, growth)
            seen += [target] * is_seen
            for other in members if view.own < p.clear_share else ():
                if (
                    other is not target
                    and other.history
                    and other.appearance
                    and overlap(region.box, other.region.box)
                ):
                    target.log.meet(
                        other.history.number, other.appearance.counts, view.own < 2 * p.hidden_share
                    )
        return seen
