"""The model as a textbook gives it: slow, obvious and in float64."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit
from scipy.stats import norm

from bgsub_kernels import mixture as layout

LEAST_SIGMA = layout.SHARPNESS_UNIT / 65535


@dataclass
class Look:
    weight: float
    mean: np.ndarray
    luma_sigma: float
    chroma_sigma: float

    def sigmas(self, noise):
        chroma = max(self.chroma_sigma, 0.6 * noise)
        return np.array([max(self.luma_sigma, noise), chroma, chroma])

    def density(self, value, noise, channels=3):
        return norm.pdf(value, self.mean, self.sigmas(noise))[:channels].prod()

    def distance(self, value, noise):
        return (((value - self.mean) / self.sigmas(noise)) ** 2).sum()


def looks(state, y, x):
    return [
        Look(
            fields[0] / layout.WEIGHT_UNIT,
            fields[1:4] / layout.MEAN_UNIT,
            *(layout.SHARPNESS_UNIT / fields[4:]),
        )
        for fields in state[y, :, :, x].astype(float)
    ]


def posterior(value, pixel, prior, noise, min_weight, channels=3):
    admitted = [look for look in pixel if look.weight >= min_weight]
    background = sum(look.weight * look.density(value, noise, channels) for look in admitted)
    background /= sum(look.weight for look in admitted)
    foreground = 256.0**-channels
    return prior * foreground / (prior * foreground + (1 - prior) * background)


def learned(value, pixel, rate, noise):
    if len(pixel) > 1 and all(look.distance(value, noise) > 16 for look in pixel if look.weight > 0):
        lightest = min(pixel, key=lambda look: look.weight)
        keep = (1 - rate) / (1 - lightest.weight)
        return [
            Look(rate, value, 12, 5)
            if look is lightest
            else Look(look.weight * keep, look.mean, look.luma_sigma, look.chroma_sigma)
            for look in pixel
        ]
    fits = np.array([look.weight * look.density(value, noise) for look in pixel])
    updated = []
    for look, responsibility in zip(pixel, fits / fits.sum() if len(pixel) > 1 else [1], strict=True):
        weight = look.weight + rate * (responsibility - look.weight)
        rho, offset = rate * responsibility / weight if weight else 0, value - look.mean
        luma = look.luma_sigma**2 + rho * (offset[0] ** 2 - look.luma_sigma**2)
        chroma = look.chroma_sigma**2 + rho * ((offset[1:] ** 2).mean() - look.chroma_sigma**2)
        updated.append(
            Look(weight, look.mean + rho * offset, max(luma**0.5, LEAST_SIGMA), max(chroma**0.5, LEAST_SIGMA))
        )
    return updated


def ycbcr(bgr):
    blue, green, red = np.moveaxis(np.asarray(bgr, float), -1, 0)
    luma = 0.114 * blue + 0.587 * green + 0.299 * red
    return np.stack([luma, 128 + 0.564 * (blue - luma), 128 + 0.713 * (red - luma)], axis=-1)


def bgr(ycbcr):
    luma, blue, red = np.moveaxis(ycbcr - (0, 128, 128), -1, 0)
    return np.stack([luma + 1.773 * blue, luma - 0.344 * blue - 0.714 * red, luma + 1.403 * red], axis=-1)


def cell_means(picture):
    even = np.pad(picture.astype(float), [(0, side % 2) for side in picture.shape], "edge")
    return even.reshape(len(even) // 2, 2, -1, 2).mean((1, 3))


def cues(planes, look, ratio, usual, noise):
    """By name, for planes `[y, channel, x]` of even height, and log-likelihood ratios in nats."""
    seen, known = (np.array([cell_means(each[:, c]) for c in range(3)]) for each in (planes, look))

    def gradients(luma):
        luma = luma.astype(float)
        return np.array([np.diff(luma, axis=1, append=luma[:, -1:]), np.diff(luma, axis=0, append=luma[-1:])])

    new, old = gradients(planes[:, 0]), gradients(look[:, 0])
    new_new, old_old, new_old = (cell_means((a * b).sum(0)) for a, b in ((new, new), (old, old), (new, old)))
    gain = (seen[0] + 8) / (known[0] + 8)
    faded = 128 + (known[1:] - 128) * np.minimum(gain, 1.5)
    chroma = np.minimum(np.abs(seen[1:] - known[1:]).sum(0), np.abs(seen[1:] - faded).sum(0))
    difference = np.abs(seen[0] - known[0]) + 2 * chroma
    crowd = ndimage.uniform_filter(1.0 * (ratio[::2, ::2] > 0), 15, mode="nearest")
    clipped = cell_means(ratio.clip(-12, 6))
    flagged = expit(clipped / 2 + 1.5)
    texture = np.sqrt(new_new - 2 * gain * new_old + gain**2 * old_old)
    return {
        "likelihood": clipped / 4,
        "surprise": np.log1p(0.15 * cell_means((ratio - 6).clip(0, 40))),
        "doubt": 8 * flagged * (1 - flagged),
        "speck": (np.log1p(difference / (usual[:, 0] + noise)) - 1).clip(0) * (2 - 8 * crowd).clip(0),
        "chroma": np.log1p(chroma / (usual[:, 1] + noise)),
        "texture": np.log1p(texture / (usual[:, 2] + noise)),
        "correlation": 4 * flagged * 2 * new_old / (new_new + old_old + 30),
        "darker": 2 * (-np.log(gain)).clip(0, 1.2),
        "unlike_shadow": 3 * (np.log(gain).clip(0, 0.5) + (-np.log(gain) - 0.7).clip(0, 0.7)),
        "often": np.log1p(40 * usual[:, 3]),
        "restless": flagged * np.log1p(40 * usual[:, 3]),
    }


def pooled(levels, windows):
    total = np.zeros(levels.shape[1:])
    for count, level in enumerate(levels.astype(float)):
        for window in reversed(windows[:count]):
            level = ndimage.uniform_filter(level, window, mode="nearest")
        total += level
    return total


def relit(look, b):
    """A background `[y, x, channel]` in the light that the coefficients describe."""
    v, u = np.meshgrid(*((np.arange(side) + 0.5) * 2 / side - 1 for side in look.shape[:2]), indexing="ij")
    luma, blue, red = np.moveaxis(look - (0.0, 128, 128), -1, 0)
    gain = 1 + b[0] + b[1] * u + b[2] * v + b[3] * u * u + b[4] * v * v + b[5] * u * v
    new = [
        gain * luma + 128 * b[6] + b[7] * luma**2 / 256 + b[8] * blue + b[9] * red,
        gain * (blue + b[10] * blue + b[11] * red + b[12] * luma) + 128,
        gain * (red + b[13] * blue + b[14] * red + b[15] * luma) + 128,
    ]
    return ycbcr(bgr(np.stack(new, axis=-1)).clip(0, 255))
