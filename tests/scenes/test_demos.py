import numpy as np
import pytest

from bgsub_app import open_source


@pytest.mark.parametrize("name", ["night", "arena", "road"])
def test_a_tutorials_footage_seeks_exactly_and_ends(name):
    with open_source(f"demo:{name}") as source:
        source.seek(source.frame_count - 3)
        *_, played = source
        source.seek(played.index)
        [sought] = source
    assert (source.name, sought.index) == (f"demo:{name}", source.frame_count - 1)
    assert sought.time == pytest.approx(source.duration - 1 / source.fps)
    assert sought.image.shape == (*source.size[::-1], 3)
    assert np.array_equal(sought.image, played.image)
