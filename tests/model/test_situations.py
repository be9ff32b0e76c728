"""Things that happen to real cameras, under the default settings."""

import cv2
import numpy as np
import pytest

from bgsub_app import Settings, Subtractor
from bgsub_app.analysis.scoring import Counts, Probabilities
from bgsub_app.sources.scenes import Scene
from tests.model.stage import SIZE, STILL, disc, film, masks, painted

START = 60
Y, X = np.indices(SIZE[::-1], np.float32)[..., None]
PATCH = cv2.GaussianBlur(1.0 * ((Y > 110) & (Y < 170) & (abs(X + Y - 250) < 50)), (0, 0), 1.5)[..., None]


def glow(x, width):
    return np.exp(-(((X - x) / width) ** 2) - ((Y - 110) / 60) ** 2)


def later(change):
    return lambda picture, index: change(picture, index - START) if index >= START else picture


def shake(picture, index):
    move = np.c_[np.eye(2), np.random.default_rng(index).uniform(-4, 4, 2)]
    return cv2.warpAffine(picture, move, SIZE, borderMode=cv2.BORDER_REFLECT)


def screen(period):
    def flicker(picture, index):
        picture[40:90, 60:140] = ((40, 60, 50), (230, 200, 170))[index // period % 2]
        return picture

    return flicker


NOT_OBJECTS = {  # the change, and the frame from which nothing may be found
    "nothing": (lambda picture, _: picture, 0),
    "waking from black": (lambda picture, index: picture * np.clip((index - 4) / 20, 0, 1), 0),
    "exposure": (later(lambda picture, _: picture * 1.3), 0),
    "cloud": (later(lambda picture, index: picture * (1 - min(index, 40) / 90)), 0),
    "white balance": (later(lambda picture, _: picture * (0.8, 1, 1.15)), 0),
    "lamp": (later(lambda picture, _: picture * np.linspace(0.55, 1.1, SIZE[0])[:, None]), 0),
    "lights off and on": (later(lambda picture, index: picture * (0.02 if index < 70 else 1)), 0),
    "infrared": (later(lambda picture, _: picture.mean(2, keepdims=True).repeat(3, 2) * 0.8), 0),
    "sun patch": (later(lambda picture, index: picture * (1 + 0.7 * PATCH * min(index / 50, 1))), 0),
    "headlights": (later(lambda picture, index: picture * (1 + 1.5 * glow(8 * index - 100, 50))), 0),
    "infrared hot spot": (
        later(lambda picture, _: picture.mean(2, keepdims=True) * (0.4 + 0.6 * glow(160, 90))),
        0,
    ),
    "cloud's edge": (later(lambda picture, index: picture * np.clip((X - 4 * index + 60) / 60, 0.6, 1)), 0),
    "shake": (later(shake), 0),
    "turned": (later(lambda picture, _: np.roll(picture, 70, 1)), START + 50),
    "fast screen": (screen(1), START),
    "slow screen": (screen(4), START + 40),
}


SCREEN = pytest.mark.xfail(strict=True, reason="part of a screen that flickers is taken for an object")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[SCREEN] * name.endswith("screen")) for name in NOT_OBJECTS]
)
def test_no_object_is_found_in(name):
    change, first = NOT_OBJECTS[name]
    assert max(mask.mean() for mask in masks(Subtractor(), film(change, START + 110))[first:]) < 0.003


@pytest.mark.parametrize(
    ("floor", "color"),
    [
        *((floor, color) for floor in (30, 110, 225) for color in ((40, 40, 220), (230, 120, 20))),
        *((floor, (level,) * 3) for floor, level in ((30, 160), (30, 255), (110, 0), (110, 255), (225, 20))),
    ],
)
@pytest.mark.parametrize("radius", [3, 45])
def test_plain_objects_on_plain_floors_are_found_whole(floor, color, radius):
    def cross(picture, index):
        return painted(picture, disc(60 + 5 * index, 90, radius), color)

    mask = masks(Subtractor(), film(later(cross), START + 21, np.full_like(STILL, floor)))[-1]
    assert mask[disc(160, 90, radius - 1)].mean() > 0.95
    assert not mask[~disc(160, 90, radius + 3)].any()


FAINT = pytest.mark.xfail(strict=True, reason="a ninth of a large, faint object is missed")


@pytest.mark.parametrize(
    ("radius", "level"), [(5, 90), (5, 130), (45, 90), pytest.param(45, 130, marks=FAINT)]
)
def test_a_grey_object_on_a_grey_floor_is_found(level, radius):
    def cross(picture, index):
        return painted(picture, disc(60 + 5 * index, 90, radius), level)

    mask = masks(Subtractor(), film(later(cross), START + 21, np.full_like(STILL, 110)))[-1]
    assert mask[disc(160, 90, radius - 1)].mean() > 0.9


