"""Someone who is in view from the first frame, and the kernels that grow the foreground into them."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bgsub_app import Subtractor
from bgsub_kernels import cells, growth
from tests.model.stage import SIZE, STILL, disc, film, masks, painted

COAT = 30, 25, 60


def grown_by_the_rules(seen, known, baseline, foreground, before, checks, least):
    """Colours are `[y, x, channel]`."""
    shape, matches = before.shape, np.abs(seen - known).sum(2) <= 20
    numbers, (y, x) = np.arange(before.size).reshape(shape), np.indices(shape)
    links, borders, votes = [], [], np.zeros((4, *shape))
    is_seed = np.zeros(shape, bool)
    for dy, dx in (0, 1), (1, 0), (0, -1), (-1, 0):
        near, far = (((y + n * dy).clip(0, shape[0] - 1), (x + n * dx).clip(0, shape[1] - 1)) for n in (1, 2))
        step, old = ([np.abs(seen - picture[at]).sum(2) for at in (near, far)] for picture in (seen, known))
        borders.append(numbers[near] == numbers)
        is_linked = matches & matches[near] & (step[0] <= 8)
        links.append((numbers[is_linked], numbers[near][is_linked]))
        height = np.max([*step, old[0]], axis=0)
        advanced = (foreground[near] & (old[0] > step[0] + 20)) | (foreground[far] & (old[1] > step[1] + 20))
        moves = advanced | (np.maximum(baseline[near], baseline[far]) - baseline > 0.04 * height)
        is_seed |= advanced & foreground & foreground[near] & ~matches[near]
        weight = np.minimum(height / 40, 1) * ~is_linked
        votes += [weight + borders[-1], weight * moves, weight * advanced, ~is_linked | borders[-1]]
    pairs = tuple(np.concatenate(links, axis=1))
    patches = connected_components(coo_array((np.ones(len(pairs[0])), pairs), (before.size,) * 2))[1]
    patches, after = patches.reshape(shape), before.copy()
    for number in np.unique(patches[matches & (is_seed & ~np.any(borders, axis=0) | (before > 0))]):
        patch = patches == number
        outline, moving, advanced, length = votes[:, patch].sum(1)
        was_grown = (before[patch] > 0).mean() > 0.5
        is_object = patch.sum() >= 50 and sum(each[patch].any() for each in borders) <= 2
        is_object &= was_grown or (patch.sum() >= max(least, length) and outline > 0.6 * length)
        if not is_object or moving <= (0.3 if was_grown else 0.5) * outline:
            after[patch] = 0
        elif advanced > (0.03 if was_grown else 0.1) * outline:
            after[patch] = checks
        else:
            after[patch] = before[patch].max() - 1 if was_grown else 0
    return after


def blocks(values):
    return values.repeat(9, 0).repeat(9, 1)


def test_the_kernels_agree_with_their_rules():
    outcomes = set()
    for seed in range(8):
        random = np.random.default_rng(seed)
        seen = blocks(random.integers(0, 5, (5, 6, 3)) * 20.0) + random.integers(0, 4, (45, 54, 3))
        seen[:, :3] = 200
        foreground = random.random((45, 54)) < blocks(random.choice([0, 0.03, 0.3], (5, 6)))
        known = seen + 60 * (foreground & (random.random((45, 54)) < 0.7))[..., None]
        baseline = random.uniform(0, 1, (45, 54)) ** 2 * blocks(random.choice([0, 6, 20], (5, 6)))
        before = blocks(random.choice([0, 0, 4], (5, 6))).astype(np.uint8)
        measures, baselines = (np.zeros((45, n, 54), np.float32) for n in (cells.MEASURES, cells.BASELINES))
        measures[:, cells.COLOR :], baselines[:, cells.DIFFERENCE] = (
            np.dstack([seen, known]).swapaxes(1, 2),
            baseline,
        )

        grown = before.copy()
        growth.release(measures, grown)
        assert np.array_equal(grown, before * (seen == known).all(2))
        expected = grown_by_the_rules(seen, known, baseline, foreground, grown, 9, 10 * seed)
        growth.grow(measures, baselines, foreground.view(np.uint8), 9, 10 * seed, grown)
        assert np.array_equal(grown, expected)
        outcomes |= set(
            zip(before[seen[..., 0] == known[..., 0]], grown[seen[..., 0] == known[..., 0]], strict=True)
        )

        log_odds = random.integers(-900, 900, (89, 107), np.int16)
        is_marked = (before > 0) & (seen == known).all(2)
        is_edge = is_marked & ~ndimage.binary_erosion(before)
        is_marked = (is_marked | ndimage.maximum_filter(is_edge, 3)).repeat(2, 0).repeat(2, 1)[:89, :107]
        expected = np.where(is_marked, np.maximum(log_odds, 500), log_odds)
        growth.mark(measures, before, 500, log_odds)
        assert np.array_equal(log_odds, expected)
    assert outcomes >= {(0, 0), (0, 9), (4, 0), (4, 3), (4, 9)}


def sitter(index):
    """The cover of a head and shoulders that sway by two pixels, and leave from frame 100 on."""
    x, cover = 160 + 2 * np.sin(index / 5) + 12 * max(index - 100, 0), np.zeros(SIZE[::-1], np.uint8)
    for middle, axes in ((x, 175), (130, 150)), ((x, 75), (50, 64)):
        cv2.ellipse(cover, (middle, axes, 0), 255, -1, cv2.LINE_AA)
    return cover / 255


@pytest.mark.parametrize("wall", [STILL, np.full_like(STILL, 190)], ids=["scene", "plain wall"])
def test_someone_who_fidgets_from_the_first_frame_is_found_and_leaves_no_ghost(wall, tmp_path):
    frames = list(
        film(lambda picture, index: picture + sitter(index)[..., None] * (COAT - picture), 150, wall)
    )
    subtractor = Subtractor(threads=1)
    found = masks(subtractor, frames[:80])
    subtractor.save(tmp_path / "model.npz")
    found += masks(Subtractor.load(tmp_path / "model.npz"), frames[80:])
    for index in range(50, 100):
        assert found[index][sitter(index) > 0.5].mean() > 0.9
        assert found[index][cv2.dilate(sitter(index), np.ones((15, 15))) == 0].mean() < 0.002
    assert found[-1].mean() < 0.002


def test_furniture_of_a_visitors_colour_stays_background():
    room = STILL.copy()
    room[60:160, 140:200] = COAT
    frames = film(lambda picture, index: painted(picture, disc(4 * index - 200, 120, 22), COAT), 130, room)
    found = masks(Subtractor(threads=1), frames)
    assert not any(mask[60:80, 140:200].any() for mask in found)
    assert not found[-1][:, :260].any()


@pytest.mark.parametrize(
    ("start", "is_recording", "is_grown"), [(0, False, True), (260, False, False), (0, True, False)]
)
def test_a_small_patch_that_sways_is_grown_only_by_a_young_model(start, is_recording, is_grown):
    def sway(picture, index):
        return painted(picture, disc(160 + round(3 * np.sin(max(index - start, 0) / 5)), 90, 26), COAT)

    frames, found = list(film(sway, start + 60)), []
    for stages in {}, {"growth": lambda *_: None}:
        subtractor = Subtractor(threads=1, stages=stages)
        if is_recording:
            subtractor.warm_start(frames[:1] * 8)
        found.append(masks(subtractor, frames))
    assert np.array_equal(*found) != is_grown
