"""Why a count or a measure may be wrong: one sentence for each kind of reason, and one on what to do."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from bgsub_app.measures import Measures, TrackMeasures
from bgsub_app.measures.bins import ROUNDING
from bgsub_app.outputs.text import clock, counted
from bgsub_app.results.report import Report
from bgsub_app.results.view import View

LEAST_SHORTAGE = 0.1  # of the footage: more than it takes to set an animal down, or to find it
LEAST_GUESS = 1.0  # seconds: a briefer guess changes no result
MOST_NAMED = 8  # tracks or arenas in one warning


def warnings_of(view: View, measures: Measures) -> list[str]:
    found = _too_few(view.facts, measures), _guessed(measures), _jumps(measures), _too_quick(view, measures)
    return list(filter(None, found))


def _too_few(facts: Report, measures: Measures) -> str:
    settings, tracks = facts.measuring, defaultdict(list)
    for each in measures.objects:
        if each.guessed_seconds < each.seconds - ROUNDING:  # it was seen
            tracks[each.arena].append(each)
    asked = {arena.name: arena.population for arena in settings.arenas} or {"": settings.population}
    longest = {name: max(_shortages(tracks[name], n, facts), default=None) for name, n in asked.items() if n}
    least = LEAST_SHORTAGE * _footage(facts, facts.start, facts.end)
    if not (short := {name: each for name, each in longest.items() if each and each[0] > least}):
        return ""
    name, (_, start, end, found) = next(iter(short.items()))
    animals = f"Only {found} of {asked[name]} animals" if found else "No animal"
    return (
        f"{animals} {'were' if found > 1 else 'was'} found{name and f' in arena {name}'} "
        f"from {clock(start)} to {clock(end)}{_likewise('arena', [*short])}. "
        "Check the number that you gave, or point at each missed animal in review."
    )


def _shortages(
    tracks: Sequence[TrackMeasures], asked: int, facts: Report
) -> Iterator[tuple[float, float, float, int]]:
    """Each stretch with too few tracks: its seconds of footage, its start and end, and its most tracks."""
    changes = Counter({facts.start: 0, facts.end: 0})
    changes.update(each.start for each in tracks)
    changes.subtract(each.end for each in tracks)
    times = sorted(changes)
    since, most = times[0], 0
    for (_, end), present in zip(pairwise(times), accumulate(map(changes.__getitem__, times)), strict=False):
        since, most = (since, max(most, present)) if present < asked else (end, 0)
        if present < asked:
            yield _footage(facts, since, end), since, end, most


def _footage(facts: Report, start: float, end: float) -> float:
    return end - start - sum(max(min(end, until) - max(start, since), 0) for since, until in facts.gaps)


def _guessed(measures: Measures) -> str:
    tracks = [each for each in measures.objects if each.guessed_seconds > max(each.seconds / 2, LEAST_GUESS)]
    if not tracks:
        return ""
    first = tracks[0]
    (start, end), share = map(clock, first.flaws.longest_guess), first.guessed_seconds / first.seconds
    return (
        f"Track {_name(first)} is mostly guessed: it is unseen for {share:.0%} of its time, "
        f"longest from {start} to {end}{_likewise('track', [*map(_name, tracks)])}. "
        "Point at the animal in review, or reject the track."
    )


def _jumps(measures: Measures) -> str:
    if not (tracks := [each for each in measures.objects if each.flaws.jumps]):
        return ""
    first, flaws = tracks[0], tracks[0].flaws
    more = f" and {counted(flaws.jumps - 1, 'more time')}" * (flaws.jumps > 1)
    return (
        f"Track {_name(first)} jumps at {clock(flaws.first_jump or 0)}{more}, and may have passed to another "
        f"object{_likewise('track', [*map(_name, tracks)])}. "
        "Watch it in review, and split or exchange it there."
    )


def _too_quick(view: View, measures: Measures) -> str:
    """What is quicker still gets no track, and is set aside as too brief."""
    facts, crossed = view.facts, {each.track for each in measures.crossings}
    has_lines = bool(facts.measuring.lines)
    tracks = (each for each in measures.objects if each.track in crossed or not has_lines)
    times = [each.start for each in tracks if each.flaws.quick_seconds > each.seconds / 2]
    if has_lines and facts.dismissed and facts.dismissed.suggests_time_lapse:
        times += [each.start for each in view.dismissals.values() if each.reason == "too_brief"]
    if not times:
        return ""
    return (
        f"Objects cross too quickly for {facts.fps:.3g} frames a second, so some may be missed or mixed up: "
        f"{counted(len(times), 'time')}, first at {clock(min(times))}. "
        "Film at a higher frame rate, or add what was missed in review."
    )


def _name(track: TrackMeasures) -> str:
    return f"{track.track} ({track.arena})" if track.arena else str(track.track)


def _likewise(noun: str, names: Sequence[str]) -> str:
    """Sums up all but the first of the `names`, which the sentence is about."""
    others = names[1:]
    more = f" and {len(others) - MOST_NAMED:,} more" * (len(others) > MOST_NAMED)
    return f"; likewise {noun}{'s' * (len(others) > 1)} {', '.join(others[:MOST_NAMED])}{more}" * bool(others)
