"""Sliders, presets, comparison and the inspector."""

import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QSlider
from scipy.special import expit, logit

from bgsub_app import ColorModel, Pipeline, Settings, open_source
from bgsub_app.gui.widgets.editors import NumberEditor
from bgsub_app.gui.widgets.form import SettingsForm
from bgsub_app.outputs.video import LosslessWriter
from bgsub_app.presets import PRESETS
from bgsub_app.settings import DRAWN
from tests.gui.user import drag
from tests.jobs.footage import frames, steady


def test_every_setting_has_an_editor(user):
    edited = {key for form in user.window.findChildren(SettingsForm) for key in form.editors}
    assert edited == set(Settings.model_fields) - set(DRAWN)


def test_every_stop_of_every_slider_is_allowed_and_the_ends_are_the_bounds(qtbot):
    for key, field in Settings.model_fields.items():
        if field.metadata:
            qtbot.addWidget(editor := NumberEditor(key, field))
            values = []
            editor.edited.connect(values.append)
            for position in range(editor.slider.maximum(), editor.slider.minimum() - 1, -1):
                editor.slider.setValue(position)
            for value in values[::37] + values[-2:]:
                Settings(**{key: value})
            numbers = [value for value in values if value is not None]
            assert numbers == sorted(numbers, reverse=True)
            assert {numbers[0], numbers[-1]} == {
                getattr(m, "ge", getattr(m, "le", 0)) for m in field.metadata
            }
            assert (None in values) == (field.default is None)


def test_a_slider_changes_a_paused_mask_and_teaches_the_model_nothing(user, video):
    user.open_paused(video, 2.5)
    user.press("3")
    form, before = user.window.transport.form, user.mask()
    slider = form.editors["prior"].slider
    handle = QPoint(
        round(7 + (slider.width() - 14) * slider.value() / slider.maximum()), slider.height() // 2
    )
    drag(slider, handle, QPoint(slider.width(), handle.y()))
    user.press("Home", form.editors["threshold"].slider)
    assert (user.settings.prior, user.settings.threshold) == (0.9999, 0.001)
    assert user.mask().sum() > before.sum()
    user.click(form.resets["prior"])
    user.click(form.resets["threshold"])
    assert (user.mask() == before).all()
    assert user.state.frame.index == 25
    assert not form.resets["prior"].isVisible()


def test_numbers_can_be_typed_and_space_still_plays(user, video):
    user.open_paused(video)
    editors = user.panel("tune").form.editors
    user.type(editors["learning_rate"].box, "0.00125")
    user.type(editors["scale"].box, "0.5")
    user.click(editors["refine"].box)
    user.settle()
    assert user.state.config.settings == Settings(learning_rate=0.00125, scale=0.5, refine=False)
    user.press("Space", user.window.focusWidget())
    user.wait(lambda: user.state.playing)


def test_the_model_switches_by_list_and_key(user, video):
    user.open_paused(video, 2.5)
    user.press("3")
    user.choose(user.window.transport.form.editors["model"].box, "One Gaussian")
    assert user.in_mask(0.5, 0.5)
    assert user.state.config.settings.model == "gaussian"
    user.press("M")
    assert user.window.transport.form.editors["model"].box.currentText() == "Mixture"


def test_settings_that_cannot_work_are_explained_until_they_are_mended(user, video):
    user.open(video)
    model = user.window.transport.form.editors["model"].box
    user.choose(model, "Colour alone")
    assert "colour" in user.warning()
    user.choose(model, "Mixture")
    user.settle()
    assert not user.window.banner.isVisible()


def test_presets_and_reset(user, video):
    user.open_paused(video)
    panel = user.panel("tune")
    for name, changes in PRESETS.items():
        user.choose(panel.presets, name.capitalize())
        user.settle()
        assert user.state.config.settings == Settings(**changes)
        assert panel.presets.currentText() == name.capitalize()
    user.click(panel.reset)
    assert user.settings == Settings()


def f_measures(user):
    user.settle()
    return [float(picture.title.rpartition(" ")[2]) for picture in user.viewer.pictures]


def test_comparison_scores_both_sides_against_the_truth(user):
    user.open_paused("demo:foliage", 8)
    panel = user.panel("compare")
    user.click(panel.switch)
    user.click(panel.errors)
    mixture, gaussian = f_measures(user)
    assert [picture.title[:11] for picture in user.viewer.pictures] == ["A: mixture ", "B: gaussian"]
    assert user.viewer.pictures[0].legend.labels == ("Found", "False", "Missed")
    assert 0.9 < min(gaussian, mixture) < max(gaussian, mixture) < 1

    user.click(panel.form.resets["model"])
    user.type(panel.form.editors["threshold"].box, "0.999")
    assert f_measures(user)[0] == mixture != f_measures(user)[1]
    user.click(panel.adopt)
    assert len(f_measures(user)) == 1
    assert user.settings == Settings(threshold=0.999)


