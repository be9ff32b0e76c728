"""The review window, by keyboard."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bgsub_app.patches.classifier import NEVER, TrackClassifier
from bgsub_app.results.decisions import DECISIONS, Verdict
from tests.jobs.footage import decode, read_table, unpack_released
from tests.review.stored import Walk, add_dismissal, add_doubt, add_labels, filmed, night, store


def spans(user):
    (run,) = user.session.catalogue.runs.values()
    return {number: (track.start, track.end) for number, track in run.tracks.items()}


def test_each_key_decides_and_goes_on_and_undo_goes_back(review, tmp_path):
    user = review(night(tmp_path))
    assert (user.names, user.current) == ("g1 y1 g2 y2 y3 g3", "g1")
    user.press("K", "R", "L", "'red car'", "Return", "N", "1")
    assert (user.names, user.current) == ("g1 g2 y3 g3", "g3")
    assert [item.verdict.label for item in user.session.shown] == ["", "red car", "red car", ""]
    user.press("Ctrl+Z", "U")
    assert (user.names, user.current, user.message) == ("g1 g2 y2 y3 g3", "y2", "Undone: event 2")
    user.press("Ctrl+Y", "Ctrl+0", "Home", "Shift+Right", "0")
    assert [item.verdict.status for item in user.session.shown] == ["", "", "kept", "rejected", "", ""]
    assert user.session.shown[3].verdict == Verdict("rejected", NEVER)


def test_filters_are_reached_and_left_by_keys_and_typing_in_them_decides_nothing(review, tmp_path):
    user = review(out := night(tmp_path))
    user.press("Ctrl+F", "Tab", "Down")
    assert user.names == "g1 g2 g3"
    user.press("Tab", "Tab", "'krk'", "Return")
    assert "krk: is not a time" in user.message
    user.press("Ctrl+F", "Tab", "Tab", "Tab", "'0:00'", "Tab", "'6:00'", "Return")
    assert (user.names, user.window.gallery.hasFocus()) == ("g2 g3", True)
    assert not list(out.rglob(DECISIONS))
    user.press("Ctrl+A", "R", "Ctrl+0")
    assert [item.verdict.status for item in user.session.shown].count("rejected") == 2


def test_a_click_selects_the_card_under_it(review, tmp_path):
    user = review(night(tmp_path))
    gallery = user.window.gallery
    for index, modifier in ((1, Qt.KeyboardModifier.NoModifier), (4, Qt.KeyboardModifier.ControlModifier)):
        QTest.mouseClick(
            gallery.viewport(), Qt.MouseButton.LeftButton, modifier, gallery.area(index).center()
        )
    user.press("R")
    assert user.names == "g1 g2 y2 g3"


def test_space_plays_from_the_best_moment_and_goes_on_playing_without_the_video(review, tmp_path):
    out = night(tmp_path)
    (tmp_path / "videos/yard/b.mp4").unlink()
    user = review(out)
    player, peak = user.player, user.session.current.peak
    assert (user.wait(lambda: player.medium), player.time) == ("video", pytest.approx(peak))
    user.press(".")
    user.wait(lambda: player.time == pytest.approx(peak + 0.1))
    user.press(",")
    user.wait(lambda: player.time == pytest.approx(peak))
    user.press("Space")
    user.wait(lambda: player.time > peak)
    user.press("K")
    assert player.time == user.session.current.peak
    user.wait(lambda: player.time != user.session.current.peak)
    assert (player.medium, player.note.isVisible()) == ("still", True)


def test_what_was_dismissed_is_brought_back(review, tmp_path):
    store(tmp_path, [Walk(1, 3)])
    add_dismissal(tmp_path, Walk(6, 6.2, "moth"))
    user = review(tmp_path)
    user.press("Ctrl+3", "K", "Ctrl+1")
    assert [item.kind for item in user.session.shown] == ["event", "dismissal"]


def test_tracks_are_exchanged_from_a_doubt_joined_from_a_menu_and_split_at_a_frame(review, tmp_path):
    walks = [Walk(0, 8, y=10), Walk(2, 10, y=70), Walk(11, 12, y=72, x=(118, 140))]
    filmed(tmp_path / "out", tmp_path / "yard.mp4", walks)
    add_doubt(tmp_path / "out", 4, 6, [1, 2])
    user = review(tmp_path / "out")
    user.press("Ctrl+4", "R")
    assert "K says that the tracks are right" in user.message
    user.press("X")
    assert (spans(user)[1], user.message) == ((0, 9.9), "Exchanged track 1 and track 2 at 0:05.0")
    user.press("Ctrl+2", "Home", "J")
    assert "track 3" in QApplication.activePopupWidget().activeAction().text()
    user.press("Return")
    user.activate()
    user.press("End", "[")
    moment = user.player.time
    user.press("S")
    assert spans(user) == {1: (0, 11.9), 2: (2, pytest.approx(moment - 0.1)), 4: (pytest.approx(moment), 7.9)}


def test_the_measures_follow_an_edit_at_once_and_a_rejection_on_closing(review, tmp_path):
    def distances():
        return {
            int(row["track"]): round(float(row["distance"]), -1)
            for row in read_table(tmp_path / "objects.csv")
        }

    store(tmp_path, [Walk(0, 4, x=(10, 60)), Walk(4, 8, x=(60, 110)), Walk(20, 22, x=(10, 40))])
    user = review(tmp_path)
    user.press("Ctrl+2", "Shift+Right", "J")
    user.wait(lambda: user.message == "The pages and the measures are up to date")
    assert distances() == {1: 100, 3: 30}
    assert (user.current, user.session.current.start, user.session.current.end) == ("y1", 0, 7.9)
    assert round(float(user.wait(user.window.details.measures.text).split()[0]), -1) == 100
    user.press("End", "R", "Ctrl+W")
    assert distances() == {1: 100}


def test_a_few_labels_rank_the_tracks_and_the_model_is_saved(review, tmp_path):
    shapes = ["person", "car", "person", "moth", "car", "person", "moth", "car", "person"]
    walks = [Walk(4 * n, 4 * n + 2 + n / 10, shape, y=10 + 8 * n) for n, shape in enumerate(shapes)]
    store(tmp_path / "out", walks)
    user = review(tmp_path / "out")
    user.press("Ctrl+2", "L", "'person'", "Return")
    assert user.session.query.order == "posterior"
    assert sorted(item.number for item in user.session.shown[:4]) == [1, 3, 6, 9]
    undecided = [item for item in user.session.shown if not item.verdict.status]
    assert user.session.current.confidence == min(item.confidence for item in undecided)
    for number, keys in ((2, ["L", "'car'", "Return"]), (4, ["N"])):
        user.press("Home", *["Right"] * user.names.split().index(f"y{number}"), *keys)
    labels = {item.number: next(iter(item.labels)) for item in user.session.shown}
    assert labels == {n: shape.replace("moth", NEVER) for n, shape in enumerate(shapes, 1) if n != 4}
    user.press("Ctrl+S")
    user.choose(tmp_path / "labels.npz")
    assert TrackClassifier.load(tmp_path / "labels.npz").classes[:3] == ("car", NEVER, "person")
    user.press("U", "U", "U")
    assert not any(item.labels for item in user.session.shown)
    assert not user.window.labels.save.isEnabled()


def test_correcting_a_label_keeps_what_the_earlier_model_knew(review, tmp_path):
    shapes = ["person", "car", "person", "car", "moth"]
    store(tmp_path, [Walk(4 * n, 4 * n + 2, shape, y=10 + 8 * n) for n, shape in enumerate(shapes)])
    add_labels(tmp_path, ["person", "car", "person", "car", "car"])
    user = review(tmp_path)
    assert user.window.labels.names == ["car", "person"]
    user.press("Ctrl+2", "End", "L", "'moth'", "Return")
    assert user.window.labels.trainer.classifier.counts == (2, 1, 2)
    assert {item.number: next(iter(item.labels)) for item in user.session.shown} == dict(enumerate(shapes, 1))


def test_exports_hold_what_is_shown(review, tmp_path):
    user = review(night(tmp_path))
    user.press("Shift+Right", "Shift+Right", "Shift+Right", "R", "Ctrl+Shift+T")
    user.choose(tmp_path / "table.csv")
    assert [row["camera"] for row in read_table(tmp_path / "table.csv")] == ["yard", "gate"]
    user.press("Ctrl+E")
    user.choose(tmp_path / "digest.mp4")
    assert len(decode(tmp_path / "digest.mp4")) == 31 + 21
    (tmp_path / "clips").mkdir()
    user.press("Ctrl+Shift+E")
    user.choose(tmp_path / "clips")
    assert len(list((tmp_path / "clips").iterdir())) == 2
    assert user.message.startswith("Exported 2 items")


def test_a_decision_that_cannot_be_saved_is_not_shown_as_made(review, tmp_path):
    store(tmp_path, [Walk(1, 3), Walk(6, 8)])
    user = review(tmp_path)
    (tmp_path / DECISIONS).mkdir()
    user.press("R")
    assert (user.names, user.current) == ("y1 y2", "y1")
    assert DECISIONS in user.window.banner.text()
    (tmp_path / DECISIONS).rmdir()
    user.press("R")
    assert (user.names, user.window.banner.isVisible()) == ("y2", False)


def test_new_results_come_in_without_moving_the_user(review, tmp_path):
    live = {"source": "gate", "files": 0, "finished": False}
    store(day := tmp_path / "gate/2024-05-10", [Walk(1, 3), Walk(6, 8)], **live)
    user = review(tmp_path)
    user.press("K")
    store(day, [Walk(1, 3), Walk(6, 9), Walk(20, 22)], **live)
    user.wait(lambda: user.press("F5") or user.names == "g1 g2 g3")
    assert (user.current, user.session.current.end, user.session.shown[0].verdict.status) == ("g2", 9, "kept")


def test_results_of_the_first_release_can_be_played_and_taught_from(review, tmp_path):
    unpack_released(tmp_path)
    user = review(tmp_path)
    assert user.wait(lambda: user.player.medium) == "clip"
    user.press("L", "'disc'", "Return")
    assert user.window.labels.trainer.classifier.classes[0] == "disc"
