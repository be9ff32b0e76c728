"""The kernels around the mixture, each against an obvious counterpart."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.special import expit

from bgsub_app.model import context
from bgsub_app.model.bands import Bands
from bgsub_app.model.feedback import Feedback
from bgsub_app.model.intake import to_planes
from bgsub_app.model.light import Light, find_light
from bgsub_app.model.result import Result
from bgsub_app.model.shake import find_shift, has_panned, shaken, steadied
from bgsub_kernels import cues, light, pace, pooling
from bgsub_kernels.fastmath import LOG_ODDS_UNIT
from bgsub_kernels.regions import measure_outlines
from bgsub_kernels.regression import robust_fit
from tests.model import reference
from tests.model.stage import SIZE, STILL, disc, painted

BANDS = Bands(1)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def planes_of(picture):
    return to_planes(np.clip(picture, 0, 255).astype(np.uint8), SIZE, BANDS)


def look_of(planes):
    return np.concatenate([planes, np.full_like(planes[:, :1], 8)], axis=1)


@pytest.mark.parametrize("factor", [1, 2, 3, 7, 16, 17])
def test_planes_are_the_block_means_of_luma_and_chroma(random, factor):
    image = random.integers(0, 256, (5 * factor, 37 * factor, 3), np.uint8)
    image[:factor] = 255  # the largest sums
    expected = reference.ycbcr(image.reshape(5, factor, 37, factor, 3).mean((1, 3)))
    found = to_planes(image, (37, 5), BANDS).transpose(0, 2, 1)
    assert found == pytest.approx(expected, abs=0.51 if factor < 17 else 1.01)  # which is rounded twice


@pytest.mark.parametrize("size", [(50, 20), (150, 60), (333, 41)])
def test_a_result_is_enlarged_bilinearly_and_its_mask_is_its_thresholded_posterior(random, size):
    log_odds = random.normal(-4, 3, (20, 50)) - 30 * (np.arange(50) > 25)
    result = Result((log_odds * LOG_ODDS_UNIT).round().astype(np.int16), size, 0.3)
    assert result.posterior == pytest.approx(expit(cv2.resize(log_odds, size)), abs=1e-3)
    assert np.array_equal(result.mask, (result.posterior > 0.3) * 255)


@pytest.mark.parametrize("width", [46, 47])
def test_cues_agree_with_their_formulae(random, width):
    planes, look = (random.integers(0, 256, (12, channels, width), np.uint8) for channels in (3, 4))
    ratio = random.integers(-15 * LOG_ODDS_UNIT, 15 * LOG_ODDS_UNIT, (12, width)).astype(np.int16)
    usual = random.uniform(0, 9, (6, cues.USUAL, (width + 1) // 2)).astype(np.float32)
    found = context.Evidence.of(
        planes, look, ratio, usual, 2.5, np.eye(cues.COUNT, dtype=np.float32), BANDS
    ).sums
    expected = reference.cues(planes, look, ratio / LOG_ODDS_UNIT, usual, 2.5)
    for name, cue in zip(cues.NAMES, found, strict=True):
        assert cue == pytest.approx(expected[name], abs=5e-3), name


@pytest.mark.parametrize("width", [1, 9, 79])
def test_a_crowd_is_counted_alike_in_any_bands(random, width):
    ratio = random.integers(-1, 9, (61, width)).astype(np.int16)
    ratio[:32] = 1  # the largest count
    crowd = np.empty((31, (width + 1) // 2), np.uint8)
    for band in (0, 3), (3, 20), (20, 31):
        pooling.count_crowd(ratio, crowd, *band)
    assert np.array_equal(
        crowd, ndimage.convolve(1 * (ratio[::2, ::2] > 0), np.ones((15, 15)), mode="nearest")
    )


def test_pooling_and_the_return_to_pixels(random):
    levels = random.normal(0, 2, (context.LEVELS, 9, 40)).astype(np.float32)
    ratio = random.integers(-15 * LOG_ODDS_UNIT, 15 * LOG_ODDS_UNIT, (17, 79)).astype(np.int16)
    expected = cv2.resize(reference.pooled(levels, context.WINDOWS), (80, 18))[:17, :79]
    expected += 0.1 * (ratio / LOG_ODDS_UNIT).clip(-12, 6) - 2 + 0.5
    found = context.pixel_log_odds(context.pooled(levels, -2, BANDS), ratio, 0.1, 0.5, BANDS)
    assert found / LOG_ODDS_UNIT == pytest.approx(expected, abs=2e-3)


def test_robust_fit_is_least_squares_on_the_inliers(random):
    terms = random.normal(0, 20, (3, 400)).astype(np.float32)
    target = (np.array([1, -0.5, 0.2]) @ terms + random.normal(0, 0.3, 400)).astype(np.float32)
    target[:100] += 90
    fit = np.zeros(3, np.float32)
    square = robust_fit(terms, target, np.ones(400, np.float32), 0.01, 6, fit)
    assert fit == pytest.approx(np.linalg.lstsq(terms[:, 100:].T, target[100:])[0], abs=1e-3)
    assert square == pytest.approx(np.mean((fit @ terms) ** 2), rel=1e-4)


def test_chroma_is_fitted_on_what_the_gain_leaves(random):
    terms, changes = (random.uniform(1, 99, (rows, 50)).astype(np.float32) for rows in (10, 3))
    b, found, rest = random.normal(0, 0.1, 16).astype(np.float32), np.empty_like(changes), changes.copy()
    light.chroma_terms(terms, b, found, rest)
    gain = 1 + b[:6] @ terms[:6] / terms[0]
    assert found == pytest.approx(gain * terms[[8, 9, 0]], rel=0.01, abs=0.1)
    assert rest[1:] == pytest.approx(changes[1:] - (gain - 1) * terms[8:], rel=0.01, abs=0.1)


def test_light_is_undone_and_followed_as_its_formula_says(random):
    planes, known = planes_of(STILL * 0.8), planes_of(STILL)
    b = (random.normal(0, 0.04, 16) - 0.2 * (np.arange(16) == 0)).astype(np.float32)
    seen, old = planes.transpose(0, 2, 1).astype(float), known.transpose(0, 2, 1).astype(float)
    change = reference.relit(old, b) - old
    share = ((change * (seen - old)).sum(2) / ((change**2).sum(2) + 0.01)).clip(0, 1.4)[..., None]
    dimmer = Light(planes, tuple(b), 0.8)
    boost = ((old[..., :1] + 8) / (old[..., :1] + change[..., :1] + 8)).clip(1, 1.6)
    expected = (old + boost * (seen - old - share * change)).clip(0, 255)
    assert np.abs(dimmer.undone(look_of(known), BANDS).transpose(0, 2, 1) - expected).max() < 0.6

    state, held = (
        np.full((SIZE[1], 2, 6, SIZE[0]), 128 * 256, np.uint16),
        np.zeros(context.cells(planes), np.uint8),
    )
    held[:10], share[:20] = 1, 1
    dimmer.follow(state, look_of(known), held, 0.5, BANDS)
    assert np.abs(state[:, 1, 1:4].transpose(0, 2, 1) / 256 - (128 + 0.5 * share * change)).max() < 0.05


def test_a_change_of_light_is_found_behind_a_large_object():
    known, where = planes_of(STILL), disc(100, 90, 60)
    held = np.zeros(context.cells(known), np.uint8)
    assert find_light(planes_of(painted(STILL.copy(), where)), look_of(known), held) is None
    lit = STILL * np.linspace(0.6, 1, SIZE[0])[:, None] * (1.05, 1, 0.9)
    undone = find_light(planes_of(painted(lit, where)), look_of(known), held).undone(look_of(known), BANDS)
    assert np.percentile(np.abs(undone.astype(int) - known).max(1)[~where], 99) <= 4


@pytest.mark.parametrize("shift", [(0, 0), (0.5, -1.5), (-7, 4), (3.3, 9.6)])
def test_a_shift_is_found_and_undone(shift):
    known = planes_of(STILL)
    moved = planes_of(ndimage.shift(STILL.astype(float), (*shift, 0), order=1, mode="nearest"))
    assert find_shift(moved, look_of(known)) == pytest.approx(shift, abs=0.2)
    expected = ndimage.shift(moved.astype(float), (-shift[0], 0, -shift[1]), order=1, cval=np.nan)
    found = steadied(moved, look_of(known), tuple(map(float, shift)), BANDS)
    assert np.abs(found - np.where(np.isnan(expected), known, expected)).max() < 0.51
    assert np.array_equal(
        shaken(known[:, 0], shift), ndimage.shift(known[:, 0], np.round(shift), order=0, mode="nearest")
    )


def test_one_object_on_a_blank_floor_is_not_taken_for_shake():
    before, after = (planes_of(painted(np.full_like(STILL, 200), disc(x, 90, 30))) for x in (150, 156))
    assert find_shift(after, look_of(before)) == (0, 0)


def test_a_pan_is_told_from_an_object():
    look = look_of(planes_of(STILL))
    assert has_panned(planes_of(np.roll(STILL, 70, 1)), look)
    assert not has_panned(planes_of(painted(STILL.copy(), disc(160, 90, 80))), look)


def test_only_regions_with_a_likely_core_are_held(random):
    log_odds = ndimage.gaussian_filter(random.normal(-4, 14, (40, 60)), 1.5).astype(np.float32)
    feedback = Feedback.fresh(40, 60)
    feedback.hold(log_odds)
    expected = ndimage.binary_propagation(log_odds > 0, np.ones((3, 3)), log_odds > -3.5)
    assert 0 < expected.sum() < (log_odds > -3.5).sum()
    assert np.array_equal(feedback.held, expected)


def test_paces_agree_with_their_rules(random):
    feedback, shape = Feedback.fresh(8, 50), (8, 50)
    feedback.held[:4], feedback.age[...] = 1, 79
    measures = random.uniform(0, 30, (8, cues.MEASURES, 50)).astype(np.float32)
    log_odds = random.normal(0, 3, shape).astype(np.float32)
    counts = [random.integers(0, top, shape) for top in (6, 9, 60, 2)]
    past = [*random.uniform(0, 30, (2, *shape)), *counts, random.uniform(0, 1.2, shape)]
    feedback.history[...] = np.stack(past, axis=1)
    anchor, former, returns, still, rest, was_held, unrest = past
    usual, held, luma = feedback.usual.copy(), np.arange(8)[:, None] < 5, measures[:, cues.LUMA]

    changed = np.abs(luma - anchor) > 8 + usual[:, cues.DIFFERENCE]
    blinked = changed & (held > was_held) & (np.abs(luma - former) < 8) & (returns >= 3)
    unrest += 0.02 * (changed + 2 * (held != was_held) + 30 * blinked - unrest)
    leak = np.maximum(10 / 80 * (3 * (rest + 1) / 80 - 1).clip(0, 1), 0.04) + 0.15 * expit(-log_odds)
    leak *= np.where(changed, 0, still + 1) < 5
    restless = 3 * (unrest - np.interp(rest + 1, (0, 80), (1.3, 0.25)))
    expected = np.where(~held | (rest + 1 > 50), 1, np.maximum(leak, restless.clip(0, 1)))
    assert feedback.paces(log_odds, measures, 0.02, 50, BANDS) == pytest.approx(expected, abs=1e-4)
    learned = usual + 0.02 * expected[:, None] * (measures[:, : cues.USUAL] - usual)
    assert feedback.usual == pytest.approx(learned, abs=1e-4)

    rates = np.empty((2, 100), np.float32)
    pace.pixel_rates(expected.astype(np.float32), np.array([1, 6]), np.float32(0.5), rates)
    assert rates == pytest.approx(0.5 * expected[[0, 3]].repeat(2, 1))


def test_outline_steps_of_a_square_worked_by_hand():
    frame, look = np.full((20, 3, 20), 100, np.uint8), np.full((20, 4, 20), 100, np.uint8)
    frame[4:14, 0, 4:14], look[4:14, :3, 4:14] = 103, 110
    regions, sums = np.zeros((10, 10), np.int32), np.zeros((3, 2), np.float32)
    regions[2:7, 2:7] = 1
    measure_outlines(regions, frame, look, sums)
    assert sums[:, 1].tolist() == [20 * 3, 20 * 30, 20]
