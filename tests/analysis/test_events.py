from types import SimpleNamespace

import numpy as np
import pytest

from bgsub_app import Frame, Pipeline, Settings
from bgsub_app.analysis.analyser import Analyser
from bgsub_app.analysis.dismissals import EPISODES, EXAMPLES, DismissalLog, Dismissed, Glimpse
from bgsub_app.analysis.timeline import Timeline
from tests.analysis.drawn import GROUND, Difference, analyse, animal, film, result_of, steady, walker


def find(spans, side=lambda time: 30, probability=1.0, seconds=15, **settings):
    """The events, each with the time at which it was announced, for a square that paces in some spans."""

    def result(image, time=None):
        return result_of(image, (image == 255) * np.float32(probability))

    zones = [
        {"name": name, "points": [(0, top), (1, top), (1, top + 0.5), (0, top + 0.5)]}
        for name, top in (("early", 0.5), ("late", 0))
    ]
    model = SimpleNamespace(settings=Settings(track_gap=0.2, zones=zones, **settings), apply=result)
    pipeline, found = Pipeline(subtractor=model), []
    for frame in range(seconds * 10):
        time, image = frame / 10, np.full((100, 200), frame, np.uint8)
        if any(a <= time < b for a, b in spans):
            left, top = 50 + 4 * abs((frame - 5) % 40 - 20), 55 if time < 4.5 else 5
            image[top : top + side(time), left : left + side(time)] = 255
        found += [(event, time) for event in pipeline.process(Frame(image, frame, time)).events]
    return found + [(event, None) for event in pipeline.finish()]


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


def test_a_lamp_that_is_still_undecided_does_not_join_two_events():
    def lamp(image, time):
        if time > 3.5:
            image[20:24, 20:24] = 255

    found = analyse([walker(1, 3), lamp, walker(5.5, 7.5)], steady(12), event_gap=2)
    np.testing.assert_allclose(found.spans, [(1, 3), (5.5, 7.5)], atol=0.2)


def test_the_end_of_the_video_ends_the_event():
    assert find([(15, 99)], seconds=20)[0][0].end == 19.9


def test_an_event_knows_its_peak_tracks_and_zones():
    [(event, _)] = find([(1, 4), (5, 6)], side=lambda time: 40 if time == 2.5 else 30)
    assert (event.peak, event.activity, event.box) == (2.5, 1600 / 20_000, (50, 55, 40, 40))
    assert (event.tracks, event.track_numbers, event.zones) == (2, (1, 2), ("early", "late"))
    assert (event.thumbnail[0] == 25).all()


def test_brief_things_do_not_add_up_across_tracks():
    found = analyse(
        [walker(start, start + 1.5, y) for start, y in ((1, 30), (2, 70), (3, 110))], steady(7), min_event=2
    )
    assert (found.spans, len(found.tracks)) == ([], 3)
    [example] = found.dismissed.examples
    assert (example.reason, example.start, example.end) == ("too_brief", 1, 4.5)


def parks(image, time):
    animal(image, np.interp(time, (1, 3, 18, 20), (-20, 120, 120, 280)), 80, 18, 10)


def test_a_parked_car_is_two_events_and_one_track():
    found = analyse([parks], steady(22))
    np.testing.assert_allclose(found.spans, [(1, 3.5), (18, 20)], atol=0.35)
    assert [event.track_numbers for event in found.events] == [(1,), (1,)]
    assert [track.number for track in found.tracks] == [1]
    assert all(step.objects for step in found.steps[20:190])
    assert next(step.frame.time for step in found.steps if step.events) == pytest.approx(13, abs=0.5)


def test_a_rest_shorter_than_the_setting_is_within_the_event():
    np.testing.assert_allclose(analyse([parks], steady(22), still_seconds=20).spans, [(1, 20)], atol=0.35)


def test_a_remnant_does_not_prolong_an_event():
    def leaves_a_stain(image, time):
        animal(image, np.interp(time, (1, 3), (-20, 120)), 80, *((18, 12) if time < 4 else (5, 4)))

    [(_, end)] = analyse([leaves_a_stain], steady(9)).spans
    assert 3.5 <= end <= 4.7


@pytest.mark.parametrize(("width", "height", "sway"), [(14, 30, 1.5), (14, 20, 5), (3, 6, 1.5)])
def test_a_visitor_who_is_there_throughout_and_only_fidgets_is_one_event(width, height, sway):
    found = analyse(
        [lambda image, t: animal(image, 120 + sway * np.sin(2 * t), 80, width, height)], steady(25)
    )
    assert (found.spans, len(found.tracks)) == ([(0, 24.9)], 1)


