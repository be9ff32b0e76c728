"""Reading results as items, filtering them, and deciding about them."""

import shutil
from datetime import datetime

import pytest

from bgsub_app.cli import main
from bgsub_app.errors import SettingsError, SourceError
from bgsub_app.results.decisions import DECISIONS, Verdict
from bgsub_app.review import edits, holds_results
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.pictures import filmed_card, stored_card
from bgsub_app.review.query import Moment, Query
from tests.jobs.footage import unpack_released
from tests.review.stored import Walk, add_dismissal, add_doubt, add_labels, night, store

KEPT, REJECTED = Verdict("kept"), Verdict("rejected")


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return Catalogue(night(tmp_path_factory.mktemp("night"))).load()


def shown(catalogue, **query):
    return Query(**query).select(catalogue.items())


def names(catalogue, **query):
    return " ".join(f"{item.run.camera[0]}{item.number}" for item in shown(catalogue, **query))


def spans(catalogue):
    return {item.number: (item.start, item.end) for item in shown(catalogue, view="tracks")}


def edit(catalogue, kind, items, time, doubt=None):
    catalogue.commit(edits.decisions(edits.choices(kind, items, time)[0], time, doubt))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "g1 y1 g2 y2 y3 g3"),
        ({"is_reversed": True}, "g3 y3 y2 g2 y1 g1"),
        ({"order": "camera"}, "g1 g2 g3 y1 y2 y3"),
        ({"order": "zone"}, "g1 y3 y1 g2 y2 g3"),
        ({"order": "size"}, "y1 g2 g1 y2 y3 g3"),
        ({"order": "duration"}, "g2 g1 y1 y2 y3 g3"),
        ({"camera": "yard"}, "y1 y2 y3"),
        ({"zone": "drive", "view": "tracks"}, "g1 y3"),
        ({"size": (0.01, 0.02)}, "g1 y2 y3"),
        ({"duration": (3, 99)}, "g2"),
        ({"since": Moment.parse("0:00"), "until": Moment.parse("6:00")}, "g2 y3 g3"),
        ({"since": Moment.parse("23:59:57"), "until": Moment.parse("0:00:03")}, "g2 y2 y3"),
        ({"until": Moment.parse("2024-05-10", is_end=True)}, "g1 y1 g2 y2"),
        ({"since": Moment.parse("2024-05-11 00:00:05")}, "g3"),
    ],
)
def test_filters_and_orders(batch, query, expected):
    assert names(batch, **query) == expected


def test_without_a_clock_times_are_into_the_recording(tmp_path):
    store(tmp_path, [Walk(5, 8), Walk(65, 68), Walk(130, 131)])
    catalogue = Catalogue(tmp_path).load()
    assert names(catalogue, since=Moment.parse("1:00"), until=Moment.parse("2:00", is_end=True)) == "y2"
    with pytest.raises(SettingsError, match="is not a time such as"):
        Moment.parse("ten")


def test_results_are_told_from_footage_and_a_batchs_earlier_ones_are_left_out(tmp_path):
    out = night(tmp_path)
    (out / "summary.csv").touch()
    shutil.copytree(out / "results", out / "earlier/2024-05-11")
    assert (holds_results(out), holds_results(out / "results/gate/a.mp4")) == (True, True)
    store(tmp_path / "videos/out/2024-05-10", [Walk(1, 2)])
    assert not any(
        map(holds_results, [tmp_path, tmp_path / "videos", tmp_path / "none", out / "summary.csv"])
    )
    assert [run.name for run in Catalogue(out).load().runs.values()] == ["gate/a.mp4", "yard/b.mp4"]
    with pytest.raises(SourceError, match="is not a folder of results"):
        Catalogue(tmp_path / "videos/gate")