def test_an_object_rests_for_the_set_time_and_then_joins_the_background():
    resting = later(lambda picture, _: painted(picture, disc(160)))
    assert masks(Subtractor(), film(resting, START + 800))[-1][disc(160, radius=15)].mean() > 0.95
    subtractor = Subtractor(rest_seconds=4)
    found = masks(subtractor, film(resting, START + 110))
    assert found[START + 98][disc(160, radius=15)].mean() > 0.95
    assert not found[-1].any()
    assert subtractor.background()[120, 160].tolist() == pytest.approx((170, 40, 150), abs=8)


def test_a_pan_along_stripes_is_noticed():
    striped = STILL // 2 + np.uint8(100) * (np.arange(SIZE[1]) % 8 < 3)[:, None, None]
    panned = film(later(lambda picture, _: np.roll(picture, 70, 1)), START + 60, striped)
    assert not masks(Subtractor(), panned)[-1].any()


def test_a_large_object_at_rest_is_not_taken_for_a_turned_camera():
    hidden = film(later(lambda picture, _: painted(picture, disc(160, 90, 80))), START + 60)
    assert masks(Subtractor(), hidden)[-1][disc(160, 90, 78)].mean() > 0.9


def test_what_was_there_from_the_start_leaves_no_ghost():
    leaves = film(lambda picture, index: painted(picture, disc(100 + 4 * max(index - START, 0))), START + 30)
    mask = masks(Subtractor(), leaves)[-1]
    assert not mask[disc(100)].any()
    assert mask[disc(216)].mean() > 0.9


@pytest.mark.parametrize("fps", [2, 10, 60])
def test_a_rest_lasts_its_seconds_at_any_frame_rate(fps):
    subtractor, still = Subtractor(rest_seconds=12), STILL[90:150, 120:200]
    where = disc(40, 30, 10, (80, 60))
    frames = film(lambda picture, index: painted(picture, where & (index >= 30)), 30 + 14 * fps, still)
    found = [
        subtractor.apply(frame, index / fps).mask[where].mean() / 255 for index, frame in enumerate(frames)
    ]
    assert np.count_nonzero(np.greater(found, 0.5)) / fps == pytest.approx(12, abs=max(1.1 / fps, 0.2))


@pytest.mark.parametrize(("radius", "swing", "hand"), [(30, 8, 10), (60, 5, 7)])
def test_an_object_that_fidgets_is_not_at_rest(radius, swing, hand):
    def fidgets(picture, index):
        return painted(
            picture, disc(160, 120, radius) | disc(160 + round(swing * np.sin(index / 4)), 118 - radius, hand)
        )

    mask = masks(Subtractor(rest_seconds=2), film(later(fidgets), START + 100))[-1]
    assert mask[disc(160, 120, radius - 2)].mean() > 0.95


@pytest.mark.parametrize("jump", [-500, 500, np.nan])
def test_a_jump_in_time_takes_nothing_into_the_background(jump):
    subtractor = Subtractor(rest_seconds=5)
    for index, frame in enumerate(film(later(lambda picture, _: painted(picture, disc(160))), START + 20)):
        mask = subtractor.apply(frame, index / 25 + (jump if index > START + 5 else 0)).mask
    assert mask[disc(160, radius=15)].mean() > 0.95 * 255


@pytest.mark.xfail(strict=True, reason="0.36 % of the picture is still foreground")
def test_the_background_is_recognised_when_what_was_taken_into_it_leaves():
    def stay(picture, index):
        """So large and so soft that no outline shows which of the two is the scene."""
        return picture + (index < 100) * glow(160, 70) ** 0.3 * (glow(160, 70) > 0.1) * (coat - picture)

    coat, subtractor = np.roll(STILL, 90, 0), Subtractor(rest_seconds=2)
    found = masks(subtractor, film(later(stay), START + 106))
    assert found[START + 40].mean() > 0.2
    assert found[START + 99].mean() < 0.003
    assert found[-1].mean() < 0.003


def test_a_view_is_recognised_at_once_when_the_camera_turns_back():
    def turned(picture, index):
        return picture[::-1, ::-1] if index < 50 else painted(picture, disc(160))

    found = masks(Subtractor(), film(later(turned), START + 51))
    assert not found[-2].any()
    assert found[-1][disc(160)].mean() > 0.9
    assert not found[-1][~disc(160, radius=20)].any()


