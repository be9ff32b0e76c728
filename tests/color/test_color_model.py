import json
import re
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, log_expit, logit

from bgsub_app import ColorModel, ImageError, SettingsError
from bgsub_app.model.bands import Bands
from bgsub_app.model.color import KINDS, training
from bgsub_kernels import color as kernels

SKIN = Path(__file__).parents[3] / "shared/data/appearance/skin.npz"
ORANGE, BLUE = (40, 130, 230), (200, 90, 30)


def cloud(seed, count, *centres):
    rng = np.random.default_rng(seed)
    spread = rng.normal(size=(count, 3)) @ [[22, 15, 9], [0, 14, 6], [0, 0, 12]]
    return (rng.choice(centres, count) + spread).clip(0, 255).astype(np.uint8)


TARGET, OTHER = cloud(0, 400, ORANGE, (90, 110, 170)), cloud(1, 1200, BLUE, (110, 120, 130), (60, 160, 90))
PIXELS, IS_TARGET = np.concatenate([TARGET, OTHER]), np.arange(1600) < 400
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T * 255
COLORS = np.concatenate([CORNERS, np.random.default_rng(2).integers(0, 256, (9999, 3))]).astype(np.uint8)


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    return ColorModel.fit(PIXELS, IS_TARGET, kind=request.param)


def test_the_kernels_agree_with_scikit_learn(model):
    if model.kind == "logistic":
        log_odds = training.fit_logistic(TARGET, OTHER).decision_function(training.features(COLORS))
        target, other = log_expit(log_odds), log_expit(-log_odds)
    else:
        fit = {"gaussian": training.fit_gaussian, "mixture": training.fit_mixture}[model.kind]
        target, other = (fit(pixels).score_samples(COLORS.astype(float)) for pixels in (TARGET, OTHER))
    np.testing.assert_allclose(model.log_likelihoods(COLORS[None]), [[target], [other]], atol=1e-3, rtol=1e-5)
    np.testing.assert_allclose(
        model.posterior(COLORS[None]), [expit(target - other + logit(0.25))], atol=1e-3
    )


def test_a_posterior_worked_by_hand():
    # Two flat greys 4 levels apart, each with variance 4: at either, the log-ratio is 3 * 4^2 / (2 * 4) = 6.
    model = ColorModel.fit(
        np.repeat([[100] * 3, [104] * 3], 10, 0).astype(np.uint8), np.arange(20) < 10, "gaussian"
    )
    greys = np.array([[100, 102, 104]], np.uint8)
    np.testing.assert_allclose(model.log_ratio(greys), [[6, 0, -6]], atol=1e-3)
    assert model.posterior(greys, prior=0.2)[0, 1] == pytest.approx(0.2, abs=1e-4)


def test_the_prior_shifts_the_log_odds(model):
    ratio = model.log_ratio(COLORS[None])
    for prior in (1e-300, 0.001, 0.5, 0.999):
        posterior = model.posterior(COLORS[None], prior)
        assert posterior.dtype == np.float32
        np.testing.assert_allclose(posterior, expit(ratio + logit(prior)), atol=1e-5)
    with pytest.raises(SettingsError, match="between 0 and 1"):
        model.posterior(COLORS[None], 1)


def test_depth_strides_and_threads_change_nothing(model):
    image = np.random.default_rng(0).integers(0, 256, (601, 403, 3), np.uint8)
    expected, bands = model.log_ratio(image), Bands(3)
    assert np.array_equal(model.log_ratio(image, bands), expected)
    bands.close()
    assert np.array_equal(model.log_ratio(image.astype(np.uint16) * 257), expected)
    np.testing.assert_allclose(model.log_ratio(image[::2, ::-1]), expected[::2, ::-1], atol=1e-4)


