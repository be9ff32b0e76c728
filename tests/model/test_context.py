"""The features, the network, the final regression and the update, each against an obvious counterpart."""

from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest
from scipy import ndimage
from scipy.special import expit, logit

from bgsub_app import Settings
from bgsub_app.model import channels, cues
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.context import Context, describe, lighting
from bgsub_app.model.network import FOREGROUND, GHOST, LIGHT, shipped
from bgsub_app.model.state import Learned, Model, WorkingFrame
from bgsub_app.model.update import cell_rates
from bgsub_app.model.weights import Weights
from bgsub_kernels import cells, features, pairs, update
from bgsub_kernels.fastmath import LOG_ODDS_UNIT
from tests.model import reference


def described(width, weights=None, **settings):
    """A model in any state, a frame with its features, and the frame's measures by the textbook."""
    random, settings = np.random.default_rng(width), Settings(**settings)
    planes = random.integers(0, 256, (12, 3, width), np.uint8)
    model, frame = (
        Model(settings, Bands(1), Weights.load(weights), Learned.of(planes, True, settings)),
        WorkingFrame(planes),
    )
    scene = model.scene
    scene.background[...] = random.integers(0, 256, scene.background.shape)
    scene.baselines[...] = random.uniform(0, 9, scene.baselines.shape)
    scene.history[...] = random.uniform(1, 60, scene.history.shape)
    scene.history[:, cells.DRIFT] -= 30
    frame.ratio = random.integers(-15 * LOG_ODDS_UNIT, 15 * LOG_ODDS_UNIT, (12, width)).astype(np.int16)
    describe(model, frame)
    return model, frame, reference.measures(planes, scene.background, frame.ratio / LOG_ODDS_UNIT)


@pytest.mark.parametrize("width", [9, 46, 47])
def test_features_and_cues_agree_with_their_formulae(width):
    model, frame, measures = described(width, noise=2.5)
    expected = reference.features(measures, model.scene.baselines, model.scene.history)
    for name in features.NAMES:
        assert frame.feature(name) == pytest.approx(expected[name], abs=5e-3), name
    expected = reference.cues(measures, model.scene.baselines, 2.5)
    for name, cue in zip(cues.NAMES, cues.cues(model, frame), strict=True):
        assert cue == pytest.approx(expected[name], abs=5e-3), name


@pytest.mark.parametrize(("shape", "threads"), [((1, 1), 1), ((5, 17), 1), ((37, 16), 1), ((91, 161), 3)])
def test_the_network_agrees_with_float64(shape, threads):
    inputs = channels.pack(np.random.default_rng(0).uniform(0, 3, (features.FEATURES, *shape)))
    bands = Bands(threads)
    found = channels.unpack(shipped()(inputs, shape[1], bands, Buffers()), shape[1])
    bands.close()
    expected = reference.network(shipped(), channels.unpack(inputs, shape[1]))
    assert found == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("instructions", [pairs.FEATURES, ""], ids=["this processor", "any other"])
def test_products_of_pairs_are_exact(instructions, monkeypatch):
    @numba.njit
    def multiply_add(sums, values, weights):
        pairs.store(sums, 0, pairs.multiply_add(pairs.load(sums, 0), pairs.load(values, 0), weights[0]))

    monkeypatch.setattr(pairs, "FEATURES", instructions)
    values = np.random.default_rng(0).integers(-30000, 30000, (17, 2), np.int16)
    sums = np.arange(16, dtype=np.int32)
    multiply_add(sums, values[:16].view(np.int32), values[16].view(np.int32))
    assert np.array_equal(sums, np.arange(16) + values[:16].astype(int) @ values[16])
    assert ("llvm.x86.avx" in multiply_add.inspect_llvm(multiply_add.signatures[0])) == (
        "+avx2" in instructions
    )


@pytest.mark.parametrize(("width", "pixel"), [(46, shipped().pixel), (47, 0.6), (9, -0.3)])
def test_a_pixel_gets_the_networks_verdict_its_own_ratio_and_the_prior(width, pixel):
    model, frame, _ = described(width, prior=0.2)
    Context(replace(shipped(), pixel=pixel))(model, frame)
    cells = reference.network(shipped(), channels.unpack(frame.features, frame.measures.shape[2]))
    own = pixel * (frame.ratio / LOG_ODDS_UNIT).clip(-12, 6)
    expected = reference.doubled(cells, own.shape)[FOREGROUND] + own + logit(0.2) - logit(0.05)
    assert frame.log_odds / LOG_ODDS_UNIT == pytest.approx(expected.clip(-60, 60), abs=0.04)


