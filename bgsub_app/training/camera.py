"""What a camera does to a scene: exposure, haze, shake, blur, sharpening, noise and compression."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training.textures import log_uniform, smooth_noise

Labelled = tuple[Array, Array]


def filmed(random: Generator, scene: Iterable[Labelled], frames: int, is_real: bool) -> Iterator[Labelled]:
    """Uint8 frames from float32 ones. Real footage has been through a camera, and gets less of this."""
    exposed = _exposed(random, scene, frames, 0.4 if is_real else 1)
    return _compressed(random, exposed) if random.random() < (0.25 if is_real else 0.65) else exposed


def _exposed(random: Generator, scene: Iterable[Labelled], frames: int, often: float) -> Iterator[Labelled]:
    def sometimes(chance: float) -> bool:
        return random.random() < chance * often

    mixing = np.tile([0.11, 0.59, 0.3], (3, 1)) if random.random() < 0.25 else np.eye(3)
    contrast = log_uniform(random, 0.15, 0.7) if sometimes(0.3) else random.uniform(0.8, 1.1)
    haze = (1 - contrast) * random.choice([0, random.uniform(60, 220)])
    response = np.c_[contrast * mixing, np.full(3, haze)]
    gains = np.exp(sometimes(0.3) * 0.12 * smooth_noise(random, (1, frames), 25)[0])
    gains[random.integers(frames) :] *= log_uniform(random, 0.5, 1.6) if sometimes(0.15) else 1
    reach = sometimes(0.3) * random.choice([log_uniform(random, 0.15, 2), random.uniform(1, 6)])
    rolls = random.integers(2)
    shake = reach * random.normal(0, 1, (frames, 4)) * (1, 1, 0.003 * rolls, 0.003 * rolls)
    shake[: random.integers(frames) * sometimes(0.7)] = 0
    smear = random.choice([0, 0, 0.3])
    blur = log_uniform(random, 0.5, 1.4) if sometimes(0.4) else 0
    halo = random.uniform(0.3, 1.2) if sometimes(0.15) else 0
    noise = log_uniform(random, 0.5, 7) * contrast**0.7 if sometimes(0.9) else 0
    halo_width, is_striped, is_coarse = log_uniform(random, 1, 4), sometimes(0.12), sometimes(0.3)
    grain: Array | None = None
    for index, (image, labels) in enumerate(scene):
        height, width = labels.shape
        if grain is None:
            grain = noise * _grain(random, (height + 64, width + 64), is_striped, is_coarse)
        if shake[index].any():
            move: Array = cv2.getRotationMatrix2D((width / 2, height / 2), np.degrees(shake[index, 2]), 1)
            move[:, 2] += shake[index, :2]
            move[0, 1:] += shake[index, 3] * np.array([1, -height / 2])  # a rolling shutter shears
            image = cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REFLECT)
            image = cv2.blur(image, (1 + 2 * np.abs(smear * shake[index, :2]).astype(int)).tolist())
            labels = cv2.warpAffine(
                labels, move, (width, height), None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT
            )
        image = cv2.transform(image, gains[index] * response)
        image = cv2.GaussianBlur(image, (0, 0), blur) if blur else image
        if halo:
            image = cv2.addWeighted(image, 1 + halo, cv2.GaussianBlur(image, (0, 0), halo_width), -halo, 0)
        top, left = random.integers(64, size=2)
        yield cv2.add(image, grain[top : top + height, left : left + width], dtype=cv2.CV_8U), labels


def _grain(random: Generator, shape: tuple[int, int], is_striped: bool, is_coarse: bool) -> Array:
    """Noise in three channels, of about unit variance. Thermal sensors give it stripes and blotches."""
    size = log_uniform(random, 1.5, 5) if is_coarse else 1
    planes = [smooth_noise(random, shape, size) for _ in range(random.choice([1, 3]))]
    grain = np.broadcast_to(np.dstack(planes), (*shape, 3)).copy()
    for stripes in ((shape[0], 1, 1), (1, shape[1], 1)) if is_striped else ():
        grain += random.random() * random.standard_normal(stripes, np.float32)
    return np.asarray(grain * np.float32(size**-0.4))


def _compressed(random: Generator, scene: Iterable[Labelled]) -> Iterator[Labelled]:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.options = {"crf": str(random.integers(16, 31)), "preset": "superfast", "tune": "zerolatency"}
    encoder.gop_size, encoder.time_base = int(random.choice([12, 30, 250])), Fraction(1, 25)
    encoder.thread_count = decoder.thread_count = 1
    for index, (image, labels) in enumerate(scene):
        if not index:
            (encoder.height, encoder.width), encoder.pix_fmt = labels.shape, "yuv420p"
        planes: Array = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts = index
        [packet] = encoder.encode(frame)
        yield cv2.cvtColor(decoder.decode(packet)[0].to_ndarray(), cv2.COLOR_YUV2BGR_I420), labels
