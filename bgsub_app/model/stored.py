"""The file of a learned model: a NumPy archive of a JSON header and the model's arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile
from zlib import crc32

import numpy as np
from pydantic import BaseModel
from pydantic_core import from_json

from bgsub_app.errors import BgsubError, SettingsError
from bgsub_app.images import MAX_PIXELS, Array
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.mixture import NOMINAL_INTERVAL
from bgsub_app.model.network import OUTPUTS, SHIPPED, shipped
from bgsub_app.model.preprocessing import FrameFormat, working_size
from bgsub_app.model.state import RATIO, Learned
from bgsub_app.settings import StoredSettings
from bgsub_app.storage import AnyPath, atomic_write, check_format

FORMAT = 2
_HEADER = "background_model"
_FORMER = "former_"
_MOST_HEADER_BYTES = 16_000_000


class Header(BaseModel):
    format: int = FORMAT
    settings: StoredSettings
    frames: FrameFormat
    interval: float = NOMINAL_INTERVAL


def write(path: AnyPath, header: Header, learned: Learned, former: Learned | None, cache: Buffers) -> None:
    arrays = _arrays(learned) | (
        {_FORMER + key: each for key, each in _arrays(former).items()} if former else {}
    )
    prefix = _cache_prefix()
    arrays |= {prefix + name: each for name, each in cache.arrays.items()}
    with atomic_write(path) as file:
        np.savez_compressed(file, allow_pickle=False, **{_HEADER: header.model_dump_json()}, **arrays)


def read_header(path: AnyPath) -> Header:
    with _opened(path) as archive:
        return _header(archive, path)


def read(path: AnyPath) -> tuple[Header, Learned, Learned | None, Buffers]:
    """The header, the model, any former model, and the cache. No array is read beyond its right size."""
    with _opened(path) as archive:
        header = _header(archive, path)
        has_former = f"{_FORMER}state.npy" in archive.namelist()
        learned, former = (
            _learned(archive, header, ""),
            _learned(archive, header, _FORMER) if has_former else None,
        )
        return header, learned, former, _cache(archive, learned)


def _cache_prefix() -> str:
    """Another network's activations are of no use, so it has other keys."""
    return f"cache_{crc32(SHIPPED.read_bytes()):08x}_"


def _cache(archive: ZipFile, learned: Learned) -> Buffers:
    """What quiet tiles keep. If the file lacks it, the next frame is analysed in full."""
    cache, prefix = Buffers(), _cache_prefix()
    if learned.scene and f"{prefix}{OUTPUTS}.npy" in archive.namelist():
        cache.get(RATIO, learned.scene.background.shape[::2], np.int16)
        for name, shape in shipped().shapes(*learned.scene.rest.shape).items():
            cache.get(name, shape, np.int32)
        for name, array in cache.arrays.items():
            array[...] = _read(archive, prefix + name, array)
    return cache


def _arrays(learned: Learned) -> dict[str, Array]:
    """The model's arrays, by their keys in the file. Writing into them restores the model."""
    mixture, scene = learned
    arrays = {"state": mixture.state, "frames": mixture.frames}
    if scene:
        arrays |= {
            "background": scene.background,
            "baselines": scene.baselines,
            "history": scene.history,
            "foreground": scene.foreground,
            "rest": scene.rest,
            "displaced": scene.displaced,
            "grown": scene.grown,
            "age": scene.age,
            "changed_for": scene.changed_for,
        }
    return arrays


def _header(archive: ZipFile, path: AnyPath) -> Header:
    shape, dtype = _layout(archive, _HEADER)
    if shape or dtype.itemsize > _MOST_HEADER_BYTES:
        raise ValueError("no header")
    values = from_json(str(_read(archive, _HEADER, np.empty((), dtype))))
    check_format(path, values["format"], FORMAT)
    header = Header.model_validate(values)
    if not 0 < np.prod(header.frames.size, dtype=float) <= MAX_PIXELS or not 0 < header.interval < np.inf:
        raise ValueError("no such frames")
    return header


def _learned(archive: ZipFile, header: Header, prefix: str) -> Learned:
    width, height = working_size(header.frames.size, header.settings.scale)
    if _layout(archive, prefix + "state")[0][::3] != (height, width):
        raise ValueError("another size")
    learned = Learned.of(np.zeros((height, 3, width), np.uint8), header.frames.color, header.settings)
    if header.format == 1:
        return _from_format_1(archive, learned)
    for key, array in _arrays(learned).items():
        if key != "grown" or f"{prefix}{key}.npy" in archive.namelist():  # earlier files of format 2 lack it
            array[...] = _read(archive, prefix + key, array)
    return learned


def _from_format_1(archive: ZipFile, learned: Learned) -> Learned:
    """Format 1 counted time in frames, and had no running means of motion."""
    mixture, scene = learned
    mixture.state[...] = _read(archive, "state", mixture.state)
    mixture.frames[...] = _read(archive, "frames", mixture.frames)
    if scene:
        scene = scene.of(_read(archive, "look", scene.background), int(mixture.frames))
        scene.baselines[...] = _read(archive, "usual", scene.baselines)
        scene.foreground[...] = _read(archive, "held", scene.foreground)
        scene.age[...] = NOMINAL_INTERVAL * _read(archive, "age", mixture.frames)
        scene.forget_motion()
        history = _read(archive, "history", np.stack([scene.rest] * 7, axis=1))
        scene.rest[...] = NOMINAL_INTERVAL * history[:, 4]
    return Learned(mixture, scene)


def _layout(archive: ZipFile, key: str) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    with archive.open(f"{key}.npy") as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    return shape, dtype


def _read(archive: ZipFile, key: str, like: Array) -> Array:
    if _layout(archive, key) != (like.shape, like.dtype):
        raise ValueError("another layout")
    with archive.open(f"{key}.npy") as file:
        return np.lib.format.read_array(file).copy(order="C")


@contextmanager
def _opened(path: AnyPath) -> Iterator[ZipFile]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    try:
        with file, ZipFile(file) as archive:
            yield archive
    except BgsubError:
        raise
    except Exception:  # damage makes zipfile and NumPy's parser raise nearly anything
        raise SettingsError(f"{path}: is not a learned background model, or is damaged") from None