def test_an_animal_that_nearly_fills_the_view_is_the_foreground():
    coat = (
        np.float32([40, 70, 140])
        + 22 * cv2.resize(np.random.default_rng(0).normal(size=(22, 40)), SIZE)[..., None]
    )

    def comes(picture, index):
        edge = min(12 * index, 280) + round(4 * np.sin(index / 8))
        return np.where(edge > X, np.roll(coat, edge, 1), picture)

    mask = masks(Subtractor(), film(later(comes), START + 120))[-1]
    assert mask[:, :270].mean() > 0.9
    assert mask[:, 295:].mean() < 0.01


def test_a_lamp_that_comes_on_shows_who_is_in_the_room():
    def visited(picture, index):
        return painted(picture, disc(min(8 * (index - START), 160), 110, 30)) * (
            0.12 if index < START + 30 else 1
        )

    mask = masks(Subtractor(), film(visited, START + 60))[-1]
    assert mask[disc(160, 110, 30)].mean() > 0.9
    assert mask[~disc(160, 110, 34)].mean() < 0.003


def test_an_animal_that_creeps_is_found():
    def creeps(picture, index):
        return painted(picture, disc(round(0.3 * index) - 8, 150, 8), STILL[150].mean(0) - 45)

    subtractor = Subtractor()
    for index, frame in enumerate(film(later(creeps), START + 161)):
        mask = subtractor.apply(frame, index / 5).mask
    assert mask[disc(40, 150, 8)].mean() > 0.8 * 255


def test_a_twelve_pixel_animal_is_found_in_1080p():
    size, subtractor = (1920, 1080), Subtractor()
    frames = list(film(lambda picture, _: picture, 4, cv2.resize(STILL, size)))
    masks(subtractor, frames * 10)
    for step in range(12):
        animal = disc(700 + 7 * step, 900, 6, size)
        mask = subtractor.apply(painted(frames[step % 4].copy(), animal, (35, 45, 60))).mask > 0
        assert mask[animal].mean() > 0.5


def test_a_warm_body_is_found_in_a_sliver_of_the_16_bit_range():
    def thermal(index, frame):
        return 7000 + frame[..., 1].astype(np.uint16) // 2 + 150 * disc(4 * index - 100).astype(np.uint16)

    frames = [thermal(*each) for each in enumerate(film(lambda picture, _: picture, 60))]
    mask = masks(Subtractor(), [np.zeros_like(frames[0]), *frames])[-1]
    assert mask[disc(136)].mean() > 0.9
    assert not mask[~disc(136, radius=20)].any()


def test_swaying_leaves_are_not_shadows():
    scene, subtractor = Scene("foliage", 0, SIZE), Subtractor()
    for index in range(200):
        result = subtractor.apply(scene.image(index))
    assert (result.shadow[: SIZE[1] // 2] > 0).mean() < 0.001


def test_a_soft_shadow_is_background_and_in_the_shadow_layer():
    where = disc(160, 140, 30)
    dimming = 1 - 0.35 * cv2.GaussianBlur(where.astype(np.float32), (0, 0), 3)[..., None]
    subtractor = Subtractor()
    result = [
        subtractor.apply(frame) for frame in film(later(lambda picture, _: picture * dimming), START + 2)
    ][-1]
    assert (result.mask[where] > 0).mean() < 0.05
    assert (result.shadow[where] > 0).mean() > 0.8
    assert not result.shadow[~disc(160, 140, 38)].any()


def accuracy(name, grey=False, **settings):
    """On a layout that the shipped weights were not fitted on."""
    scene, subtractor = Scene(name, seed=7, size=SIZE), Subtractor(Settings(**settings))
    counts, probabilities = Counts(), Probabilities()
    for index in range(300):
        image, labels = scene.image(index), scene.labels(index)
        result = subtractor.apply(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if grey else image)
        counts.add(result.mask, labels)
        probabilities.add(result.posterior, labels)
    return counts.f_measure, probabilities.calibration_error()


@pytest.mark.parametrize(
    ("name", "settings", "floor"),
    [
        ("plain", {}, 0.9),
        ("foliage", {}, 0.88),
        ("light", {}, 0.85),
        ("plain", {"grey": True}, 0.8),
        ("plain", {"model": "gaussian"}, 0.88),
    ],
)
def test_accuracy_on_generated_scenes(name, settings, floor):
    f_measure, calibration_error = accuracy(name, **settings)
    assert f_measure > floor
    assert calibration_error < 0.15


def test_foliage_needs_the_mixture():
    gaussian, mixture = (
        accuracy("foliage", model=model, refine=False)[0] for model in ("gaussian", "mixture")
    )
    assert mixture > gaussian + 0.05
