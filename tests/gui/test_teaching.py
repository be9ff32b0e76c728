"""Painting a colour."""

import cv2
import pytest

from bgsub_app import ColorModel, Settings
from tests.jobs.footage import COLORS, crossing, frames, steady, write_video

RED, BLUE, STILL_RED, FLOOR = (0.5, 0.25), (0.5, 0.55), (0.8, 0.85), (0.2, 0.85)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A red and a blue disc cross, and a red one lies still. The discs take the colours in turn."""
    absent = [lambda now: None] * (len(COLORS) - 2)
    paths = [crossing(1, 4, 0.25, 0.08), crossing(1, 4, 0.55, 0.08), *absent, lambda now: (*STILL_RED, 0.08)]
    return write_video(tmp_path_factory.mktemp("teach") / "three.mp4", paths, steady(5))


def paint(user, what, *places):
    user.button(what)
    for x, y in places:
        user.drag((x - 0.03, y), (x + 0.03, y))


def taught(user, number):
    user.wait(lambda: str(user.settings.color_model).endswith(f"-{number}.json"))


def found(user, *places, pane=0):
    return [bool(user.in_mask(*place, pane=pane)) for place in places]


def test_painting_one_mover_leaves_only_that_one_in_the_mask(user, scene):
    user.open_paused(scene, 2.5)
    user.press("3")
    panel = user.panel("teach")
    assert found(user, RED, BLUE, STILL_RED) == [True, True, False]
    paint(user, "This", RED)
    assert "Now paint" in panel.summary.text()
    paint(user, "Not this", BLUE, FLOOR)
    taught(user, 3)
    assert found(user, RED, BLUE, STILL_RED) == [True, False, False]
    assert cv2.connectedComponents(user.mask().view("uint8"))[0] == 2  # the background and one object

    for _ in range(5):
        user.press("Right")
    user.wait_at(3.0)
    assert found(user, (0.63, 0.25), (0.63, 0.55)) == [True, False]
    user.click(panel.moving)
    assert found(user, (0.63, 0.25), (0.63, 0.55), STILL_RED) == [True, False, True]
    user.click(panel.clear)
    assert user.settings == Settings()


def test_strokes_on_other_frames_undo_kinds_and_saving(user, scene, tmp_path):
    user.open_paused(scene, 0.5)
    panel = user.panel("teach")
    paint(user, "This", STILL_RED)
    user.press("Shift+Right")
    user.wait_at(4.9)
    paint(user, "Not this", FLOOR)
    taught(user, 2)
    user.press("Ctrl+Z")
    assert user.settings.color_model is None
    paint(user, "Not this", FLOOR)
    for number, (name, kind) in enumerate(
        [("One Gaussian each", "gaussian"), ("Logistic regression", "logistic")], 5
    ):
        user.choose(panel.kind, name)
        taught(user, number)
        user.click(panel.save)
        user.give_path(tmp_path / kind)
        model = ColorModel.load(tmp_path / f"{kind}.json")
        posterior = model.posterior(user.state.frame.image)
        assert model.kind == kind
        assert posterior[102, 128] > 0.9 > 0.1 > posterior[102, 32]


def test_a_still_picture_goes_by_colour_alone_in_five_panes(user, tmp_path):
    discs = [lambda now: (*RED, 0.08), lambda now: (*BLUE, 0.08)]
    cv2.imwrite(tmp_path / "still.png", next(frames(discs, [0])).image)
    user.open(tmp_path / "still.png")
    user.wait(lambda: not user.state.playing)
    panel = user.panel("teach")
    paint(user, "This", BLUE)
    paint(user, "Not this", RED, FLOOR)
    taught(user, 3)
    user.click(panel.panes)
    assert found(user, RED, BLUE, FLOOR, pane=4) == [False, True, False]
    assert user.color_at(*BLUE, pane=1).sum() > user.color_at(*RED, pane=1).sum()
    assert user.color_at(*BLUE, pane=2).sum() < user.color_at(*RED, pane=2).sum()

    user.press("Ctrl+S")
    user.give_path(tmp_path / "blue.toml")
    scratch = user.window.painting.scratch
    user.window.close()
    assert not scratch.exists()
    assert ColorModel.load(Settings.load(tmp_path / "blue.toml").color_model).kind == "mixture"


def test_painting_pauses_on_the_frame_that_was_painted(user, scene):
    user.open(scene)
    user.panel("teach")
    paint(user, "This", STILL_RED)
    user.wait(
        lambda: not user.state.playing and user.state.frame.index == user.window.painting.strokes[0].frame
    )
    assert abs(user.color_at(*STILL_RED) - COLORS[0]).max() > 40  # the stroke shows


def test_by_colour_alone_the_inspector_has_its_terms_and_the_colour_prior_is_disabled(user, scene):
    user.open_paused(scene, 2.5)
    panel = user.panel("teach")
    paint(user, "This", RED)
    paint(user, "Not this", BLUE, FLOOR)
    taught(user, 3)
    assert panel.form.editors["color_prior"].isEnabled()
    user.click(panel.moving)
    assert not panel.form.editors["color_prior"].isEnabled()
    inspector = user.panel("inspect")
    ratios = ColorModel.load(user.settings.color_model).log_ratio(user.state.frame.image)
    for place, verdict in [(STILL_RED, "foreground"), (BLUE, "background")]:
        user.click_picture(*place)
        user.settle()
        x, y = user.session.config.pixel
        assert float(inspector.figures["likelihood_ratio"].text()) == pytest.approx(ratios[y, x], abs=0.01)
        assert inspector.verdict.text().endswith(verdict)
        assert "log-likelihood" in inspector.hint.text()
