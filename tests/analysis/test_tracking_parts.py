"""The tracker's kernels against slow, obvious counterparts, and its small algorithms."""

import inspect
from itertools import count, islice, permutations, product

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bgsub_app import Settings
from bgsub_app.tracking.filling import filled
from bgsub_app.tracking.matching import best_links, best_pairs, best_paths
from bgsub_app.tracking.records import Observation
from bgsub_app.tracking.segmentation import segment
from bgsub_app.tracking.warmup import compile_tracking
from bgsub_kernels.tracking import division, grouping, motion, parts, picture, runs, tables, update, verdicts
from tests.analysis.drawn import analyse, result_of, steady, walker

SEEDS = st.integers(0, 2**32 - 1)
FIT = numba.njit(lambda a, b, c, d, e, f, g: division.fit(a, b, c, d, e, f, g))  # Python cannot call a helper
MOMENTS = ["area", "x", "y", "xx", "xy", "yy", "left", "top", "right", "bottom"]


def records(dtype, count, **values):
    table = np.zeros(count, dtype)
    for name, value in values.items():
        table[name] = value
    return table


def moments(pixels):
    """Of a boolean picture whose pixels are squares."""
    y, x = pixels.nonzero()
    (xx, xy), (_, yy) = np.cov(x, y, bias=True) + np.eye(2) / 12
    return [len(x), x.mean(), y.mean(), xx, xy, yy, x.min(), y.min(), x.max() + 1, y.max() + 1]


def speckled(random):
    posterior = random.random((21, 30), np.float32) * np.float32(0.77)
    return result_of(random.integers(0, 255, (21, 30, 3), np.uint8), posterior)


@given(SEEDS)
def test_regions_are_the_connected_components_with_their_moments(seed):
    result = speckled(np.random.default_rng(seed))
    bodies, labels = segment(result, Settings(min_area=0.004))
    _, components, sizes, _ = cv2.connectedComponentsWithStats(result.working_mask)
    assert bodies["area"].tolist() == sorted(sizes[1:, 4][sizes[1:, 4] >= 3], reverse=True)
    for label, body in enumerate(bodies, 1):
        pixels = labels == label
        assert len(set(components[pixels])) == 1
        expected = [*moments(pixels), result.working_posterior[pixels].mean()]
        np.testing.assert_allclose(body[[*MOMENTS, "probability"]].tolist(), expected, atol=1e-5)


@given(SEEDS)
def test_joined_parts_have_the_moments_of_all_their_pixels(seed):
    bodies, labels = segment(speckled(np.random.default_rng(seed)), Settings())
    tracks, points = np.zeros(len(bodies), tables.TRACK), np.int32([[0, 0, 0, 2, 0]])
    tracks["serial"] = 1 + np.arange(len(bodies))
    pairs, odds = np.int64([[0, 1], [1, 2]]), np.float32([2, 1])
    parts.join(pairs, odds, 0.0, tracks, bodies, points, records(tables.SCENE, 1, elapsed=1))
    np.testing.assert_allclose(bodies[0][MOMENTS].tolist(), moments((labels > 0) & (labels <= 3)), atol=1e-9)
    assert (tracks["absorber"][:4].tolist(), points[0, division.OWNER]) == ([0, 1, 1, 0], 0)


@given(SEEDS)
def test_division_is_expectation_maximisation(seed):
    random = np.random.default_rng(seed)
    points, bins = random.integers(0, 20, (80, 2), np.int32), random.integers(0, 5, 80, np.int32)
    centres, known = random.uniform(5, 15, (3, 2)), random.random((3, 3, tables.BINS), np.float32) ** 9
    spreads = np.array([np.cov(random.normal(0, 3, (2, 9))) + np.eye(2) for _ in range(3)])
    shapes = dict(
        zip(("x", "y", "xx", "xy", "yy"), (*centres.T, *spreads.reshape(3, 4).T[[0, 1, 3]]), strict=True)
    )
    tracks, found = (
        records(tables.TRACK, 3, colors=known.reshape(3, -1), **shapes),
        np.empty((2, 3, 80), "f4"),
    )
    before, lumas = random.integers(90, 130, (20, 3, 24), np.uint8), random.integers(90, 130, 80, np.int32)
    tracks["u"] = 0, -10, -20
    FIT(np.column_stack([points, bins, bins, lumas]), tracks, np.arange(3), before, 0.1, *found)

    bands = np.digitize((points[:, 1] - centres[:, 1:]) / np.sqrt(spreads[:, 1:, 1]), (-0.53, 0.53))
    likelihood = (3 * known / known.sum((1, 2), keepdims=True))[np.arange(3)[:, None], bands, bins]
    changes = lumas - before[points[:, 1], 0, points[:, 0] + np.arange(3)[:, None]]
    followed = division.UNFOLLOWED + 1 / (1 + (changes / division.CHANGE) ** 2)
    for _ in range(division.ITERATIONS):
        offsets = points - centres[:, None]
        outside = (np.einsum("kni,kij,knj->kn", offsets, np.linalg.inv(spreads), offsets) / 4) ** 4
        shown = (likelihood + division.UNSEEN_COLOR) * followed / (1 + outside)
        shown /= shown.sum(0)
        covered = shown + (1 - shown) / (1 + 2 * outside**2)
        centres = (centres + covered @ points) / (1 + covered.sum(1, keepdims=True))
    np.testing.assert_allclose(found, [shown, covered], atol=2e-3)


