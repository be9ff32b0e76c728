import cv2
import numpy as np
import pytest

from bgsub_app.outputs.video import LosslessWriter


@pytest.fixture
def footage():
    """Thirty frames in which a red square crosses a grey wall from the tenth on, and their labels."""
    images = np.random.default_rng(0).integers(118, 123, (30, 48, 64, 3), np.uint8)
    labels = np.zeros((30, 48, 64), np.uint8)
    for index in range(10, 30):
        labels[index, 16:32, 2 * index - 18 : 2 * index - 2] = 255
    images[labels == 255] = (30, 30, 220)
    return images, labels


@pytest.fixture
def stacked(tmp_path, footage):
    home = tmp_path / "data" / "square"
    home.mkdir(parents=True)
    with LosslessWriter(home / "input.mkv", 25) as video:
        for index, image in enumerate(footage[0]):
            video.write(image, index / 25)
    np.savez_compressed(home / "labels.npz", labels=footage[1])
    return home


@pytest.fixture
def cdnet(tmp_path, footage):
    """The same in CDnet's layout, numbered from 101."""
    home = tmp_path / "data" / "baseline" / "wall"
    for folder, prefix, pictures in zip(("input", "groundtruth"), ("in", "gt"), footage, strict=True):
        (home / folder).mkdir(parents=True)
        for number, picture in enumerate(pictures, 101):
            cv2.imwrite(home / folder / f"{prefix}{number:06}.png", picture)
    return home
