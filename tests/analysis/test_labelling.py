"""The pipeline with a taught classifier: tall things are people, and long ones are cats."""

import subprocess
import sys

import numpy as np
import pytest

from bgsub_app import Pipeline, Settings, SettingsError
from bgsub_app.analysis.label_filter import LOOK_BACK
from bgsub_app.patches.classifier import NEVER, UNKNOWN, TrackClassifier
from bgsub_app.patches.description import describe
from tests.analysis.drawn import GROUND, SIZE, Difference, analyse, animal, film, steady

PERSON, CAT = (6, 18), (14, 6)


def crossing(shape, start, end, y=100):
    """`shape` is a half width and half height, or a function of time that gives them."""

    def draw(image, time):
        if start <= time < end:
            x = np.interp(time, (start, end), (-10, SIZE[0] + 10))
            animal(image, x, y, *(shape(time) if callable(shape) else shape))

    return draw


@pytest.fixture(scope="module")
def examples():
    drawings = [crossing(shape, 0, 3, y) for shape, y in ((PERSON, 25), (CAT, 60), (PERSON, 95), (CAT, 130))]
    tracks = sorted(analyse(drawings, steady(3)).tracks, key=lambda track: track.path[0, 2])
    described = [describe(track.crops, track.path, SIZE) for track in tracks]
    return {"person": described[::2], "cat": described[1::2]}


@pytest.fixture
def taught(examples, tmp_path):
    def save(**names):
        names = names or {"person": "person", "cat": "cat"}
        labels = [name for kind, name in names.items() for _ in examples[kind]]
        path = tmp_path / "labels.npz"
        TrackClassifier.fit([each for kind in names for each in examples[kind]], labels).save(path)
        return str(path)

    return save


def ongoing(found):
    return [step.frame.time for step in found.steps if step.ongoing]


def check_promises(found):
    """Whatever was announced ends as an event, and none starts before a time that was called settled."""
    assert {step.ongoing.number for step in found.steps if step.ongoing} <= {e.number for e in found.events}
    for event in found.events:
        before = [s for s in found.steps if s.frame.time < min(ongoing(found), default=np.inf)]
        assert all(step.settled <= event.start + 1e-9 for step in before)
        assert event.start <= event.peak <= event.end


def test_labels_reach_objects_tracks_and_events_and_change_no_event(taught):
    drawings = [crossing(PERSON, 1, 4), crossing(CAT, 2, 5, y=40)]
    found = analyse(drawings, steady(8), labels=taught())
    assert [(track.label, track.kept) for track in found.tracks] == [("person", True), ("cat", True)]
    assert all(0.9 < track.label_probability <= 1 for track in found.tracks)
    assert [seen.label for seen in found.steps[35].objects] == ["person", "cat"]
    [event] = found.events
    assert dict(zip(event.labels, event.label_probabilities, strict=True)) == {
        track.label: track.label_probability for track in found.tracks
    }
    assert found.spans == analyse(drawings, steady(8)).spans


def test_what_is_kept_is_announced_promptly_and_the_rest_never_but_keeps_its_track(taught):
    found = analyse(
        [crossing(CAT, 1, 4), crossing(PERSON, 7, 10)], steady(13), labels=taught(), keep="person"
    )
    assert 7 < min(ongoing(found)) <= 8
    assert [(event.number, event.labels, event.track_numbers) for event in found.events] == [
        (1, ("person",), (2,))
    ]
    assert found.events[0].start == found.tracks[1].start
    cat = found.tracks[0]
    assert (cat.label, cat.kept, bool(cat.crops)) == ("cat", False, True)
    assert sum(seen.track == 1 and not seen.kept for seen in found.sightings) == cat.frames
    assert found.dismissed.counts["filtered"] == 1
    assert [example.reason for example in found.dismissed.examples] == ["filtered"]
    check_promises(found)


def test_what_is_filtered_out_neither_prolongs_nor_joins_events(taught):
    drawings = [crossing(PERSON, 1, 3), crossing(PERSON, 6, 8)]
    alone = analyse(drawings, steady(12), labels=taught(), keep="person")
    found = analyse([*drawings, crossing(CAT, 0, 11, y=30)], steady(12), labels=taught(), keep="person")
    assert len(alone.spans) == 2
    assert found.spans == alone.spans


