import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bgsub_app import Settings
from bgsub_app.analysis.regions import find_regions
from bgsub_app.tracking.segmentation import MAX_REGIONS, segment
from tests.analysis.drawn import result_of


def certain(mask):
    return (mask / 255).astype(np.float32)


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 0.8), st.integers(1, 40), st.integers(1, 40))
def test_regions_agree_with_labelling_every_pixel(seed, density, width, height):
    posterior = np.random.default_rng(seed).random((height, width), np.float32)
    mask = (posterior < density) * np.uint8(255)
    count, labels, stats, centroids = cv2.connectedComponentsWithStats(mask)
    expected = [(*stats[n], *centroids[n], posterior[labels == n].mean()) for n in range(1, count)]
    found = [
        (*each.box, each.area, *each.centroid, each.probability) for each in find_regions(mask, posterior)
    ]
    np.testing.assert_allclose(sorted(found), sorted(expected), atol=1e-5)


def test_an_island_in_a_ring_is_a_region_of_its_own():
    mask = np.zeros((20, 20), np.uint8)
    mask[2:18, 2:18], mask[4:16, 4:16], mask[8:11, 8:11] = 255, 0, 255
    assert [region.area for region in find_regions(mask, certain(mask))] == [16 * 16 - 12 * 12, 9]


def test_measures_are_in_the_pixels_of_the_input():
    mask = np.zeros((30, 40), np.uint8)
    mask[10:14, 20:26] = 255
    [region] = find_regions(mask, certain(mask), size=(120, 90))
    assert (region.box, region.area) == ((60, 30, 18, 12), 18 * 12)
    assert region.centroid == pytest.approx(((60 + 77) / 2, (30 + 41) / 2))


def test_the_least_area_counts_pixels_and_not_the_box():
    mask = np.zeros((100, 100), np.uint8)
    mask[:5, :5] = 255
    mask[50:70, 50:70] = np.eye(20) * 255
    assert [region.box for region in find_regions(mask, certain(mask), min_area=0.0025)] == [(0, 0, 5, 5)]


def test_a_region_is_in_the_zones_that_its_pixels_touch():
    mask = np.eye(10, dtype=np.uint8) * 255
    corner, under_the_line = np.zeros((10, 10), bool), np.tri(10, k=-1, dtype=bool)
    corner[8:, 8:] = True
    [region] = find_regions(mask, certain(mask), zones={"corner": corner, "under": under_the_line})
    assert region.zones == ("corner",)


def test_a_blizzard_is_cut_down_to_its_largest_regions():
    mask = np.zeros((200, 200), np.uint8)
    mask[::2, ::2], mask[100:120, 100:120] = 255, 255
    regions = segment(result_of(mask, certain(mask)), Settings(min_area=0)).bodies
    assert len(regions) == MAX_REGIONS
    assert regions[0]["area"] >= 400