def test_saving_and_refitting_give_the_same_model(model, tmp_path):
    model.save(tmp_path / "orange.json")
    loaded = ColorModel.load(tmp_path / "orange.json")
    assert loaded == model == ColorModel.fit(PIXELS, IS_TARGET, kind=model.kind)
    assert np.array_equal(loaded.posterior(COLORS[None]), model.posterior(COLORS[None]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("target", "other"), [(ORANGE, BLUE), ((255,) * 3, (0,) * 3), ((0, 0, 0), (0, 0, 12))]
)
def test_flat_colours_get_a_sound_fit(kind, target, other):
    model = ColorModel.fit(np.repeat(np.uint8([target, other]), (10, 5000), 0), np.arange(5010) < 10, kind)
    this, not_this = model.posterior(np.uint8([[target, other]]), prior=0.5)[0]
    assert not_this < 0.05 < 0.95 < this
    assert np.isfinite(model.log_likelihoods(COLORS[None])).all()


@given(arrays(np.uint8, (24, 3)), st.sampled_from(KINDS))
def test_any_strokes_give_finite_likelihoods(pixels, kind):
    model = ColorModel.fit(pixels, np.arange(24) < 12, kind)
    assert np.isfinite(model.log_likelihoods(COLORS[None])).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((PIXELS, np.ones(1600, bool)), "has 1600 and 0"),
        ((PIXELS, np.arange(1600) < 9), "at least 10 pixels"),
        ((PIXELS[:0], IS_TARGET[:0]), "has 0 and 0"),
        ((PIXELS / 255, IS_TARGET), "N x 3 uint8"),
        ((PIXELS[:, 0], IS_TARGET), "N x 3 uint8"),
        ((PIXELS, IS_TARGET[1:]), "1600 booleans"),
        ((PIXELS, IS_TARGET + 1), "1600 booleans"),
        ((PIXELS, IS_TARGET, "forest"), "gaussian, mixture, logistic"),
    ],
)
def test_what_cannot_teach_is_refused(arguments, cause):
    with pytest.raises((ImageError, SettingsError), match=cause):
        ColorModel.fit(*arguments)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda stored: stored | {"format": 2}, "has format 2"),
        (lambda stored: stored | {"share": 1}, "damaged"),
        (lambda stored: stored | {"target": []}, "damaged"),
        (lambda stored: stored | {"other": [[1, 2, 3]]}, "damaged"),
        (lambda stored: stored | {"other": [[float("nan")] * 10]}, "damaged"),
        (lambda stored: [stored], "not a colour model"),
    ],
)
def test_a_spoiled_file_is_refused(tmp_path, spoil, cause):
    path = tmp_path / "model.json"
    ColorModel.load("skin").save(path)
    path.write_text(json.dumps(spoil(json.loads(path.read_text()))))
    with pytest.raises(SettingsError, match=cause):
        ColorModel.load(path)


def test_the_built_in_model_knows_light_and_dark_skin_from_grass_sky_and_grey():
    skin = ColorModel.load("skin")
    tones = np.uint8([[(150, 175, 225), (85, 120, 175), (40, 59, 94)]])
    others = np.uint8([[(50, 140, 70), (230, 170, 110), *((grey,) * 3 for grey in range(256))]])
    assert skin.posterior(others).max() < 0.5 < skin.posterior(tones).min()
    assert "Bhatt and Dhall" in skin.credit


@pytest.mark.skipif(not SKIN.exists(), reason="the UCI skin pixels are not beside this checkout")
@pytest.mark.parametrize(("kind", "floor"), [("gaussian", 0.98), ("mixture", 0.994), ("logistic", 0.99)])
def test_accuracy_on_unseen_skin_pixels(kind, floor):
    with np.load(SKIN) as data:
        model = ColorModel.fit(data["train_bgr"], data["train_is_skin"], kind=kind)
        assert np.mean((model.posterior(data["test_bgr"][None])[0] > 0.5) == data["test_is_skin"]) >= floor


@pytest.mark.parametrize(
    ("kernel", "model"),
    [(kernels.quadratic, np.zeros(10, np.float32)), (kernels.log_sum, np.zeros((2, 10), np.float32))],
)
def test_the_arithmetic_is_vectorised(kernel, model):
    fresh = numba.jit(**kernel.targetoptions)(kernel.py_func)  # code from the cache cannot be inspected
    fresh(np.zeros((1, 3), np.uint8), model, np.zeros((1, 1), np.float32), 0, 0, 1)
    assert len(re.findall(r"fmul [a-z ]*<\d+ x float>", fresh.inspect_llvm(fresh.signatures[0]))) >= 9
