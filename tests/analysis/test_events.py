import numpy as np
import pytest

from bgsub_app import Settings
from bgsub_app.analysis.events import EventFinder
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.analysis.tracker import Tracker


def find(spans, side=lambda time: 30, probability=1.0, seconds=20, **settings):
    """The events, each with the time at which it was announced, for a square that shows in some spans."""
    tracker, finder, found = Tracker((200, 100)), EventFinder(), []
    for frame in range(seconds * 10):
        time = frame / 10
        zones = ("early",) if time < 3 else ("late",)
        region = Region((50, 50, side(time), side(time)), (60, 60), side(time) ** 2, probability, zones)
        sightings = tracker.update([region] * any(a <= time < b for a, b in spans), frame, time, 0.2)
        image = np.full((100, 200), frame, np.uint8)
        if event := finder.update(sightings, image, time, tracker.undecided_since, Settings(**settings)):
            found.append((event, time))
    return found + [(event, None) for event in [finder.finish()] if event]


def spans_of(found):
    return [(event.start, event.end) for event, _ in found]


def test_neighbours_within_the_gap_are_joined():
    assert spans_of(find([(1, 3), (4, 6), (8, 9)], event_gap=1.5)) == [(1, 6), (8, 9)]


def test_short_events_are_dropped_and_take_no_number():
    found = find([(1, 1.4), (5, 5.5), (9, 9.1), (12, 14)], min_event=0.5)
    assert spans_of(found) == [(5, 5.5), (12, 14)]
    assert [event.number for event, _ in found] == [1, 2]


def test_flashes_do_not_add_up_to_an_event_by_the_gaps_between_them():
    assert not find([(1, 1.1), (2, 2.1), (3, 3.1)], min_event=0.5)


def test_an_event_is_announced_as_soon_as_the_gap_has_passed():
    [(_, announced)] = find([(1, 3)], event_gap=1.5)
    assert announced == pytest.approx(4.6)


def test_an_object_that_proves_itself_late_still_joins_and_counts_from_its_first_frame():
    assert spans_of(find([(1, 4), (5, 9)], side=lambda time: 5, event_gap=1.5)) == [(1, 9)]


@pytest.mark.parametrize(("probability", "end"), [(0.6, 4), (0.9, 9)])
def test_a_remnant_prolongs_an_event_only_if_it_is_certain(probability, end):
    assert spans_of(find([(1, 9)], lambda time: 30 if time < 4 else 10, probability)) == [(1, end)]


def test_the_end_of_the_video_ends_the_event():
    assert find([(15, 99)])[0][0].end == 19.9


def test_an_event_knows_its_peak_tracks_and_zones():
    [(event, _)] = find([(1, 4), (5, 6)], side=lambda time: 40 if time == 2.5 else 30)
    assert (event.peak, event.activity, event.box) == (2.5, 1600 / 20_000, (50, 50, 40, 40))
    assert (event.tracks, event.zones) == (2, ("early", "late"))
    assert (event.thumbnail == 25).all()


def test_the_timeline_stays_small_and_keeps_a_brief_peak_in_its_place():
    timeline = Timeline(start=100, step=0.04, most=500)
    for frame in range(90_000):
        timeline.add(100 + frame * 0.04, 0.5 if frame == 30_000 else 0.0)
    assert 250 <= len(timeline.peaks) <= 500
    [place] = np.flatnonzero(timeline.peaks)
    assert timeline.peaks[place] == 0.5
    assert place * timeline.step <= 1200 < (place + 1) * timeline.step
