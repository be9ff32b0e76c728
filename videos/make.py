"""Remake the clips in this folder: python videos/make.py"""

from pathlib import Path

import av
import numpy as np

from bgsub_app.sources.scenes import SCENES, SceneSource

FRAMES = 300
QUALITY = {"plain": 21, "foliage": 29, "light": 22}  # x264's CRF that keeps a clip under a megabyte


def make(name: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with SceneSource(name, frames=FRAMES) as source, av.open(folder / "input.mp4", "w") as video:
        stream = video.add_stream(
            "libx264", round(source.fps), {"crf": str(QUALITY[name]), "preset": "veryslow"}
        )
        stream.codec_context.width, stream.codec_context.height = source.size
        for frame in source:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
        video.mux(stream.encode())
    np.savez_compressed(folder / "labels.npz", labels=[source.scene.labels(index) for index in range(FRAMES)])


if __name__ == "__main__":
    for scene in SCENES:
        make(scene, Path(__file__).parent / scene)
