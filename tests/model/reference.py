"""The model as a textbook gives it: slow, obvious and in float64."""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.special import expit
from scipy.stats import norm

from bgsub_kernels import mixture as layout

LEAST_SIGMA = layout.INVERSE_SIGMA_UNIT / 65535


@dataclass
class Component:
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


def components_at(state, y, x):
    return [
        Component(
            fields[0] / layout.WEIGHT_UNIT,
            fields[1:4] / layout.MEAN_UNIT,
            *(layout.INVERSE_SIGMA_UNIT / fields[4:]),
        )
        for fields in state[y, :, :, x].astype(float)
    ]


def posterior(value, pixel, prior, noise, min_weight, channels=3):
    admitted = [each for each in pixel if each.weight >= min_weight]
    background = sum(each.weight * each.density(value, noise, channels) for each in admitted)
    background /= sum(each.weight for each in admitted)
    foreground = 256.0**-channels
    return prior * foreground / (prior * foreground + (1 - prior) * background)


def learned(value, pixel, rate, noise):
    if len(pixel) > 1 and all(each.distance(value, noise) > 16 for each in pixel if each.weight > 0):
        lightest = min(pixel, key=lambda each: each.weight)
        keep = (1 - rate) / (1 - lightest.weight)
        return [
            Component(rate, value, 12, 5)
            if each is lightest
            else Component(each.weight * keep, each.mean, each.luma_sigma, each.chroma_sigma)
            for each in pixel
        ]
    fits = np.array([each.weight * each.density(value, noise) for each in pixel])
    updated = []
    for each, responsibility in zip(pixel, fits / fits.sum() if len(pixel) > 1 else [1], strict=True):
        weight = each.weight + rate * (responsibility - each.weight)
        rho, offset = rate * responsibility / weight if weight else 0, value - each.mean
        luma = each.luma_sigma**2 + rho * (offset[0] ** 2 - each.luma_sigma**2)
        chroma = each.chroma_sigma**2 + rho * ((offset[1:] ** 2).mean() - each.chroma_sigma**2)
        updated.append(
            Component(
                weight, each.mean + rho * offset, max(luma**0.5, LEAST_SIGMA), max(chroma**0.5, LEAST_SIGMA)
            )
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


def measures(planes, background, ratio):
    """By name, for planes `[y, channel, x]` of even height, and log-likelihood ratios in nats."""
    seen, known = (np.array([cell_means(each[:, c]) for c in range(3)]) for each in (planes, background))

    def windows(picture, reach):
        """`[y, channel, x, dy, dx]`: each cell with the pixels within reach of it."""
        wide = np.pad(picture[:, :3].astype(float), [(reach, reach), (0, 0), (reach, reach + 1)], "edge")
        return sliding_window_view(wide, (2 * reach + 2,) * 2, (0, 2))[::2, :, ::2]

    def gradients(picture):
        """The steps between a cell's pixels, and the mean step across each of its sides."""
        luma = windows(picture, 1)[:, 0]
        ways = [np.diff(each[..., 1:3, :]) for each in (luma, luma.swapaxes(2, 3))]
        return np.dstack([part for each in ways for part in (each[..., 1], each[..., ::2].mean(2))])

    def colour_edge(picture):
        chroma = windows(picture, 1)[:, 1:]
        ways = (each[..., 1:3, 3] - each[..., 1:3, 0] for each in (chroma, chroma.swapaxes(3, 4)))
        return np.log1p(sum(np.abs(each.mean(3)).sum(1) for each in ways))

    new, old = gradients(planes), gradients(background)
    new_new, old_old, new_old = ((a * b).sum(2) / 4 for a, b in ((new, new), (old, old), (new, old)))
    gain = (seen[0] + 8) / (known[0] + 8)
    faded = 128 + (known[1:] - 128) * np.minimum(gain, 1.5)
    chroma = np.minimum(np.abs(seen[1:] - known[1:]).sum(0), np.abs(seen[1:] - faded).sum(0))
    likelihood = cell_means(ratio.clip(-12, 6))
    least, most = (extreme(windows(background, 3), (3, 4)).swapaxes(0, 1) for extreme in (np.min, np.max))
    return SimpleNamespace(
        novelty=np.abs(seen - seen.clip(least, most)).sum(0),
        seen=seen,
        known=known,
        gain=gain,
        chroma=chroma,
        difference=np.abs(seen[0] - known[0]) + 2 * chroma,
        texture=np.sqrt(new_new - 2 * gain * new_old + gain**2 * old_old),
        match=2 * new_old / (new_new + old_old + 30),
        gradient=np.sqrt(new_new),
        known_gradient=np.sqrt(old_old),
        colour_edge=colour_edge(planes) - colour_edge(background),
        likelihood=likelihood,
        surprise=cell_means((ratio - 6).clip(0, 40)),
        flagged=expit(likelihood / 2 + 1.5),
        spread=cell_means(background[:, 3]) / 4,
        crowd=ndimage.uniform_filter(1.0 * (ratio[::2, ::2] > 0), 15, mode="nearest"),
    )


def features(now, baselines, history):
    signed = now.seen[0] - now.known[0]
    levels = {
        "surprise": 0.15 * now.surprise,
        "difference": now.difference,
        "chroma": now.chroma,
        "texture": now.texture,
        "gradient": now.gradient,
        "background gradient": now.known_gradient,
        "spread": now.spread,
        "novelty": now.novelty,
        "baseline difference": baselines[:, 0],
        "baseline chroma": baselines[:, 1],
        "baseline texture": baselines[:, 2],
        "baseline flagged": 40 * baselines[:, 3],
        "motion": np.abs(now.seen - history[:, :3].transpose(1, 0, 2)).sum(0),
        "recent motion": history[:, 3],
        "flicker": history[:, 4],
        "drift": np.abs(history[:, 5]),
        "background saturation": np.abs(now.known[1:] - 128).sum(0),
    }
    return {name: np.log1p(value) for name, value in levels.items()} | {
        "likelihood": now.likelihood / 4,
        "gain": 2 * np.log(now.gain),
        "signed difference": np.sign(signed) * np.log1p(np.abs(signed) / 2),
        "gradient match": 2 * now.match,
        "colour edge": now.colour_edge,
        "background luma": now.known[0] / 64,
        "youth": 2 * np.exp(-history[:, 6] / 12),
    }


def cues(now, usual, noise):
    return {
        "likelihood": now.likelihood / 4,
        "surprise": np.log1p(0.15 * now.surprise),
        "doubt": 8 * now.flagged * (1 - now.flagged),
        "speck": (np.log1p(now.difference / (usual[:, 0] + noise)) - 1).clip(0) * (2 - 8 * now.crowd).clip(0),
        "chroma": np.log1p(now.chroma / (usual[:, 1] + noise)),
        "texture": np.log1p(now.texture / (usual[:, 2] + noise)),
        "correlation": 4 * now.flagged * now.match,
        "darker": 2 * (-np.log(now.gain)).clip(0, 1.2),
        "unlike_shadow": 3 * (np.log(now.gain).clip(0, 0.5) + (-np.log(now.gain) - 0.7).clip(0, 0.7)),
        "often": np.log1p(40 * usual[:, 3]),
        "restless": now.flagged * np.log1p(40 * usual[:, 3]),
    }


def doubled(maps, shape):
    return ndimage.zoom(maps, (1, 2, 2), order=1, mode="nearest", grid_mode=True)[:, : shape[0], : shape[1]]


def network(net, inputs):
    """From `[feature, y, x]` to `[output, y, x]`."""
    layers = zip(net.weights, net.biases, strict=True)

    def convolve(maps):
        weights, biases = next(layers)
        sums = [sum(map(partial(ndimage.correlate, mode="nearest"), maps, row)) for row in weights]
        return np.array(sums) + biases[:, None, None]

    down = [convolve(inputs.astype(float)).clip(0)]
    for _ in range(4):
        down.append(convolve(np.array([cell_means(each) for each in down[-1]])).clip(0))
    up = down.pop()
    for skip in reversed(down):
        up = (skip + doubled(convolve(up), skip.shape[1:])).clip(0)
    return convolve(up)


def pooled(levels, windows):
    total = np.zeros(levels.shape[1:])
    for count, level in enumerate(levels.astype(float)):
        for window in reversed(windows[:count]):
            level = ndimage.uniform_filter(level, window, mode="nearest")
        total += level
    return total


def relit(background, b):
    """A background `[y, x, channel]` in the light that the coefficients describe."""
    v, u = np.meshgrid(
        *((np.arange(side) + 0.5) * 2 / side - 1 for side in background.shape[:2]), indexing="ij"
    )
    luma, blue, red = np.moveaxis(background - (0.0, 128, 128), -1, 0)
    gain = 1 + b[0] + b[1] * u + b[2] * v + b[3] * u * u + b[4] * v * v + b[5] * u * v
    new = [
        gain * luma + 128 * b[6] + b[7] * luma**2 / 256 + b[8] * blue + b[9] * red,
        gain * (blue + b[10] * blue + b[11] * red + b[12] * luma) + 128,
        gain * (red + b[13] * blue + b[14] * red + b[15] * luma) + 128,
    ]
    return ycbcr(bgr(np.stack(new, axis=-1)).clip(0, 255))
