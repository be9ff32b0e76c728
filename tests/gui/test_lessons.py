"""Each lesson shows what its two sentences say, and leaves the user's own work alone."""

import re
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QMessageBox

from bgsub_app import Settings
from bgsub_app.gui.lessons.catalogue import LESSONS


def begin(user, title):
    user.menu("Lessons", title)
    user.session.player.pause()
    user.settle()
    assert user.session.setup.bar.isVisible()
    assert user.window.windowTitle().startswith(title)


def test_each_lesson_has_two_sentences():
    assert [len(re.findall(r"\.(?: |$)", lesson.text)) for lesson in LESSONS] == [2] * 4


def test_on_foliage_the_mixture_has_the_higher_likelihood_and_then_the_prior_moves_the_posterior(user):
    def posterior_and_mask():
        user.settle()
        return [picture.image for picture in user.viewer.pictures[2:]]

    begin(user, "One Gaussian")
    user.session.player.step(5)
    user.wait(lambda: user.state.frame.index >= 5)
    whole, restless = (
        [float(text) for text in row[1:]] for row in user.window.sidebar.panels["compare"].scores.rows
    )
    assert whole[0] > whole[1]
    assert restless[0] - restless[1] > whole[0] - whole[1]

    user.button("Next")
    user.session.player.pause()
    first, form = posterior_and_mask(), user.window.transport.form
    assert user.window.sidebar.shown == "inspect"
    user.type(form.editors["threshold"].box, 0.01)
    second = posterior_and_mask()
    assert (second[0] == first[0]).all()
    assert second[1].sum() > first[1].sum()
    user.type(form.editors["prior"].box, 0.6)
    assert posterior_and_mask()[0].sum() > first[0].sum()


def test_skin_takes_in_all_four_faces_and_the_door_and_goes_on_to_a_folder_of_the_users(user, tmp_path):
    begin(user, "Skin")
    user.session.player.seek(0)
    user.wait_at(0)
    faces = [(0.11, 0.54), (0.3, 0.48), (0.49, 0.54), (0.68, 0.48)]
    assert all(user.in_mask(x, y, 4) for x, y in [*faces, (0.95, 0.5)])
    assert not any(user.in_mask(x, y, 4) for x, y in [(0.7, 0.1), (0.3, 0.15), (0.11, 0.9), (0.49, 0.9)])

    user.button("Export")
    assert not Path(user.window.exporter.folder.text()).is_relative_to(user.window.painting.scratch)
    user.button("Close", user.window.exporter)
    user.focus(user.viewer)

    (folder := tmp_path / "photos").mkdir()
    for number in range(2):
        halves = [np.full((60, 40, 3), color, np.uint8) for color in [(130, 168, 219), (200, 90, 40)]]
        cv2.imwrite(str(folder / f"{number}.png"), np.hstack(halves))
    user.button("My folder")
    user.give_path(folder)
    user.wait(lambda: user.state.source and user.state.source.size == (80, 60))
    assert [user.in_mask(x, 0.5, 4) for x in (0.25, 0.75)] == [1, 0]
    assert user.state.source.fps < 1
    assert not user.window.memory.recent


def test_a_lesson_on_the_users_video_leaves_its_zones_and_the_users_settings_and_views_as_they_were(
    user, video
):
    user.open_paused(video)
    user.session.tune(prior=0.2)
    user.press("2")
    user.click(user.panel("zones").add_button)
    own = user.session.config
    begin(user, "Skin")
    user.button("My video")
    user.give_path(video)
    user.wait(lambda: user.state.request and user.state.request.spec == str(video))
    assert (user.settings.zones, user.settings.color_model) == ((), "skin")

    user.panel("zones")
    user.drag((0.1, 0.1), (0.3, 0.3))
    user.button("End the lesson")
    user.button("Discard", user.dialog(QMessageBox))
    user.settle()
    assert user.session.setup is None
    assert user.state.request.spec == str(video)
    assert (user.settings, user.session.config.style) == (own.settings, own.style)


def test_settings_from_flags_outlast_a_lesson_and_its_views_are_not_remembered(new_user, video):
    user = new_user(zones=[{"name": "all", "points": [(0, 0), (1, 0), (1, 1)]}], prior=0.2)
    given = user.settings
    begin(user, "Skin")
    user.open_paused(video)
    assert user.settings == given != Settings()
    begin(user, "Skin")
    user.window.close()
    assert new_user().session.config.style.views == ("overlay",)


def test_the_lesson_on_patches_takes_the_place_of_the_picture_until_a_source_is_opened(user, video):
    user.menu("Lessons", "Patches")
    page = user.session.setup.page
    user.wait(page.isVisible)
    assert not user.viewer.isVisible()
    if QFontDatabase.families():  # without fonts, text has no true size
        assert user.window.size().toTuple() == (1280, 720)
    user.open_paused(video)
    assert user.viewer.isVisible()
    assert user.session.setup is None
