"""Skipping quiet tiles, against analysing all of them."""

import pickle

import numpy as np
import pytest
from scipy import ndimage

from bgsub_app import Subtractor
from bgsub_app.model import channels
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.network import shipped
from bgsub_app.model.tiles import PERIOD, analyse_all
from bgsub_kernels import cells, features, tiles
from tests.model import reference
from tests.model.stage import STILL, disc, film, masks, painted, unchanged

EMPTY = list(film(unchanged, 60))


def grown(is_dense=False, frames=EMPTY):
    subtractor = Subtractor(threads=1)
    if is_dense:
        subtractor.stages["tiles"] = analyse_all
    masks(subtractor, frames)
    return subtractor


def maps_of(subtractor):
    """A list that each frame's map of tiles is added to."""
    found, select = [], subtractor.stages["tiles"]
    subtractor.stages["tiles"] = lambda model, frame: (select(model, frame), found.append(frame.tiles))
    return found


def any_in_tiles(flags):
    whole = np.pad(flags, [(0, -len(flags) % 2), (0, -flags.shape[1] % 16)])
    return whole.reshape(len(whole) // 2, 2, -1, 16).any((1, 3))


@pytest.mark.parametrize("width", [7, 64, 150, 191])
def test_tiles_are_chosen_by_their_rules(width):
    random, shape = np.random.default_rng(width), (45, (width + 1) // 2)
    background = random.integers(30, 200, (90, 4, width), np.uint8)
    planes = background[:, :3] + (30 * (random.random((90, 3, width)) < 0.001)).astype(np.uint8)
    baselines, measures = (np.zeros((45, fields, shape[1]), np.float32) for fields in (4, 10))
    luma, chroma = random.uniform(0, 2, (2, *shape))
    baselines[:, cells.DIFFERENCE], baselines[:, cells.CHROMA] = luma + 2 * chroma, chroma
    outputs = channels.pack(
        np.where(random.random((4, *shape)) < 0.002, random.uniform(-4, 2, (4, *shape)), -9)
    )
    changed = np.empty((45, -(-shape[1] // 16)), np.uint16)
    found = np.empty((23, changed.shape[1]), np.uint8)
    Bands(1).run(tiles.compare, 45, planes, background, baselines, outputs, measures, changed)
    tiles.activate(changed, 44, 48, found)

    seen, known = (
        np.array([reference.cell_means(each[:, c]) for c in range(3)]) for each in (planes, background)
    )
    assert np.array_equal(measures[:, cells.COLOR :].swapaxes(0, 1), [*seen, *known])
    distance, (log_odds, ghost, *_) = np.abs(seen - known), channels.unpack(outputs, shape[1])
    differs = (distance[0] > 4 * luma + 3) | (distance[1] + distance[2] > 3 * chroma + 3)
    flags = differs | (log_odds > -2.5) | (ghost > 0)
    is_changed = any_in_tiles(ndimage.maximum_filter(flags, (3, 5)))
    is_due = np.isin(np.arange(23), (21, 22, 0, 1))[:, None]
    assert 0 < is_changed.mean() < 0.8
    assert np.array_equal(found, np.where(is_changed, tiles.CHANGED, is_due * tiles.DUE))


def test_coarser_levels_are_active_within_one_of_their_cells():
    active, found = np.random.default_rng(0).random((90, 20)) < 0.004, np.zeros((5, 90, 21), np.uint8)
    tiles.pyramid(active.view(np.uint8), found)
    for level, reach in enumerate([(0, 0), (1, 0), (2, 1), (4, 1), (8, 1)]):
        expected = np.zeros_like(found[level])
        rows, columns = np.nonzero(ndimage.maximum_filter(active, 2 * np.array(reach) + 1))
        expected[rows >> level, columns >> level] = 1
        assert np.array_equal(found[level], expected)


@pytest.mark.parametrize("shape", [(37, 49), (60, 160), (91, 129)])
def test_the_network_keeps_its_outputs_in_quiet_tiles_and_renews_them_in_others(shape):
    random, buffers, bands = np.random.default_rng(0), Buffers(), Bands(1)
    inputs = random.uniform(0, 1, (features.FEATURES, *shape))

    def outputs(*active):
        return channels.unpack(shipped()(channels.pack(inputs), shape[1], bands, buffers, *active), shape[1])

    before = outputs()
    for _ in range(5):
        active = random.random(any_in_tiles(inputs[0] > 0).shape) < 0.1
        assert np.array_equal(outputs(active.view(np.uint8)), before)

    is_new = np.zeros(shape, bool)
    is_new[14:19, 30:35] = True
    inputs[:8, is_new] += 2
    active = any_in_tiles(ndimage.maximum_filter(is_new, (3, 5)))
    found, expected = outputs(active.view(np.uint8)), outputs()
    is_quiet = ~active.repeat(2, 0).repeat(16, 1)[: shape[0], : shape[1]]
    assert np.array_equal(found[:, is_quiet], before[:, is_quiet])
    assert np.abs(found - expected)[:, is_new].mean() < 0.03 * np.abs(before - expected)[:, is_new].mean()


@pytest.mark.parametrize("fps", [4, 12.5, 25, 60])
def test_every_tile_has_its_turn_and_little_else_is_analysed(fps):
    subtractor, frames = grown(), int(np.ceil(PERIOD * fps))
    found = maps_of(subtractor)
    for index, image in enumerate(EMPTY):
        subtractor.apply(image, index / fps)
    active = np.array(found[1:]) != tiles.QUIET
    assert all(active[first : first + frames].any(0).all() for first in range(len(active) - frames))
    assert active.mean() < 1 / (PERIOD * fps) + 0.05


def test_a_speck_is_found_in_its_first_frame_wherever_it_lies_among_the_tiles():
    found = []
    for is_dense in False, True:
        subtractor, count = grown(is_dense), []
        for step in range(16):
            speck = disc(58 + step + 64 * (step % 3), 100 + 4 * step + step % 4, 2)
            count.append(np.count_nonzero(subtractor.apply(painted(EMPTY[step].copy(), speck)).mask))
            masks(subtractor, EMPTY[20:23])
        found.append(np.array(count))
    assert found[1].min() > 8
    assert np.abs(found[0] - found[1]).max() <= 3


@pytest.mark.parametrize("change", [(6, 6, 6), (4, -4, 4)])
def test_a_faint_object_is_found_as_soon_as_without_skipping(change):
    def cross(picture, index):
        return picture + disc(100 + 2 * index, 120, 12)[..., None] * change

    floor = np.full_like(STILL, 110)
    empty, frames = list(film(unchanged, 70, floor)), list(film(cross, 30, floor))
    sparse, dense = ([mask.sum() for mask in masks(grown(each, empty), frames)] for each in (False, True))
    assert max(dense) > 200
    assert np.argmax(np.greater(sparse, 50)) <= np.argmax(np.greater(dense, 50))
    assert sum(sparse) > 0.9 * sum(dense)


def test_a_paused_frame_takes_a_new_noise_in_every_tile():
    subtractor = grown()
    before = subtractor.rescore().posterior
    assert np.array_equal(subtractor.rescore().posterior, before)
    subtractor.settings = subtractor.settings.replace(noise=12)
    assert (subtractor.rescore().posterior != before).mean() > 0.95


@pytest.mark.parametrize("way", ["saved", "pickled", "retracted", "in threads"])
def test_results_are_the_same_to_the_bit(tmp_path, way):
    frames = [painted(each.copy(), disc(30 + 9 * index)) for index, each in enumerate(EMPTY[:25])]
    plain, other = (grown(frames=EMPTY + frames[:10]) for _ in range(2))
    found = maps_of(plain)
    if way == "saved":
        other.save(tmp_path / "model")
        other = Subtractor.load(tmp_path / "model")
    elif way == "pickled":
        other = pickle.loads(pickle.dumps(other))
    elif way == "retracted":
        other.apply(frames[-1], tentative=True)
        other.retract()
    else:
        other.settings = other.settings.replace(threads=3)
    for image in frames[10:]:
        assert np.array_equal(other.apply(image).posterior, plain.apply(image).posterior)
    assert np.mean(np.array(found) == tiles.QUIET) > 0.6
    other.close()


def test_a_saved_model_needs_no_activations(tmp_path):
    grown().save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        kept = {name: array for name, array in file.items() if not name.startswith("cache_")}
        assert len(kept) < len(file)
    np.savez(path, **kept)
    mask = Subtractor.load(path).apply(painted(STILL.copy(), disc(160))).mask > 0
    assert mask[disc(160)].mean() > 0.9
    assert not mask[~disc(160, radius=20)].any()
