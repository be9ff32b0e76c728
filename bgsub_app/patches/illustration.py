"""What a model has learned, as small BGR uint8 pictures."""

import math

import cv2
import numpy as np

from bgsub_app.images import Array, to_bgr8
from bgsub_app.patches.density import Density

SHOWN = 8  # samples, and the mean and spread with up to six factors or components
GLYPH = 21  # pixels a side for a cell of gradients
POSITIVE, NEGATIVE = (0, 159, 230), (233, 180, 86)  # BGR: orange and sky blue, safe for the colour-blind

Figures = dict[str, list[Array]]


def illustrate(density: Density, grid: tuple[int, ...]) -> Figures:
    """Its mean, spread, factors or components, and samples, by their captions.

    `grid` is the shape of a vector's first part: height x width, or directions x rows x columns.
    """

    def plain(vector: Array) -> Array:
        return to_bgr8(np.rint(255 * np.clip(_map(vector, grid), 0, 1)).astype(np.uint8))

    spread = density.spread / density.spread[: math.prod(grid)].max()
    figures = {"Mean": [plain(density.mean)], "Spread": [plain(spread)]}
    if len(density.weights) > 1:
        figures["Components"] = [
            plain(mean) for mean in density.means[np.argsort(-density.weights)[: SHOWN - 2]]
        ]
    if density.factors.size:
        figures["Factors"] = [signed(factor, grid) for factor in density.factors[0, : SHOWN - 2]]
    return figures | {"Samples": [plain(each) for each in density.sample(SHOWN, np.random.default_rng(0))]}


def signed(vector: Array, grid: tuple[int, ...]) -> Array:
    """Orange where it is positive, and blue where it is negative."""
    levels = _map(vector, grid)[..., None]
    levels = levels / (np.abs(levels).max() or 1)
    return np.asarray(np.abs(levels) * np.where(levels > 0, POSITIVE, NEGATIVE), np.uint8)


def _map(vector: Array, grid: tuple[int, ...]) -> Array:
    """Pixels as they are. A cell of gradients has a stroke along each edge, on its brighter side."""
    values = vector[: math.prod(grid)].reshape(grid)
    if len(grid) == 2:
        return values
    layers = []
    for index, cells in enumerate(values):
        stroke, normal = np.zeros((GLYPH, GLYPH), np.uint8), np.exp(1j * math.tau * index / len(values))
        ends = [(GLYPH // 2) * (1 + 1j + normal * (0.2 + 0.8j * side)) for side in (-1, 1)]
        start, end = ((round(each.real), round(each.imag)) for each in ends)
        layers.append(np.kron(cells, cv2.line(stroke, start, end, (1,), 2)))
    stack = np.array(layers)
    strongest = np.take_along_axis(stack, np.abs(stack).argmax(0)[None], axis=0)[0]
    strongest = strongest / (np.abs(strongest).max() or 1)
    return np.asarray(strongest * np.abs(strongest))  # squared, so that the main directions stand out
