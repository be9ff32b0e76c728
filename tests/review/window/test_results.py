"""The answers beside the gallery, the report, the preview of a join, and a card."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bgsub_app import Settings, job
from bgsub_app.sources.scenes.card import write_card
from tests.jobs.footage import read_table
from tests.review.agreement import stated
from tests.review.stored import Walk, add_doubt, filmed, store

WITH_LINE = Settings(lines=[{"name": "<b>road", "points": [(0.5, 0), (0.5, 1)]}])


@pytest.fixture
def opened(monkeypatch):
    pages = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: pages.append(url.toLocalFile()))
    return pages


def test_the_counts_follow_each_decision_and_agree_with_the_report(review, tmp_path, opened):
    store(tmp_path, [Walk(0, 4), Walk(10, 14), Walk(20, 24)], settings=WITH_LINE)
    add_doubt(tmp_path, 11, 12, [2])
    user = review(tmp_path)
    results = user.window.results

    def crossings():
        return sum(int(count) for _, _, count in results.lines.rows)

    user.wait(lambda: crossings() == 3)
    assert "&lt;b&gt;road" in results.lines.text()
    assert "in doubt at 1 moment" in results.warnings.text()
    user.press("R")
    user.wait(lambda: crossings() == 2)
    assert results.totals.text() == "2 events  ·  2 tracks"
    user.press("Ctrl+R")
    user.wait(lambda: opened)
    assert opened == [(tmp_path / "report.html").as_posix()]
    assert stated(tmp_path / "report.html", "event") == 2
    assert [(row[0], float(row[1])) for row in results.objects.rows] == [
        (row["track"], pytest.approx(float(row["distance"]), 0.01))
        for row in read_table(tmp_path / "objects.csv")
    ]
    user.press("Ctrl+4", "K")
    user.wait(results.warnings.isHidden)
    user.press("Ctrl+Z", "Ctrl+Z")
    user.wait(lambda: crossings() == 3)


def test_a_join_is_shown_before_it_is_made(review, tmp_path):
    filmed(tmp_path / "out", tmp_path / "yard.mp4", [Walk(0, 2, x=(10, 60)), Walk(2.5, 4, x=(70, 110))])
    user = review(tmp_path / "out")
    screen, note = user.player.screen_area, user.player.note

    def is_previewed():
        return note.isVisible() and "Track 1 ends at 0:01.9, and track 2 begins 0.6 s later" in note.text()

    user.press("J")  # on the event that has both
    user.wait(is_previewed)
    assert screen.picture.width() > 2 * screen.picture.height()
    assert not user.session.catalogue.can_undo
    QApplication.activePopupWidget().close()
    user.activate()
    user.wait(note.isHidden)
    user.press("Ctrl+2", "Home", "Shift+Right")
    user.wait(is_previewed)
    user.press("J")
    user.wait(note.isHidden)
    assert user.names == "y1"


def test_a_cards_bursts_come_likeliest_first_and_an_empty_one_can_be_kept(review, tmp_path):
    write_card(tmp_path / "card", 10)
    job.run(tmp_path / "card", tmp_path / "out")
    user = review(tmp_path / "out")
    for tab, count in (("Ctrl+1", 3), ("Ctrl+3", 7)):
        user.press(tab)
        chances = [item.chance for item in user.session.shown]
        assert (len(chances), chances) == (count, sorted(chances, reverse=True))
    assert user.wait(lambda: user.player.medium) == "video"
    user.press("K")
    user.wait(lambda: user.window.results.totals.text() == "4 events")


def test_a_click_adds_a_missed_animal_and_a_key_a_crossing_that_no_event_holds(review, tmp_path):
    settings = WITH_LINE.replace(objects=2)
    filmed(tmp_path / "out", tmp_path / "yard.mp4", [Walk(0, 4), Walk(9, 12)], settings=settings)
    user = review(tmp_path / "out")
    results, screen = user.window.results, user.player.screen_area
    user.wait(lambda: user.player.medium and "Only 1 of 2 animals" in results.warnings.text())
    QTest.mouseClick(screen, Qt.MouseButton.LeftButton, pos=screen.place.center())
    user.press("2")  # the first offer is track 2, which is unseen then
    user.activate()
    user.wait(lambda: "Track 3 is mostly guessed" in results.warnings.text())
    [spot] = user.session.current.run.tracks[3].spots
    assert (spot.time, *spot.centre) == pytest.approx((2, 0.5, 0.5), abs=0.01)
    user.press("T", *"]]]]]", "A", "2")
    user.activate()
    user.wait(lambda: [count for *_, count in results.lines.rows] == ["0", "3"])
    assert user.message == "Added at 0:07.0: A missed crossing of <b>road: right"
    user.press("Ctrl+Z", "Ctrl+Z")
    user.wait(lambda: results.totals.text() == "2 events  ·  2 tracks" and len(results.objects.rows) == 2)
