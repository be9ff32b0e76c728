"""Small videos whose every frame says which one it is."""

from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np

from bgsub_app import open_source

WIDTH, HEIGHT = 96, 64
BITS = 12
PATCHES = np.array([[40, 40, 200], [60, 180, 40], [200, 50, 40], [230, 230, 230]], np.uint8)
TEXTURE = np.random.default_rng(0).integers(60, 200, (32, WIDTH, 1), np.uint8)

H264 = {"codec": "libx264", "options": {"preset": "veryfast", "x264-params": "keyint=12:scenecut=0"}}
OPEN_GOP = "keyint=12:min-keyint=12:scenecut=0:bframes=3:b-adapt=0:open-gop=1"
H264_OPEN = {"codec": "libx264", "options": {"preset": "veryfast", "x264-params": OPEN_GOP}}
HEVC = {"codec": "libx265", "options": {"preset": "ultrafast", "x265-params": f"{OPEN_GOP}:log-level=none"}}
MPEG2 = {"codec": "mpeg2video", "options": {"g": "12", "bf": "2", "qmax": "4"}}
MPEG4 = {"codec": "mpeg4", "options": {"g": "12", "bf": "2", "qmax": "4"}}
VP9 = {"codec": "libvpx-vp9", "options": {"g": "12", "deadline": "realtime", "cpu-used": "8"}}
MJPEG = {"codec": "mjpeg", "pixels": "yuvj420p", "options": {"qmax": "4"}}
FFV1 = {"codec": "ffv1", "pixels": "bgr0"}


def picture(number):
    """The number in binary along the top, moving texture in the middle, colour patches along the bottom."""
    image = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    image[:16] = np.repeat([255 * (number >> bit & 1) for bit in range(BITS)], WIDTH // BITS)[:, None]
    image[16:48] = np.roll(TEXTURE, number, axis=1)
    image[48:] = np.repeat(PATCHES, WIDTH // len(PATCHES), axis=0)
    return image


def number_in(image):
    cells = cv2.resize(image, (WIDTH, HEIGHT))[8, 4 :: WIDTH // BITS].reshape(BITS, -1).mean(axis=1)
    return sum(1 << bit for bit in range(BITS) if cells[bit] > np.iinfo(image.dtype).max / 2)


def colour_error(image):
    return np.abs(cv2.resize(image, (WIDTH, HEIGHT))[56, 12::24].astype(int) - PATCHES).max()


def write_video(
    path,
    images=40,
    *,
    codec,
    pixels="yuv420p",
    options=None,
    fps=25,
    times=None,
    muxer=None,
    prepare=None,
    colours=None,
    piped=False,
):
    """`images` is a count of numbered pictures, or BGR arrays or frames. `prepare` may change the stream."""
    images = [picture(number) for number in range(images)] if isinstance(images, int) else images
    frames = [av.VideoFrame.from_ndarray(i, "bgr24") if isinstance(i, np.ndarray) else i for i in images]
    tick = 1 / Fraction(fps) if times is None else Fraction(1, 1000)
    chunks = []
    target = SimpleNamespace(name=str(path), write=chunks.append) if piped else f"file:{path}"
    with av.open(target, "w", container_options=muxer) as container:
        stream = container.add_stream(codec, fps, dict(options or {}))
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = frames[0].width, frames[0].height, pixels
        encoder.time_base, encoder.thread_count = tick, 1
        if prepare:
            prepare(stream)
        for number, frame in enumerate(frames):
            converted = frame.reformat(format=pixels, threads=1, **(colours or {}))
            converted.pts = number if times is None else round(times[number] * 1000)
            converted.time_base = tick
            container.mux(stream.encode(converted))
        container.mux(stream.encode(None))
    if piped:
        path.write_bytes(b"".join(chunks))
    return path


def packets_of(path):
    """The position and size of each video packet."""
    with av.open(f"file:{path}") as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def read_all(spec, **options):
    with open_source(spec, **options) as source:
        return list(source), source.problems
