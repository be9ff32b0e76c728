"""The empty scene, worked out from frames across a recording.

What a place shows for longest may be someone who stays there. So the estimate starts as a median, and takes
over each region in which the outline of its difference from a sample is its own.
"""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.illumination import find_light
from bgsub_app.model.outlines import DISC, own_outline, regions
from bgsub_app.model.stabilise import find_shift, warp
from bgsub_kernels.cells import cell_shape

# Grey levels over all channels. Two pictures differ by this much over three times their median difference.
_DIFFERENT = 10
# A sample that differs in more than this share of its pixels shows another scene.
_OTHER_SCENE = 0.6
# The share of an outline's gradients that must be the estimate's own.
_OWN_OUTLINE = 0.65
# Another sample confirms a region if it is less than this share as far from it as the estimate is.
_CONFIRMING = 0.4
# An object stays if most samples are less than this share as far from their median as the empty scene is.
_STILL = 0.2
# An object may come and go once. A leaf or a screen that has two states does so all the time.
_MOST_SWITCHES = 2
# Pixels over which pictures are compared for a consensus: more than the pieces that a median leaves.
_AROUND = 31, 31
# A picture that is further off than the nearest by this share counts 1 / e as much.
_TOLERANCE = 0.3


def empty_scene(samples: Sequence[Array], others: Sequence[Array], bands: Bands) -> Array:
    """Uint8 planes, from `samples` of one scene and from `others` that may show it too, in any light."""
    median = _median(samples)
    aligned = [_aligned(each, median, bands) for each in (*samples, *others)]
    scene = _picture(_median(aligned[: len(samples)]))
    pictures = [_picture(each) for each in aligned]
    _take_all_unoccluded(scene, pictures)
    scene = _consensus(_consensus(scene, pictures), pictures)
    _take_all_unoccluded(scene, pictures)  # small regions, which the consensus may have outvoted
    return np.ascontiguousarray(scene.transpose(0, 2, 1))


def hidden_places(samples: Sequence[Array], lead: Sequence[Array], scene: Array) -> Array:
    """Booleans, height x width: where most samples show a resting object before the empty scene.

    The samples, and the further frames in `lead`, are in order of time, forwards or backwards.
    """
    median = _picture(_median(samples))
    distance = cv2.blur(_distance(_picture(scene), median), (3, 3))
    apart = [_distance(_picture(each), median) for each in (*samples, *lead)]
    is_still = cv2.blur(_median(apart[: len(samples)]), DISC.shape) < _STILL * distance  # unlike water
    is_there = [cv2.blur(each, (3, 3)) < distance // 2 for each in apart]
    switches = np.zeros_like(distance)
    for before, after in pairwise(is_there):
        switches += before != after
    is_hidden = (distance > _DIFFERENT) & is_still & (switches <= _MOST_SWITCHES)
    places = np.zeros(distance.shape, np.uint8)
    for box, region in regions(is_hidden.view(np.uint8)):  # which leaves out specks
        places[box] |= region
    return cv2.dilate(places, DISC) > 0


def _median(samples: Sequence[Array]) -> Array:
    """Bit by bit, the highest level that at most half are below: far quicker than sorting each pixel."""
    middle = np.zeros_like(samples[0])
    for bit in reversed(range(8)):
        trial, below = middle | np.uint8(1 << bit), np.zeros(middle.shape, np.min_scalar_type(len(samples)))
        for each in samples:
            below += (each < trial).view(np.uint8)
        middle |= (below <= len(samples) // 2).view(np.uint8) * np.uint8(1 << bit)
    return middle


def _aligned(planes: Array, scene: Array, bands: Bands) -> Array:
    """The planes, laid on the scene and in the scene's light."""
    background = np.concatenate([scene, np.zeros_like(scene[:, :1])], axis=1)
    planes = warp(planes, background, find_shift(planes, background), bands)
    light = find_light(planes, background, np.zeros(cell_shape(planes), np.uint8))
    return light.undone(background, bands) if light else planes


def _picture(planes: Array) -> Array:
    return cv2.merge([planes[:, channel] for channel in range(3)])


def _distance(one: Array, other: Array) -> Array:
    return cv2.transform(cv2.absdiff(one, other), np.ones((1, 3)))


def _consensus(scene: Array, pictures: Sequence[Array]) -> Array:
    """At each place, the mean of the pictures that are most like the scene around it.

    A median pieces objects together pixel by pixel, and what is left of them has no clear outline.
    """
    distances = [cv2.blur(_distance(scene, each), _AROUND) for each in pictures]
    least = np.min(distances, axis=0).astype(np.float32)
    falloff = 1 / (_TOLERANCE * (least + _DIFFERENT / 2))
    total, count = np.zeros(scene.shape, np.float32), np.zeros_like(least)
    for picture, distance in zip(pictures, distances, strict=True):
        weight = cv2.exp(np.maximum((least - distance) * falloff, -20))
        cv2.accumulateProduct(picture.astype(np.float32), cv2.merge([weight] * 3), total)
        count += weight
    mean: Array = cv2.convertScaleAbs(total / count[..., None])
    return mean


def _take_all_unoccluded(scene: Array, pictures: list[Array]) -> None:
    for index, picture in enumerate(pictures):
        _take_unoccluded(scene, picture, pictures[:index] + pictures[index + 1 :])


def _take_unoccluded(scene: Array, picture: Array, witnesses: Sequence[Array]) -> None:
    """Copy from `picture` the regions where `scene` has an object before what the picture shows."""
    distance = cv2.blur(_distance(scene, picture), (3, 3))
    noise = min(float(np.median(distance[::4, ::4])), _DIFFERENT)
    differs: Array = (distance > _DIFFERENT + 3 * noise).view(np.uint8)
    if differs.mean() > _OTHER_SCENE:
        return
    differs = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, DISC)
    for box, region in regions(differs):
        if own_outline(scene[box], picture[box], region) > _OWN_OUTLINE:
            limit = _CONFIRMING * cv2.mean(distance[box], region)[0]
            if any(cv2.mean(_distance(picture[box], each[box]), region)[0] < limit for each in witnesses):
                np.copyto(scene[box], picture[box], where=cv2.dilate(region, DISC)[..., None] > 0)
