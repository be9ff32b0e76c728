"""The refined model: the mixture, with a steadied frame before it and context and feedback after it."""

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.bare import Bare
from bgsub_app.model.result import logit
from bgsub_app.model.weights import Weights
from bgsub_app.settings import Settings
from bgsub_kernels import context, cues, light, pace, shake
from bgsub_kernels import mixture as mk

WINDOWS = (3, 5, 13)
FITTED_PRIOR = 0.05
T = dict(leak=.04, soft=.15, low=.9, blink=2., gate=-3., ghost=.7, gmin=8, gn=2, align=1, light=1, fr=.25, lost=.35, cl=9, u0=2., still=5)


class Refined(Bare):
    def __init__(self, planes: Array, color: bool, settings: Settings) -> None:
        self.weights = Weights.load(settings.weights)
        self._start(planes, settings)

    def _start(self, planes, settings):
        super().__init__(planes, True, settings)
        self.look = self.mixture.look(settings)
        h, w = (len(planes) + 1) // 2, (planes.shape[2] + 1) // 2
        self.previous = planes.copy()
        self.usual = np.zeros((h, cues.USUAL, w), f32)
        self.usual[:, :4] = T['u0']
        self.history = np.zeros((h, pace.FIELDS, w), f32)
        self.held = np.zeros((h, w), np.uint8)
        self.measures = np.zeros((h, cues.MEASURES, w), f32)
        self.cues = np.zeros((h, cues.COUNT, w), f32)
        self.lost = np.zeros(2)

    def see(self, planes: Array, settings: Settings, bands: Bands) -> None:
        n = int(self.mixture.frames)
        if self.lost[0] > 20:
            self._start(planes, settings)
        raw = planes
        self.shift = shake.find_shift(planes, self.look) if T['align'] else (0, 0)
        b = np.zeros(light.COEFFICIENTS, f32)
        if any(self.shift):
            out = self.look[:, :3].copy()
            bands.run(shake.shifted, len(planes), planes, *self.shift, out)
            planes = out
        self.lit = None
        if T['light'] and light.estimate(planes, self.look, self.held, b) > 2:
            if settings.learning_rate and (planes[::8, 0, ::8].mean() + 4) / (self.look[::8, 0, ::8].mean() + 4) > (1.4 if n < 16 else 2.5):
                self._start(raw, settings)
                self.shift = 0, 0
                return
            self.lit = planes, tuple(b)
            planes = np.empty_like(planes)
            bands.run(light.undo, len(planes), self.lit[0], self.look, self.lit[1], planes)
        self.planes = planes

    def score(self, settings: Settings, bands: Bands) -> Array:
        self.ratio = ratio = self.mixture.score(self.planes, settings, bands)
        h, w = self.held.shape
        self._shade = np.empty((h, w), np.uint8)
        bands.run(cues.describe, h, self.planes, self.previous, self.look, ratio, self.usual, f32(settings.noise), self.measures, self.cues, self._shade)
        cv2.morphologyEx(self.cues[:, 4], cv2.MORPH_CLOSE, np.ones((T['cl'],) * 2, np.uint8), dst=self.cues[:, -1])
        sums = np.empty((4, h, w), f32)
        bands.run(context.weigh, h, self.cues, self.weights.matrix, sums)
        for level in (3, 2, 1):
            bands.run(context.pool, h, sums[level], WINDOWS[level - 1], sums[level - 1])
        out = np.empty_like(ratio)
        bias = self.weights.bias + logit(settings.prior) - logit(FITTED_PRIOR)
        bands.run(context.to_pixels, len(out), ratio, sums[0], f32(self.weights.pixel), f32(bias), out)
        self.z = sums[0] + f32(self.weights.bias) + f32(4 * self.weights.pixel) * self.cues[:, 0]
        self.aligned = out
        dy, dx = map(round, self.shift)
        if dy or dx:
            out = cv2.warpAffine(out, np.array([[1., 0, dx], [0, 1, dy]]), out.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return out

    def learn(self, settings: Settings, bands: Bands) -> None:
        n = int(self.mixture.frames)
        H, _, W = self.planes.shape
        h, w = self.held.shape
        count, regions = cv2.connectedComponents((self.z > T['gate']).view(np.uint8))
        pace.confirmed(regions, count, self.z, self.held)
        near = cv2.dilate(self.held, None)
        share = np.empty((h, w), f32)
        tune = tuple(f32(T[k]) for k in ('leak', 'soft', 'low', 'blink'))
        bands.run(pace.advance, h, self.measures, self.z, near, f32(max(settings.learning_rate, 1 / (n + 1))), f32(settings.rest_frames), tune, self.history, self.usual, share)
        rows, rate = self.mixture.turn(settings)
        rates = np.empty((len(rows), 2 * w), f32)
        pace.pixel_rates(share, rows, f32(rate), rates)
        self.mixture.learn(self.planes, rows, rates, settings, bands)
        self.previous = self.planes
        if self.lit and n % 16 == 0:
            busy = cv2.resize(self.held, (W, H), interpolation=cv2.INTER_NEAREST)
            bands.run(light.follow, H, self.lit[0], self.look, self.lit[1], busy, f32(T['fr']), self.mixture.state)
            rows = np.arange(H)
        bands.run(mk.summarise, len(rows), self.mixture.state, self.mixture.min_weight(settings), self.look, rows)
        if n % T['gn'] == 0:
            still = self.history[:, pace.STILL] >= min(T['still'], n // 8)
            match = np.count_nonzero(self.measures[:, cues.MATCH] > .7) / still.size
            busy = np.count_nonzero(self.held) / still.size
            self.dbg = match, self.lost[1], busy, np.count_nonzero(still) / still.size
            gone = (busy > .05 and match < T['lost'] * self.lost[1] and self.lost[1] > .005) or busy > .8
            self.lost[0] = (self.lost[0] + T['gn']) * (gone and self.dbg[3] > .6)
            if not gone:
                self.lost[1] += max(.02, 2 / n) * (match - self.lost[1])
            if busy and T['ghost']:
                seen, known, length = pace.outlines(regions, count, self.measures).T
                ghost = (seen < T['ghost'] * known) & (length >= T['gmin'])
                forget = self.history[:, pace.REST] > settings.rest_frames
                if ghost.any():
                    forget |= cv2.dilate(ghost.take(regions).view(np.uint8) & self.held, None) > 0
                forget &= still
                if forget.any():
                    y, x = np.nonzero(forget.repeat(2, 0).repeat(2, 1)[:H, :W])
                    self.mixture.replace(self.planes, y, x)
                    self.look[y, :3, x] = self.planes[y, :, x]

    def shade(self):
        shade = self._shade
        return lambda: shade

    def memory(self):
        return super().memory() | {k: getattr(self, k) for k in "look previous usual history held lost".split()}