def test_a_creeper_is_one_track_and_one_event():
    found = analyse([lambda image, time: animal(image, 50 + time, 80, 10, 5)], steady(20))
    assert (found.spans, len(found.tracks)) == ([(0, 19.9)], 1)


def test_a_thing_that_never_moves_has_a_track_and_is_shown_as_set_aside():
    found = analyse([lambda image, time: time > 1 and animal(image, 120, 80)], steady(6))
    [example] = found.dismissed.examples
    assert (found.spans, len(found.tracks), example.reason) == ([], 1, "in_place")
    assert example.box == found.sightings[0].box


@pytest.mark.xfail(strict=True, reason="the event is right, but hops across the frame break the track")
def test_a_bird_that_is_somewhere_else_in_each_picture_is_an_event():
    places = {10: (230, 120), 11: (40, 50), 12: (150, 100), 13: (170, 20), 14: (30, 110)}
    found = analyse([lambda image, t: t in places and animal(image, *places[t], 4, 2)], steady(20, 1))
    assert (found.spans, len(found.tracks)) == ([(10, 15)], 1)


def test_a_gap_ends_events_and_tracks_and_no_number_is_used_again():
    found = analyse(
        [lambda image, t: walker(1, 9)(image, t % 600)], [*steady(4), *steady(3, start=604), *steady(4)]
    )
    assert found.spans == [(1, 3.9), (604, 606.9), (1, 3.9)]
    assert [event.track_numbers for event in found.events] == [(1,), (2,), (3,)]
    assert [(track.number, track.start) for track in found.tracks] == [(1, 1), (2, 604), (3, 1)]


@pytest.mark.parametrize(
    "times", [steady(600, 1 / 30), [*steady(3), *steady(3, start=6)]], ids=["slow", "stall"]
)
def test_neither_a_time_lapse_nor_a_stall_is_a_gap(times):
    assert len(analyse([walker(times[1], times[-1] + 1)], times).events) == 1


def test_a_track_record_agrees_with_its_observations():
    found = analyse([walker(1, 4)], steady(7))
    [track] = next(step.tracks for step in found.steps if step.tracks)
    np.testing.assert_allclose(track.path, [(seen.time, *seen.centroid) for seen in found.sightings])
    assert (track.start, track.end, track.frames) == (1, 3.9, 30)
    assert track.crops[0].image.max() > GROUND.max()


def test_an_added_analyser_sees_every_step_and_every_track_once():
    class Collector(Analyser):
        def update(self, step):
            times.append(step.frame.time)
            self.finish(step)

        def finish(self, records):
            numbers.extend(track.number for track in records.tracks)

    times, numbers = [], []
    pipeline = Pipeline(subtractor=Difference(GROUND, Settings()), analysers=[Collector()])
    for frame in film([walker(0, 2), walker(2, 9, y=40)], [*steady(5), *steady(2, start=3)]):
        pipeline.process(frame)
    pipeline.flush()
    assert (len(times), numbers) == (70, [1, 2, 3])


def test_the_timeline_stays_small_and_keeps_a_brief_peak_in_its_place():
    timeline = Timeline(start=100, step=0.04, most=500)
    for frame in range(90_000):
        timeline.add(100 + frame * 0.04, 0.5 if frame == 30_000 else 0.0)
    assert 250 <= len(timeline.peaks) <= 500
    [place] = np.flatnonzero(timeline.peaks)
    assert timeline.peaks[place] == 0.5
    assert place * timeline.step <= 1200 < (place + 1) * timeline.step


def log_of(seconds):
    """A brief thing at each of these times, the later the larger."""
    log = DismissalLog()
    for time in seconds:
        log.add("too_brief", time, time + 1, Glimpse(time, (250, 140, 4, 3), time / 1e5, GROUND))
    return log.summary((), 0)


def test_the_most_prominent_dismissals_are_kept_with_close_ups_and_all_are_counted():
    times = (5 * np.random.default_rng(0).permutation(np.arange(1, 301))).tolist()
    dismissed, largest = log_of(times), sorted(times)
    assert dismissed.counts["too_brief"] == 300
    assert [each.start for each in dismissed.episodes] == largest[-EPISODES:]
    assert [each.start for each in dismissed.examples] == largest[-EXAMPLES:]
    assert all(np.array_equal(each.thumbnail, GROUND) for each in dismissed.examples)
    assert np.array_equal(dismissed.episodes[0].thumbnail, GROUND[-18:, -20:])
    assert Dismissed.joined([log_of(times[:120]), log_of(times[120:])]) == dismissed
