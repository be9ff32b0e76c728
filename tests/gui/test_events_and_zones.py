import pytest
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from bgsub_app.gui.widgets.theme import ORANGE
from tests.gui.user import LEFT, pixels


def test_a_search_fills_the_timeline_and_the_list_and_keys_go_from_event_to_event(user, video):
    user.open_paused(video)
    panel = user.panel("events")
    user.button("Find events")
    user.status("2 events in 0:12.0")
    timeline = pixels(user.window.transport.timeline.grab())
    marked = (timeline == QColor(ORANGE).getRgb()[2::-1]).all(axis=2).any(axis=0)
    assert [marked[int(len(marked) * time / 12)] for time in (0.5, 2.5, 5.5, 8.5, 11)] == [0, 1, 0, 1, 0]
    assert panel.list.count() == 2
    assert panel.list.item(1).text().startswith("0:07.")
    assert not panel.list.item(1).icon().isNull()

    peaks = [event.peak for event in user.window.search.findings.events]
    assert 1 <= peaks[0] < 4
    assert 7 <= peaks[1] < 10
    for key, row in [("N", 0), ("N", 1), ("P", 0)]:
        user.press(key)
        user.wait_at(peaks[row])
        assert panel.list.currentRow() == row
    user.press("P")
    user.status("no earlier event")
    QTest.mouseClick(panel.list.viewport(), LEFT, pos=panel.list.visualItemRect(panel.list.item(1)).center())
    user.wait_at(peaks[1])
    user.open("demo")
    assert panel.list.count() == 0


def test_a_search_can_be_stopped(user):
    user.open_paused("demo")
    user.press("F")
    user.wait(lambda: user.window.search.findings.reached)
    user.button("Cancel")
    user.status("up to")
    assert user.window.search.findings.reached < user.state.source.duration


@pytest.fixture
def zones(user, video):
    user.open_paused(video, 2.5)
    user.press("3")
    return user.panel("zones")


def corners(zone):
    return [pytest.approx(point, abs=0.01) for point in zone.points]


def test_a_dragged_rectangle_is_watched_then_ignored_then_deleted(user, zones):
    user.drag((0.1, 0.1), (0.2, 0.2), (0.3, 0.3))
    assert corners(user.settings.zones[0]) == [(0.1, 0.1), (0.3, 0.1), (0.3, 0.3), (0.1, 0.3)]
    assert not user.in_mask(0.5, 0.5)
    user.drag((0.2, 0.2), (0.5, 0.5))
    assert user.in_mask(0.5, 0.5)
    user.choose(zones.kind, "Ignore")
    assert not user.in_mask(0.5, 0.5)
    user.press("Del")
    assert user.in_mask(0.5, 0.5)
    assert user.settings.zones == ()


def test_a_clicked_polygon_can_be_reshaped(user, zones):
    user.click_picture(0.9, 0.9)
    user.press("Esc")
    for place in [(0.2, 0.2), (0.8, 0.2), (0.5, 0.8)]:
        user.click_picture(*place)
    user.press("Return")
    user.drag((0.5, 0.8), (0.8, 0.8))
    QTest.mouseDClick(user.viewer, LEFT, pos=user.point(0.5, 0.2))
    assert corners(user.settings.zones[0]) == [(0.2, 0.2), (0.5, 0.2), (0.8, 0.2), (0.8, 0.8)]
    QTest.mouseDClick(user.viewer, LEFT, pos=user.point(0.8, 0.2))
    for _ in range(30):
        user.press("Left")
    assert corners(user.settings.zones[0]) == [(0, 0.2), (0.3, 0.2), (0.6, 0.8)]


def test_zones_have_names_that_differ_and_priors_of_their_own(user, zones):
    user.click(zones.add_button)
    user.type(zones.title, "<gate>")
    user.click(zones.add_button)
    user.type(zones.title, "<gate>")
    assert "same name" in user.warning()
    user.choose(zones.kind, "Use another prior")
    user.type(zones.prior.box, "0.7")
    assert [(zone.name, zone.prior) for zone in user.settings.zones] == [("<gate>", None), ("Zone 1", 0.7)]
    assert zones.list.item(0).text() == "<gate> (watch)"
