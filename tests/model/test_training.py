"""The composites, the examples made from them, and the descent."""

import numpy as np
import pytest

from bgsub_app.model import channels
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.network import Network, shipped
from bgsub_app.training import casts, composites
from bgsub_app.training.examples import UNIT, Video, collect
from bgsub_app.training.footage import LoadedSequence
from tests.model.stage import STILL, disc, film, painted
from tests.model.symmetry import asymmetry


def example(change, index, network=None):
    frames = [
        (frame, change(at) * np.uint8(255))
        for at, frame in enumerate(film(lambda picture, at: painted(picture, change(at)), index + 1))
    ]
    [found] = collect(np.random.default_rng(0), Video(frames, [index], 25, False), 1, network)
    return found


@pytest.mark.parametrize("seed", range(6))
def test_a_composite_depends_only_on_its_seed(seed):
    images = np.array(list(film(lambda picture, index: painted(picture, disc(9 * index)), 12)))
    labels = np.array([disc(9 * index) * np.uint8(255) for index in range(12)])
    footage, make = (
        [LoadedSequence("walk", 25, images, labels, np.arange(12), STILL)],
        (composites.on_still, composites.on_footage)[seed % 2],
    )
    first, second = (make(np.random.default_rng(seed), footage).frames for _ in range(2))
    for _, one, other in zip(range(12), first, second, strict=False):
        assert all(map(np.array_equal, one, other))
        assert (one[0].dtype, one[0].shape[:2]) == (np.uint8, composites.SHAPE)


@pytest.mark.parametrize("cast", [casts.visitors, casts.traffic, casts.sitter])
def test_a_pasted_object_is_labelled_where_it_is_drawn(cast):
    labelled = 0
    for seed in range(12):
        image, labels = np.full((90, 120, 3), -999, np.float32), np.zeros((90, 120), np.uint8)
        cast(np.random.default_rng(seed), STILL[:90, :120].astype(np.float32), 20, [])[0].draw(
            19, image, labels
        )
        assert (image[labels == 255] > -510).all()
        assert (image[labels == 0] < -360).all()
        labelled += labels.any()
    assert labelled > 5


def test_what_has_not_moved_since_the_first_frame_does_not_count():
    found = example(lambda index: disc(60) | disc(120 + 8 * index), 10)
    assert not found.pixels[disc(60), 1].any()
    assert found.pixels[disc(200), :2].all()
    assert found.pixels[~disc(60), 1].all()


def test_the_place_that_an_object_has_left_is_a_ghost():
    ghost = example(lambda index: disc(60 if index < 30 else 200), 30).cells[..., 0] / UNIT
    assert ghost[disc(60)[::2, ::2]].mean() > 0.9
    assert not ghost[~disc(60)[::2, ::2]].any()


def test_descent_gives_a_network_that_the_kernels_run(tmp_path):
    pytest.importorskip("torch", reason="training needs the extra `train`")
    from bgsub_app.training import descent

    examples = [example(lambda index: disc(9 * index - 40), last, shipped()) for last in (15, 25)]
    descent.train(np.random.default_rng(0), examples[:1], 80).save(tmp_path / "network.npz")
    features = examples[1].features.transpose(2, 0, 1) / np.float32(UNIT)
    network, width = Network.load(tmp_path / "network.npz"), features.shape[2]
    found = channels.values(network(channels.pack(features), width, Bands(1), Buffers()), 0, width) > 0
    assert found[disc(185, radius=12)[::2, ::2]].mean() > 0.9
    assert found.mean() < 0.03
    assert asymmetry(network) < 0.04