@given(SEEDS)
def test_the_motion_model_is_a_kalman_filter(seed):
    random, step, side = np.random.default_rng(seed), 0.1, 20
    state, covariance = (
        random.normal(50, 5, (2, 2)),
        np.array([[4.0, 3], [3, 90]]),
    )  # place and velocity, by axis
    names = dict(
        zip(
            ("x", "y", "u", "v", "pp", "pv", "vv"),
            (*state.ravel(), *covariance.ravel()[[0, 1, 3]]),
            strict=True,
        )
    )
    tracks = records(
        tables.TRACK, 1, area=400, slow_area=400, last_area=400, frames=1, box=(0, 0, side, side), **names
    )
    measured, scene = (
        random.normal(55, 2, 2),
        records(tables.SCENE, 1, width=200, height=200, time=step, elapsed=step),
    )
    body = dict(zip(MOMENTS, (400, *measured, 33, 0, 33, 45, 45, 45 + side, 45 + side), strict=True))
    motion.predict(tracks, step)
    births, cues = np.zeros((25, 25), "f4"), np.zeros((1, tables.CUES), "f4")
    update.update(tracks, records(tables.BODY, 1, own=1, shown=1, **body), births, scene, cues, False)

    transition = np.array([[1, step], [0, 1]])
    noise = 400 * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
    state, covariance = transition @ state, transition @ covariance @ transition.T + noise
    gain = covariance[:, :1] / (covariance[0, 0] + (motion.JITTER**2 * 400 + 1 / 12) / 1.01)
    state, covariance = state + gain * (measured - state[0]), covariance - gain @ covariance[:1]
    np.testing.assert_allclose(tracks[0][[*names]].tolist(), [*state.ravel(), *covariance.ravel()[[0, 1, 3]]])


def test_a_region_continues_a_track_by_the_odds_against_a_new_one():
    track = records(tables.TRACK, 1, x=60, y=50, last_x=50, last_y=50, pp=3, area=100, last_area=100)
    places = np.array([[60, 50], [64, 53], [50, 50], [190, 50], [60, 50]])
    regions = records(
        tables.BODY, 5, x=places[:, 0], y=places[:, 1], area=100, left=1, top=1, arena=[0] * 4 + [1]
    )
    motion.gains(track, regions, records(tables.SCENE, 1, width=200, height=100), gains := np.zeros((1, 5)))
    near = motion.OFFSET**2 * 100 + 1
    ahead, stopped = (
        stats.multivariate_t(*each, df=4).pdf(places[:3]) for each in (([60, 50], near + 3), ([50, 50], near))
    )
    density = (1 - motion.STOPPING) * ahead + motion.STOPPING * stopped
    np.testing.assert_allclose(gains[0], [*np.log(density * 20_000 / motion.LEAST_BIRTHS), 0, 0])


@pytest.mark.parametrize(("x", "groups"), [(30, [0, 0, 2]), (62, [0, -1, 2])])
def test_a_track_without_a_region_joins_the_one_where_it_should_be(x, groups):
    posterior = np.zeros((40, 100), np.float32)
    posterior[10:30, 10:40] = posterior[10:15, 80:85] = 1
    bodies, labels = segment(result_of(np.zeros((40, 100), np.uint8), posterior), Settings())
    tracks, wholes = np.zeros(3, tables.TRACK), np.zeros(3, tables.BODY)
    tracks[:2] = records(tables.TRACK, 2, x=[18, x], y=20, xx=20, yy=20, area=300, score=1)
    count = grouping.group(tracks, 2, np.array([0, -1]), bodies, labels, np.zeros(1, tables.SCENE), wholes)
    assert (count, tracks["group"].tolist(), wholes["area"].tolist()) == (3, groups, [600, 0, 25])


