"""The tracker's kernels against slow, obvious counterparts, and its small algorithms."""

from itertools import count, islice, permutations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bgsub_app.analysis.filling import filled
from bgsub_app.analysis.identity import Observation
from bgsub_app.analysis.matching import best_links, best_pairs
from bgsub_app.analysis.segmentation import Segmentation
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Planar, Window
from bgsub_kernels.tracking import division, pairs, runs
from bgsub_kernels.tracking.warmup import compile_tracking
from tests.analysis.drawn import analyse, steady, walker

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS)
def test_division_is_expectation_maximisation(seed):
    random = np.random.default_rng(seed)
    points, bins = random.integers(0, 20, (80, 2), np.int32), random.integers(0, 5, 80, np.uint8)
    centres, known = random.uniform(5, 15, (3, 2)), random.random((3, 3, 5), np.float32)
    spreads = np.array([np.cov(random.normal(0, 3, (2, 9))) for _ in range(3)])
    shapes, out = np.hstack([centres, spreads.reshape(3, 4)[:, (0, 1, 3)]]), np.zeros((3, division.MEASURES))
    colors, owners = np.zeros_like(known), np.empty(80, np.int64)
    bounds = np.array([[0, 80], [0, 3]], np.int64)
    division.divide(points, bins, *bounds, np.ascontiguousarray(shapes), known.copy(), out, colors, owners)

    for _ in range(division.ITERATIONS):
        offsets = points - centres[:, None]
        outside = (np.einsum("kni,kij,knj->kn", offsets, np.linalg.inv(spreads), offsets) / 4) ** 4
        bands = np.digitize(offsets[..., 1] / np.sqrt(spreads[:, 1:, 1]), (-0.53, 0.53))
        likelihood = (known / known.sum(2, keepdims=True))[np.arange(3)[:, None], bands, bins]
        shown = (likelihood + division.UNSEEN_COLOR) / (1 + outside)
        shown /= shown.sum(0)
        covered = shown + (1 - shown) / (1 + 2 * outside**2)
        centres = (centres + covered @ points) / (1 + covered.sum(1, keepdims=True))
    np.testing.assert_allclose(out[:, :2], covered @ points / covered.sum(1, keepdims=True), atol=1e-3)
    np.testing.assert_allclose(out[:, division.SHOWN], shown.sum(1) / covered.sum(1), atol=1e-3)
    np.testing.assert_allclose(colors.sum(1), shown**2 @ np.eye(5)[bins], atol=1e-2)
    np.testing.assert_allclose(shown[owners, np.arange(80)], shown.max(0), atol=1e-3)


@given(SEEDS)
def test_coverage_is_the_share_of_an_ellipse_on_each_label(seed):
    random = np.random.default_rng(seed)
    labels = np.zeros((100, 100), np.int16)
    labels[:, 50:], labels[60:] = 1, 2
    centre, spread = random.uniform(35, 65, 2), np.cov(random.normal(0, 7, (2, 30)))
    out = np.zeros((1, 3))
    pairs.coverage(labels, np.array([[*centre, *spread.ravel()[[0, 1, 3]]]]), out)
    offsets = np.indices(labels.shape)[::-1].transpose(1, 2, 0) - centre
    inside = labels[np.einsum("yxi,ij,yxj->yx", offsets, np.linalg.inv(spread), offsets) <= 4]
    np.testing.assert_allclose(out[0], np.bincount(inside, minlength=3) / len(inside), atol=0.1)


def test_affinity_falls_with_distance_and_unlikeness_and_clutter_needs_likeness():
    track = [[0, 0, 10, 100, 100, 0, 1, 0]]
    regions = [
        [x, 0, 10, area, 0, clutter]
        for x, area, clutter in [(0, 100, 0), (5, 100, 0), (0, 25, 0), (11, 100, 0), (0, 100, 1), (0, 25, 1)]
    ]
    out = np.zeros((1, 6))
    pairs.affinity(np.array(track, float), np.array(regions, float), 0.5, 0.2, out)
    assert out[0].tolist() == [1, 0.5, 0.5, 0, 0.2, 0]


@given(SEEDS)
def test_labels_and_tallies_agree_with_the_regions(seed):
    random = np.random.default_rng(seed)
    mask, levels = (random.random((21, 30)) < 0.35) * np.uint8(255), random.integers(0, 4, (11, 15), np.uint8)
    regions = Segmentation.of(mask, mask, min_area=0.004)
    enlarged = levels.repeat(2, 0).repeat(2, 1)[:21]
    for label, (region, tally) in enumerate(zip(regions, regions.tally(levels, 2, 4), strict=True), 1):
        pixels = regions.labels == label
        assert (pixels.sum(), cv2.boundingRect(pixels.view(np.uint8))) == (region.area, region.box)
        assert tally.tolist() == np.bincount(enlarged[pixels], minlength=4).tolist()


@given(SEEDS)
def test_both_matchings_find_the_greatest_gain(seed):
    gains = np.random.default_rng(seed).normal(-0.3, 1, (5, 5)).round(3)
    best = max(np.maximum(gains[range(5), order], 0).sum() for order in permutations(range(5)))
    links = [(row, column, gains[row, column]) for row, column in np.argwhere(gains > 0).tolist()]
    for chosen in best_pairs(gains), list(best_links(links, 5).items()):
        assert len({column for _, column in chosen}) == len(chosen)
        assert sum(gains[pair] for pair in chosen) == pytest.approx(best)


def test_colours_are_read_alike_from_every_kind_of_picture():
    grey = np.random.default_rng(0).integers(0, 255, (8, 12), np.uint8)
    padded, chroma = np.pad(grey, ((0, 0), (0, 4))), np.full((4, 8), 128, np.uint8)
    planar = Planar((padded, chroma, chroma), (12, 8), (2, 2), np.float32([[1, 1, 0, -128]] * 3), None)
    points, mask = np.int32([[0, 0], [5, 3], [2, 1]]), np.zeros((4, 6), np.uint8)
    for image, levels in (
        (grey, None),
        (cv2.merge([grey] * 3), None),
        (grey * np.uint16(257), Window()),
        (planar, None),
    ):
        colors = WorkingFrame(0, 0, 0, image, mask, levels).colors(points)
        assert colors.tolist() == [[grey[2 * y + 1, 2 * x + 1]] * 3 for x, y in points]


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
    zone = {"name": "all", "points": [(0, 0), (1, 0), (1, 1), (0, 1)]}
    analyse([walker(0, 3), lambda image, time: walker(0, 3)(image, 3 - time)], steady(3), zones=[zone])
    kernels = [runs.find, runs.measure, runs.paint, runs.tally, pairs.affinity, pairs.coverage]
    assert [len(each.signatures) for each in (*kernels, division.sample, division.divide)] == [1] * 8