def test_weights_of_format_1_give_the_log_odds_that_their_formula_says():
    model, frame, measures = described(47, Path(__file__).parent / "released/weights-1.json")
    Context()(model, frame)
    values, terms = reference.cues(measures, model.scene.baselines, 2), model.weights.color
    levels = sum(np.multiply.outer(weights, values[name]) for name, weights in terms.cues.items())
    expected = reference.doubled(reference.pooled(levels, (3, 5, 13))[None], (12, 47))[0]
    expected += -6.773 + 0.117 * (frame.ratio / LOG_ODDS_UNIT).clip(-12, 6)
    assert frame.log_odds / LOG_ODDS_UNIT == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("width", [9, 47])
def test_a_change_of_light_is_where_the_network_says_and_has_the_differences_sign(width):
    model, frame, measures = described(width)
    frame.outputs = channels.pack(np.random.default_rng(0).normal(-1, 1, (4, *measures.gain.shape)))
    expected = (frame.output(LIGHT) > 0) * np.where(measures.gain < 1, -1, 1)
    assert np.array_equal(lighting(model, frame).changes, expected)


def test_the_update_agrees_with_its_rules():
    model, frame, measures = described(99, rest_seconds=3)
    random, scene, frame.interval = np.random.default_rng(0), model.scene, 0.08
    model.mixture.frames[...] = 500
    frame.outputs = channels.pack(random.normal(-5, 3, (4, 6, 50)))
    scene.rest[...] = random.uniform(0, 3.5, scene.rest.shape)
    scene.baselines[:, 0] *= 3
    rest, baselines, history = scene.rest.copy(), scene.baselines.copy(), scene.history.copy()
    frame.tiles = random.integers(0, 3, frame.tiles.shape, np.uint8)
    frames = np.choose(frame.tiles, (0, 1, 0.53 / 0.08)).repeat(2, 0).repeat(16, 1)[:, :50]
    found = cell_rates(model, frame)

    nearby = ndimage.maximum_filter(
        frame.output(FOREGROUND) - np.interp(baselines[:, 0], (12, 24), (0, 4)), 3
    )
    rest = np.where(nearby > -0.5, rest + 0.08, rest - 0.64).clip(0)
    residual = 0.3 * np.exp(-history[:, 6] / 12) * expit(-nearby)
    ghost, least = np.tanh(frame.output(GHOST) / 2).clip(0), 1 - 0.99**2
    share = np.max([np.interp(nearby, (-3.5, -0.5), (1, 0)), residual, rest > 3, ghost], axis=0)
    samples = np.minimum(history[:, 6] * (1 - ghost / 2) + share, 1 / least)
    rates = share * (1 / samples).clip(least, 0.5)
    assert found == pytest.approx(rates, abs=1e-4)
    assert scene.rest == pytest.approx(rest, abs=1e-5)
    assert np.array_equal(scene.foreground, nearby > -0.5)

    now = np.stack([measures.difference, measures.chroma, measures.texture, measures.flagged], axis=1)
    assert scene.baselines == pytest.approx(
        baselines + (np.minimum(frames * rates, 0.5) * (ghost == 0))[:, None] * (now - baselines), abs=0.02
    )
    motion = np.abs(measures.seen - history[:, :3].transpose(1, 0, 2)).sum(0)
    followed = zip(
        (motion, motion, measures.seen[0] - measures.known[0]), (0.5, 8, 0.25), (3, 4, 5), strict=True
    )
    means = [
        value + np.exp(-0.08 / seconds) * (history[:, field] - value) for value, seconds, field in followed
    ]
    assert scene.history == pytest.approx(np.stack([*measures.seen, *means, samples], axis=1), abs=0.01)

    pixels = np.empty((2, 100), np.float32)
    model.bands.run(update.pixel_rates, 2, pixels, found, np.array([1, 6]), np.float32(4), np.float32(0.1))
    assert pixels == pytest.approx(np.minimum(4 * found[[0, 3]].repeat(2, 1), 0.1))