def test_the_picture_cues_are_means_over_a_track_s_points():
    random = np.random.default_rng(0)
    now, before, older, oldest = pictures = tuple(random.integers(100, 140, (4, 20, 3, 20), np.uint8))
    y, x = np.mgrid[5:15, 5:15].reshape(2, -1).astype(np.int32)
    body = records(tables.BODY, 1, **dict(zip(MOMENTS, (100, 9.5, 9.5, 8, 0, 8, 5, 5, 15, 15), strict=True)))
    maps, cues = (np.full((10, 10), 0.25, "f4"), np.full((3, 3), 2, "f4")), np.zeros((1, tables.CUES), "f4")
    points, track = np.column_stack([x, y, 0 * x, 0 * x]), records(tables.TRACK, 1, u=10)
    picture.look(points, track, body, pictures, 0.2, *maps, cues)
    step, change, drift = (abs(now[y, 0, x].astype(int) - each[y, 0, x]) for each in (before, older, oldest))
    followed = abs(now[y, 0, x].astype(int) - older[y, 0, x - 2])
    expected = {
        0: np.log1p(step.mean()),
        2: (step > picture.CHANGE).mean(),
        3: np.sqrt((abs(now[y, :, x].astype(int) - older[y, :, x]).max(1) > picture.CHANGE).mean()),
        5: np.sqrt((drift > picture.CHANGE).mean()),
        7: np.log((1 + change.mean()) / (1 + followed.mean())),
        11: 0.5,
        12: np.log(3),
        14: 2.5 / np.sqrt(8),
    }
    np.testing.assert_allclose(cues[0, tables.SHAPE_CUES :][[*expected]], [*expected.values()], rtol=1e-5)


@given(SEEDS)
def test_both_matchings_find_the_greatest_gain(seed):
    gains = np.random.default_rng(seed).normal(-0.3, 1, (5, 5)).round(3)
    best = max(np.maximum(gains[range(5), order], 0).sum() for order in permutations(range(5)))
    chosen = best_links(*np.indices((5, 5)).reshape(2, -1), gains.ravel(), 5)
    for rows, columns in best_pairs(gains), (np.flatnonzero(chosen >= 0), chosen[chosen >= 0]):
        assert len(set(columns)) == len(rows)
        assert gains[rows, columns].sum() == pytest.approx(best)


@given(SEEDS)
def test_the_best_paths_are_the_best_way_to_share_the_nodes_out(seed):
    random, nodes = np.random.default_rng(seed), np.arange(5)
    gains, rewards, links = (
        random.normal(0, 2, (5, 5)).round(3),
        random.normal(1, 2, 5).round(3),
        np.triu_indices(5, 1),
    )

    def worth(paths):
        own = [nodes[np.equal(paths, path)] for path in (1, 2)]
        return sum(rewards[each].sum() + gains[each[:-1], each[1:]].sum() for each in own)

    chosen = best_paths(*links, gains[links], rewards, nodes, nodes, 2)
    used = chosen != nodes
    assert np.count_nonzero(chosen < 0) <= 2
    total = rewards[used].sum() + gains[nodes, chosen][used & (chosen >= 0)].sum()
    assert total == pytest.approx(max(map(worth, product(range(3), repeat=5))))


def test_filling_holds_only_the_longest_gap_of_an_endless_recording():
    frames = count()
    rows = (Observation(n, n / 10, 1, (n, 0), (n, 0, 1, 1), 1, 1, ()) for n in frames if n % 10 < 4)
    found = list(islice(filled(rows, lambda seen: [seen], 2, {}, ((0, 0), (0, 0))), 100))
    assert [(seen.centroid[0], seen.guessed) for seen in found] == [
        (pytest.approx(n), n % 10 >= 4) for n in range(100)
    ]
    assert next(frames) < 140


def test_the_warm_up_compiles_all_that_tracking_needs():
    compile_tracking()
    modules = runs, motion, grouping, division, parts, picture, update, verdicts
    kernels = [
        each for module in modules for _, each in inspect.getmembers(module) if hasattr(each, "signatures")
    ]
    before = [len(each.signatures) for each in kernels]
    zone = {"name": "all", "points": [(0, 0), (1, 0), (1, 1), (0, 1)]}
    analyse([walker(0, 3), lambda image, time: walker(0, 3)(image, 3 - time)], steady(3), zones=[zone])
    assert [len(each.signatures) for each in kernels] == before
