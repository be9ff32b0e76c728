"""With a known number of animals: those that never stir are found by their likeness to those that do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.settings import Settings
from bgsub_app.zones import arena_map, populations

# Grey levels by which an animal differs from its floor, at least.
_LEAST_CONTRAST = 12
# Of an animal's contrast: where its outline is.
_OUTLINE = 0.25
# The directions in which a spot must be short, which a wall or a tube is not.
_DIRECTIONS = 8
# The samples in which moving animals are measured.
_EXEMPLARS = 8
# The share of the moving animals, as sampled, that a spot must be like.
_NEAREST = 0.25
# The greatest distance of its traits from theirs. Twice the area is further.
_UNLIKE = 0.6
# An animal takes a share of the light, so on this scale its contrast is the same in any part of the picture.
_LOGARITHM = (90 * np.log1p(np.arange(256) / 16)).astype(np.uint8)


class _Spots(NamedTuple):
    """`traits` are spots x 4: the logarithms of area, contrast squared, elongation and the floor's luma."""

    labels: Array
    traits: Array
    arenas: Array

    def lie_in(self, where: Array) -> Array:
        """Whether nearly all of each spot does."""
        inside = np.bincount(self.labels[where], minlength=len(self.traits) + 1)[1:]
        return np.asarray(inside > (1 - _NEAREST) * np.exp(self.traits[:, 0]))


def without_sleepers(scene: Array, samples: Sequence[Array], settings: Settings) -> Array:
    """The empty `scene`, with the animals that lie in it painted out. All are uint8 planes."""
    floor = np.ascontiguousarray(scene[:, 0])
    lumas = [np.ascontiguousarray(each[:, 0]) for each in samples[:: math.ceil(len(samples) / _EXEMPLARS)]]
    arenas, wanted = arena_map(settings, floor.shape), np.array(populations(settings))
    changes, contrast = _changes(lumas, floor, wanted[arenas] > 0)
    if contrast < _LEAST_CONTRAST:
        return scene
    moved = abs(changes) > _OUTLINE * contrast
    boxes = np.vstack([cv2.connectedComponentsWithStats(each.view(np.uint8))[2][1:] for each in moved])
    length = round(np.median(boxes[boxes[:, 4] >= np.mean(boxes[:, 4]), 2:4].max(1)))
    brightness = np.array(
        [each.astype(int) - cv2.medianBlur(each, min(4 * length + 1, 255)) for each in lumas]
    )
    tones = ~_LOGARITHM if brightness[moved].sum() > 0 else _LOGARITHM  # animals are now the darker
    floor, lumas = tones[floor], [tones[each] for each in lumas]
    changes, contrast = _changes(lumas, floor, wanted[arenas] > 0)

    own, exemplars, awake = _spots(floor, length, contrast, arenas), [], []
    for luma, change in zip(lumas, changes, strict=True):
        spots = _spots(luma, length, contrast, arenas)
        exemplars.append(spots.traits[is_new := spots.lie_in(change < -_LEAST_CONTRAST)])
        awake.append(spots.arenas[is_new])
    if not (traits := np.vstack(exemplars)).size:
        return scene
    usual = np.average(traits[:, 0], weights=np.exp(traits[:, 0]))
    traits = traits[abs(traits[:, 0] - usual) <= max(_UNLIKE, abs(traits[:, 0] - usual).min())]
    unlikeness = np.quantile(np.linalg.norm(own.traits[:, None] - traits, axis=2), _NEAREST, axis=1)
    border = np.concatenate([own.labels[[0, -1]].ravel(), own.labels[:, [0, -1]].ravel()])
    unlikeness[border[border > 0] - 1] = np.inf  # it may go on beyond the frame
    is_left = np.array([own.lie_in(change > _LEAST_CONTRAST) for change in changes]) & (unlikeness < _UNLIKE)
    is_sleeper = is_left.any(0)  # a spot that is gone in some sample was surely an animal
    counts = []
    for where, sizes, has_left in zip(awake, exemplars, is_left, strict=True):
        animals = np.exp(sizes[:, 0] - usual).round()
        counts.append(
            np.bincount(where, animals, len(wanted))
            + np.bincount(own.arenas, is_sleeper & ~has_left, len(wanted))
        )
    missing = wanted - np.quantile(counts, _NEAREST, axis=0, method="lower")
    for index in unlikeness.argsort():
        if unlikeness[index] < _UNLIKE and missing[own.arenas[index]] > 0 and not is_sleeper[index]:
            missing[own.arenas[index]] -= 1
            is_sleeper[index] = True
    holes = cv2.dilate(
        np.append(0, is_sleeper).astype(np.uint8)[own.labels],
        np.ones((3, 3), np.uint8),
        iterations=length // 8 + 1,
    )
    picture = cv2.inpaint(np.ascontiguousarray(scene.transpose(0, 2, 1)), holes, 2, cv2.INPAINT_NS)
    return np.ascontiguousarray(picture.transpose(0, 2, 1))


def _changes(lumas: list[Array], floor: Array, where: Array) -> tuple[Array, float]:
    """How each sample differs from the floor, apart from its exposure; and by how much an animal does."""
    changes = np.array([each - floor.astype(np.int16) for each in lumas])
    changes = (changes - np.median(changes[:, ::4, ::4], (1, 2), keepdims=True).astype(np.int16)) * where
    return changes, float(np.quantile(abs(changes).max((1, 2)), 1 - _NEAREST))


def _spots(luma: Array, length: int, contrast: float, arenas: Array) -> _Spots:
    """The dark spots that are no more than twice this `length` in any direction."""
    closed = []
    for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
        reach = (length * np.array([np.cos(angle), np.sin(angle)])).round().astype(int)
        line = cv2.line(
            np.zeros((2 * length + 1,) * 2, np.uint8),
            (length - reach).tolist(),
            (length + reach).tolist(),
            (1,),
        )
        closed.append(cv2.morphologyEx(luma, cv2.MORPH_CLOSE, np.maximum(line, line[::-1, ::-1])))
    depth = np.min(closed, axis=0) - luma
    count, labels = cv2.connectedComponents((depth > _OUTLINE * contrast).view(np.uint8))
    (y, x), own = labels.nonzero(), labels[labels > 0] - 1
    areas = np.bincount(own, minlength=count - 1)

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(own, values, count - 1) / areas)

    across, down = x - mean(x)[own], y - mean(y)[own]
    spread, stretch = (
        mean(across**2 + down**2) + 1 / 6,
        np.hypot(mean(across**2 - down**2), 2 * mean(across * down)),
    )
    elongation = np.sqrt((spread + stretch) / (spread - stretch))
    traits = areas, mean(depth[y, x]) ** 2, elongation, mean(luma[y, x]) + mean(depth[y, x])
    return _Spots(
        labels,
        np.log(np.column_stack(traits)),
        arenas[mean(y).round().astype(int), mean(x).round().astype(int)],
    )