def test_the_command_refuses_a_folder_without_results_in_one_line(tmp_path, capsys):
    assert main(["review", str(tmp_path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "is not a folder of results" in line


def test_a_watch_is_followed_as_it_grows_and_a_damaged_day_costs_no_other(tmp_path):
    live = {"source": "gate", "began": datetime(2024, 5, 10), "files": 0, "finished": False}
    store(day := tmp_path / "gate/2024-05-10", [Walk(5, 8)], **live)
    assert holds_results(tmp_path)
    catalogue = Catalogue(tmp_path).load()
    assert not list(catalogue.changes())
    store(day, [Walk(5, 20), Walk(30, 32), Walk(31, 40, y=80)], unended=1, **live)
    store(tmp_path / "gate/2024-05-11", [Walk(1, 2)], **live)
    (tmp_path / "gate/2024-05-11/store.sqlite").write_text("{")
    catalogue.load()
    assert spans(catalogue) == {1: (5, 19.9), 2: (30, 31.9), 3: (31, 39.9)}
    assert [(item.run.camera, item.time_text) for item in shown(catalogue)] == [
        ("gate", "2024-05-10 00:00:05"),
        ("gate", "2024-05-10 00:00:30"),
    ]
    assert ["is damaged" in text for text in catalogue.problems.values()] == [True]


def test_results_of_the_first_release_have_tracks_pictures_and_a_clip(tmp_path):
    unpack_released(tmp_path)
    catalogue = Catalogue(tmp_path).load()
    (event,), (track,) = shown(catalogue), shown(catalogue, view="tracks")
    assert event.tracks == (track,)
    assert stored_card(event) is not None
    with FrameReader() as reader:
        assert next(reader.frames(track, track.peak, track.end)).medium == "clip"
        assert filmed_card(track, reader).ndim == 3
    catalogue.decide([(track, Verdict("kept", "cat"))])
    assert names(Catalogue(tmp_path).load(), label="cat") == "y1"


def test_one_step_across_videos_is_undone_whole_also_after_reopening(tmp_path):
    catalogue = Catalogue(out := night(tmp_path)).load()
    events = shown(catalogue)
    catalogue.decide([(events[0], KEPT)])
    catalogue.decide((event, REJECTED) for event in events)
    assert (names(catalogue), names(catalogue, view="tracks")) == ("", "")
    catalogue = Catalogue(out).load()
    assert len(catalogue.undo()) == 6
    assert names(catalogue, shown="kept") == "g1"
    catalogue.undo()
    assert not catalogue.can_undo
    catalogue.redo()
    assert names(Catalogue(out).load(), shown="kept") == "g1"


def test_a_second_window_sees_and_keeps_the_firsts_decisions(tmp_path):
    store(tmp_path, [Walk(1, 3), Walk(6, 8)])
    one, other = Catalogue(tmp_path).load(), Catalogue(tmp_path).load()
    one.decide([(shown(one)[0], KEPT)])
    other.decide([(shown(other)[1], KEPT)])
    assert names(other, shown="kept") == "y1 y2"


def test_what_was_set_aside_is_an_event_once_kept(tmp_path):
    store(tmp_path, [Walk(1, 3), Walk(10, 12)])
    add_dismissal(tmp_path, Walk(6, 6.2, "moth"))
    add_labels(tmp_path, ["person", "cat"])
    catalogue = Catalogue(tmp_path).load()
    dismissal, filtered = shown(catalogue, view="set_aside")
    assert stored_card(dismissal).max() > 200
    assert filtered.labels == {"cat": 0.95}
    catalogue.decide([(dismissal, KEPT), (filtered, KEPT)])
    assert shown(catalogue, shown="kept") == [dismissal, filtered]
    store(tmp_path, [Walk(6, 6.5, "moth")])
    assert shown(catalogue.load(), shown="kept")[0].number == 1


def test_a_decision_without_a_match_is_shown_and_finds_its_track_again(tmp_path):
    walks = [Walk(1, 3), Walk(6, 8, "car")]
    store(tmp_path, walks)
    catalogue = Catalogue(tmp_path).load()
    catalogue.decide(
        [(shown(catalogue)[0], KEPT), (shown(catalogue, view="tracks")[1], Verdict("kept", "car"))]
    )
    saved = (tmp_path / DECISIONS).read_bytes()
    store(tmp_path, [Walk(20, 22)])
    catalogue.load()
    assert [(item.kind, item.start) for item in shown(catalogue, view="unmatched")] == [
        ("event", 1),
        ("track", 6),
    ]
    assert [item.start for item in shown(catalogue)] == [1, 20]
    store(tmp_path, walks, source="another.mp4")
    assert (len(catalogue.load().runs[tmp_path].dormant), names(catalogue, shown="kept")) == (2, "")
    store(tmp_path, [Walk(0, 1, y=80), walks[1], walks[0]])
    assert names(catalogue.load(), view="tracks", label="car") == "y2"
    assert not shown(catalogue, view="unmatched")
    assert (tmp_path / DECISIONS).read_bytes() == saved


def test_decisions_are_taken_over_into_other_results_of_the_same_video(tmp_path):
    for name, source in {"old": "yard.mp4", "new/same": "yard.mp4", "new/other": "gate.mp4"}.items():
        store(tmp_path / name, [Walk(1, 3)], source)
    old, new = Catalogue(tmp_path / "old").load(), Catalogue(tmp_path / "new").load()
    old.decide([(shown(old)[0], KEPT)])
    assert len(new.take_over(tmp_path / "old")) == 1
    assert names(new, shown="kept") == "s1"
    assert not new.take_over(tmp_path / "old")


def test_edits_change_the_tracks_of_the_gallery_and_are_undone(tmp_path):
    store(
        tmp_path, [Walk(0, 8, y=10), Walk(2, 10, y=70), Walk(11, 12, y=72, x=(118, 140)), Walk(11, 13, y=5)]
    )
    add_doubt(tmp_path, 4, 6, [1, 2])
    catalogue = Catalogue(tmp_path).load()
    before, (doubt,) = spans(catalogue), shown(catalogue, view="doubts")
    edit(catalogue, "exchange", [doubt], doubt.peak, doubt)
    assert spans(catalogue) == before | {1: (0, 9.9), 2: (2, 7.9)}
    assert doubt.verdict == KEPT
    assert len(edits.choices("join", shown(catalogue, view="tracks")[:1], 0)) == 2  # not the one beside it
    edit(catalogue, "join", shown(catalogue, view="tracks")[:1], 0)  # the nearest where it ended
    edit(catalogue, "split", shown(catalogue, view="tracks")[1:2], 3)
    expected = {1: (0, 11.9), 2: (2, 2.9), 5: (3, 7.9), 4: (11, 12.9)}
    assert spans(catalogue) == spans(Catalogue(tmp_path).load()) == expected
    assert shown(catalogue)[0].numbers == {1, 2, 4, 5}
    with pytest.raises(edits.EditError, match="nothing to split at 0:20"):
        edits.choices("split", shown(catalogue, view="tracks")[:1], 20)
    while catalogue.undo():
        pass
    assert (spans(catalogue), doubt.verdict) == (before, Verdict())