def test_never_this_alone_removes_its_like_and_lets_all_else_through(taught):
    found = analyse([crossing(CAT, 1, 4), crossing(PERSON, 7, 10)], steady(13), labels=taught(cat=NEVER))
    assert [(track.label, track.kept) for track in found.tracks] == [(NEVER, False), (UNKNOWN, True)]
    assert [event.labels for event in found.events] == [(UNKNOWN,)]
    assert 7 < min(ongoing(found)) <= 8.3
    check_promises(found)


@pytest.mark.parametrize("rises_at", [3, 10])
def test_an_object_that_is_recognised_late_counts_from_some_seconds_before(taught, rises_at):
    def shape(time):
        return [np.interp(time, (rises_at, rises_at + 1), ends) for ends in zip((11, 5), PERSON, strict=True)]

    found = analyse([crossing(shape, 1, 17)], steady(19), labels=taught(), keep="person")
    [event] = found.events
    assert min(ongoing(found)) > rises_at
    assert event.start == pytest.approx(max(found.tracks[0].start, min(ongoing(found)) - LOOK_BACK), abs=0.21)
    check_promises(found)


@pytest.mark.parametrize("seconds", [1.8, 5], ids=["at the end of the video", "after it has gone"])
def test_an_object_that_is_kept_only_as_its_track_ends_makes_an_event_with_its_picture(taught, seconds):
    def brief(image, time):
        if 1 <= time < 1.8:
            animal(image, 50 + 90 * (time - 1), 80, *PERSON)

    found = analyse([brief], steady(seconds), labels=taught(cat=NEVER))
    [event] = found.events
    assert (event.start, event.labels) == (1, (UNKNOWN,))
    left, top, width, height = event.box
    assert event.thumbnail[top + height // 2, left + width // 2].min() > GROUND.max()
    check_promises(found)


def test_a_track_whose_best_crops_show_another_thing_is_kept_by_what_it_shows_now(taught):
    def shape(time):
        return [np.interp(time, (4, 5), ends) for ends in zip((21, 9), PERSON, strict=True)]

    found = analyse([crossing(shape, 1, 11)], steady(13), labels=taught(), keep="person")
    assert [track.label for track in found.tracks] != ["person"]
    assert [event.labels for event in found.events] == [("person",)]
    check_promises(found)


def test_an_object_that_is_recognised_only_at_rest_has_an_event_that_ends_after_it_starts(taught):
    def parks(image, time):
        animal(image, np.interp(time, (0, 2), (-10, 120)), 80, *CAT)

    pipeline, events = Pipeline(subtractor=Difference(GROUND, Settings(labels=taught(), keep="person"))), []
    for frame in film([parks], steady(15)):
        if frame.index == 90:
            pipeline.settings = Settings()
        events += pipeline.process(frame).events
    assert [(event.start, event.end) for event in events] == [pytest.approx((3.9, 4.4), abs=0.11)]


def test_a_change_of_settings_acts_on_the_next_frame(taught):
    pipeline, labels = Pipeline(subtractor=Difference(GROUND, Settings(labels=taught(), keep="cat"))), []
    for frame in film([crossing(PERSON, 0, 3)], steady(2.5)):
        if frame.index == 20:
            pipeline.settings = Settings()
        step = pipeline.process(frame)
        labels.append(([seen.label for seen in step.objects], bool(step.ongoing)))
    assert labels[19:21] == [(["person"], False), ([None], True)]


def test_a_label_that_cannot_be_kept_is_refused_with_those_that_can(taught):
    with pytest.raises(SettingsError, match="no label 'people'; it has 'cat', 'person', 'unknown'"):
        analyse([], steady(1), labels=taught(), keep="people")
    with pytest.raises(SettingsError, match="keep: needs `labels`"):
        analyse([], steady(1), keep="person")


def test_labelling_imports_neither_scikit_learn_nor_scipy():
    code = "import sys, bgsub_app.analysis.labelling; assert not {'sklearn', 'scipy'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