@pytest.mark.parametrize(("place", "verdict"), [((0.5, 0.5), "foreground"), ((0.2, 0.2), "background")])
def test_a_click_explains_a_pixel_with_a_sum_that_adds_up(user, video, place, verdict):
    user.open_paused(video, 2.5)
    user.click_picture(*place)
    user.settle()
    panel = user.window.sidebar.panels["inspect"]
    assert panel.isVisible()
    assert [box.value() for box in panel.place] == pytest.approx([160 * place[0], 120 * place[1]], abs=1)
    *terms, total = (float(figure.text()) for figure in panel.figures.values())
    assert terms[0] == pytest.approx(math.log(user.settings.prior / (1 - user.settings.prior)), abs=0.01)
    assert sum(terms) == pytest.approx(total, abs=0.03)
    assert panel.verdict.text().endswith(verdict)
    assert float(panel.verdict.text().split()[1][:-1]) == pytest.approx(1 / (1 + math.exp(-total)), abs=0.005)
    assert panel.plot.probe.values[-1] == pytest.approx(panel.plot.probe.explanation.value, abs=1)
    user.button("Inspect")
    user.settle()
    assert user.state.probe is None


def test_the_context_and_colour_terms_are_what_the_library_gives_with_and_without_them(user, video):
    """The model reports both as remainders, so that the sum alone proves nothing about them."""
    settings = Settings(warm_start=False)
    user.session.configure(settings=settings)
    user.open_paused(video)
    user.session.player.step(25)
    user.wait_at(2.5)
    with open_source(video) as source, Pipeline(settings) as pipeline:
        *_, step = (pipeline.process(next(source)) for _ in range(26))
        layer = pipeline.subtractor.layer
        ratios = layer("foreground_likelihood") - layer("background_likelihood")
    skin = ColorModel.load("skin").log_ratio(step.frame.image)
    y, x = np.unravel_index(np.abs(step.result.posterior - 0.5).argmin(), ratios.shape)  # nothing saturates
    moving = float(step.result.posterior[y, x])
    user.session.tune(color_model="skin")
    panel = user.window.sidebar.panels["inspect"]
    panel.pick(int(x), int(y))
    user.settle()
    shown = {key: float(figure.text()) for key, figure in panel.figures.items()}
    assert shown["likelihood_ratio"] == pytest.approx(ratios[y, x], abs=0.1)
    assert shown["context"] == pytest.approx(logit(moving) - logit(settings.prior) - ratios[y, x], abs=0.1)
    both = moving * expit(skin[y, x] + logit(settings.color_prior))
    assert shown["color"] == pytest.approx(logit(both) - logit(moving), abs=0.1)


def test_a_click_explains_the_side_that_it_falls_on(user, video):
    user.open_paused(video, 2.5)
    user.session.tune(prior=0.05)
    user.click(user.panel("compare").switch)
    user.type(user.window.sidebar.panels["compare"].form.editors["prior"].box, "0.5")
    panel = user.panel("inspect")
    for pane, name, prior in [(1, "B", "+0.00"), (0, "A", "-2.94")]:
        user.click_picture(0.5, 0.5, pane)
        user.settle()
        assert panel.verdict.text().startswith(f"Posterior of {name}")
        assert panel.figures["prior"].text() == prior


def test_a_pixel_with_two_colours_has_two_humps(user, tmp_path):
    with LosslessWriter(tmp_path / "leaf.mkv", 10) as writer:
        for frame in frames([], steady(15)):
            frame.image[40:80, 60:100] = 60 if frame.index % 6 < 3 else 200
            writer.write(frame.image, frame.time)
    user.session.configure(speed=16.0, loop=False)
    user.session.tune(refine=False)  # in context, so large a patch would pass for an object
    user.open(tmp_path / "leaf.mkv")
    user.wait(lambda: not user.state.playing)
    user.click_picture(0.5, 0.5)
    user.settle()
    probe = user.window.sidebar.panels["inspect"].plot.probe
    means = sorted(part.mean for part in probe.explanation.components if part.is_background)
    assert means == pytest.approx([60, 200], abs=8)
    assert len(probe.values) > 50
    assert {round(value, -1) for value in probe.values} <= {50, 60, 70, 190, 200, 210}


def test_compared_models_are_prepared_alike_whatever_played_before_and_scored_on_the_same_frames(user):
    def seek(seconds):
        user.session.player.seek(seconds)
        user.wait_at(seconds)

    user.open_paused("demo", 26.9)
    panel = user.panel("compare")
    user.click(panel.switch)
    mixture, gaussian = first = f_measures(user)
    assert min(mixture, gaussian) > 0.9
    seek(14.9)
    assert min(f_measures(user)) > 0.9
    seek(26.9)
    assert f_measures(user) == first
    index = user.state.frame.index
    user.session.player.step(2)
    user.wait(lambda: user.state.frame.index == index + 2)
    assert all("of 3 frames:" in picture.title for picture in user.viewer.pictures)
    user.type(panel.form.editors["threshold"].box, 0.6)
    user.settle()
    assert all("of 1 frame:" in picture.title for picture in user.viewer.pictures)


def test_no_slider_shifts_when_a_reset_arrow_appears(user):
    def places():
        QApplication.processEvents()
        sliders = [each for each in user.window.findChildren(QSlider) if each.isVisible()]
        return [(each.mapTo(user.window, QPoint()), each.size()) for each in sliders]

    user.menu("Panels", "Tune")
    before = places()
    user.session.tune(prior=0.2, model="gaussian", noise=3)
    assert places() == before
