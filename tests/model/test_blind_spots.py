"""No direction is special, and the network does not overrule strong evidence."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from bgsub_app import Settings, Subtractor
from bgsub_app.model import channels
from bgsub_app.model.bands import Bands
from bgsub_app.model.context import describe
from bgsub_app.model.network import shipped
from bgsub_app.model.state import Learned, Model, WorkingFrame
from bgsub_app.model.weights import Weights
from tests.model import sweep
from tests.model.stage import film, masks
from tests.model.symmetry import MOVES, asymmetry, moved


@pytest.mark.parametrize("shape", [(2, 2), (10, 32), (36, 70)])
def test_the_features_turn_and_mirror_with_the_frames(shape):
    def features(move):
        random, settings = np.random.default_rng(0), Settings()

        def drawn(high, fields, scale=1):
            return moved(
                random.uniform(0, high, (shape[0] // scale, fields, shape[1] // scale)), move, (0, 2)
            )

        frame = WorkingFrame(drawn(256, 3).astype(np.uint8))
        frame.ratio = (drawn(8000, 1)[:, 0] - 4000).astype(np.int16)
        model = Model(settings, Bands(1), Weights.load(), Learned.of(frame.planes, True, settings))
        model.scene.background[...] = drawn(256, 4)
        model.scene.baselines[...], model.scene.history[...] = drawn(9, 4, 2), drawn(60, 7, 2)
        describe(model, frame)
        return channels.unpack(frame.features, frame.measures.shape[2])

    plain = features(MOVES[0])
    for move in MOVES:
        assert np.abs(features(move) - moved(plain, move, (1, 2))).max() < 0.005


def test_the_network_turns_and_mirrors_with_its_features():
    assert asymmetry(shipped()) < 0.04
    weights = [each.copy() for each in shipped().weights]
    weights[1][..., 0, 0] *= 1.5
    assert asymmetry(replace(shipped(), weights=tuple(weights))) > 0.1


THIN = pytest.mark.xfail(strict=True, reason="half of a level line that moves along itself is missed")


@pytest.mark.parametrize(
    ("degrees", "width", "darkening"), [(45, 5, 0.9), (20, 3, 0.3), pytest.param(0, 2, 0.6, marks=THIN)]
)
def test_a_slender_object_is_found_alike_in_a_mirrored_or_turned_film(degrees, width, darkening):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    def bar(index):
        ends = [np.int32((55, 45) + along * (2 * (index - 36) + end)).tolist() for end in (-18, 18)]
        return cv2.line(np.zeros((90, 110), np.uint8), *ends, 255, width, cv2.LINE_AA) / 255 * (index >= 30)

    floor = np.full((90, 110, 3), 150)
    frames = list(film(lambda picture, index: picture * (1 - darkening * bar(index)[..., None]), 42, floor))
    inside, shares = np.dstack([bar(index) > 0.8 for index in range(32, 42)]), []
    for move in MOVES:
        found = masks(Subtractor(threads=1), (moved(frame, move) for frame in frames))
        shares.append(np.dstack(found[32:])[moved(inside, move)].mean())
    assert min(shares) > 0.9
    assert np.ptp(shares) < 0.05


@pytest.mark.parametrize(("level", "contrast", "count"), [(170, -20, 60), (18, -10, 1), (18, 14, 1)])
def test_faint_specks_are_found_on_a_quiet_floor(level, contrast, count):
    random = np.random.default_rng(0)
    places = random.uniform(20, 140, (count, 2)) + random.normal(0.3, 0.5, (50, count, 2)).cumsum(0)

    def specks(index):
        layer = np.zeros((160, 160), np.uint8)
        for place in np.int32(16 * places[index]).tolist() * (index >= 30):
            cv2.circle(layer, place, 44, 255, -1, cv2.LINE_AA, 4)
        return cv2.GaussianBlur(layer, (0, 0), 0.7) / 255

    floor = np.full((160, 160, 3), level)
    frames = film(lambda picture, index: picture + contrast * specks(index)[..., None], 50, floor)
    mask = masks(Subtractor(threads=1), frames)[-1]
    assert mask[specks(49) > 0.7].mean() > 0.8
    assert not mask[cv2.dilate(specks(49), np.ones((3, 3))) < 0.05].any()


@pytest.fixture(scope="module")
def swept():
    results = sweep.sweep(seed=0, count=70)
    return [
        [found for case, found in results if case.ground in each] for each in (sweep.QUIET, sweep.RESTLESS)
    ]


def test_most_of_what_a_bare_gaussian_is_sure_of_is_found(swept):
    quiet = swept[0]
    assert len(quiet) > 35
    assert np.mean(quiet) > 0.9


@pytest.mark.xfail(strict=True, reason="small objects are missed among swaying leaves")
def test_the_same_holds_on_restless_ground(swept):
    assert np.mean(swept[1]) > 0.8


@pytest.mark.xfail(strict=True, reason="a few objects are still overruled")
def test_no_object_on_quiet_ground_is_overruled(swept):
    assert min(swept[0]) > 0.5
