"""A track classifier's file: a NumPy archive of numbers and names, without pickles.

It has `format`, `labels`, `counts`, and for each part and class `PART.INDEX.weights`, `.means`, `.factors`
and `.noise`. With pretrained features it also has `pretrained.model`, `.signature`, `.captions` and `.INDEX`.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import fields
from zipfile import ZipFile

import numpy as np

from bgsub_app.errors import BgsubError, SettingsError
from bgsub_app.images import Array
from bgsub_app.patches.density import Density
from bgsub_app.patches.exemplars import Exemplars
from bgsub_app.storage import AnyPath, atomic_write, check_format, read_limited

FORMAT = 1  # it rises whenever the meaning of a description changes
MOST_BYTES = 64_000_000  # packed or unpacked; more than MOST_CLASSES can fill
MOST_CLASSES = 200
LONGEST_LABEL = 200  # characters
LARGEST_NUMBER = 1e6  # and its inverse is the least variance; beyond them a score could overflow

Densities = dict[str, tuple[Density, ...]]

_FIELDS = [field.name for field in fields(Density)]


def check_labels(labels: Sequence[str]) -> None:
    """Raise SettingsError unless a file can hold these labels."""
    if len(labels) > MOST_CLASSES:
        raise SettingsError(f"there are {len(labels)} labels, and the limit is {MOST_CLASSES}")
    for label in labels:
        if not (isinstance(label, str) and label.strip() and len(label) <= LONGEST_LABEL):
            raise SettingsError(f"a label must have 1 to {LONGEST_LABEL} characters, unlike {label!r:.40}")


def write(
    path: AnyPath,
    labels: Sequence[str],
    counts: Sequence[int],
    densities: Densities,
    exemplars: Exemplars | None,
) -> None:
    arrays = {
        f"{part}.{index}.{name}": getattr(density, name)
        for part, each in densities.items()
        for index, density in enumerate(each)
        for name in _FIELDS
    }
    if exemplars:
        arrays |= {
            f"pretrained.{name}": getattr(exemplars, name) for name in ("model", "signature", "captions")
        }
        arrays |= {f"pretrained.{index}": own for index, own in enumerate(exemplars.features)}
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, format=FORMAT, labels=labels, counts=counts, **arrays)


def read(
    path: AnyPath, lengths: Mapping[str, int]
) -> tuple[tuple[str, ...], tuple[int, ...], Densities, Exemplars | None]:
    """What `write` was given. `lengths` has the dimension of each part there may be."""
    data = io.BytesIO(read_limited(path, MOST_BYTES, "a file of labels"))
    try:
        with ZipFile(data) as packed:
            _require(sum(member.file_size for member in packed.infolist()) <= MOST_BYTES)
        data.seek(0)
        with np.load(data, allow_pickle=False) as archive:
            check_format(path, archive["format"].item(), FORMAT)
            labels, counts = archive["labels"], archive["counts"]
            _require(labels.dtype.kind == "U" and counts.dtype.kind == "i" and labels.shape == counts.shape)
            _require(labels.ndim == 1 and 0 < len(set(labels)) == len(labels) <= MOST_CLASSES)
            densities = {
                part: tuple(_density(archive, f"{part}.{index}", length) for index in range(len(labels)))
                for part, length in lengths.items()
                if f"{part}.0.means" in archive
            }
            exemplars = _exemplars(archive, len(labels)) if "pretrained.model" in archive else None
    except BgsubError:
        raise
    except Exception:  # damage makes zipfile and NumPy's parser raise nearly anything
        raise SettingsError(
            f"{path}: is not a file of labels from `bgsub review` or `bgsub teach`, or is damaged"
        ) from None
    return tuple(labels.tolist()), tuple(counts.tolist()), densities, exemplars


def _density(archive: Mapping[str, Array], key: str, length: int) -> Density:
    density = Density(*(archive[f"{key}.{name}"].astype(float, casting="safe") for name in _FIELDS))
    _require(density.weights.tolist() == [1] and density.means.shape == density.noise.shape == (1, length))
    _require(density.factors.ndim == 3 and density.factors.shape[::2] == (1, length))
    _require(density.factors.shape[1] <= length and (density.noise > 1 / LARGEST_NUMBER).all())
    _require(all((np.abs(values) < LARGEST_NUMBER).all() for values in vars(density).values()))
    return density


def _exemplars(archive: Mapping[str, Array], classes: int) -> Exemplars:
    signature, captions, *features = (
        archive[f"pretrained.{name}"] for name in ("signature", "captions", *range(classes))
    )
    for rows in signature[None], captions, *features:
        _require(rows.dtype.kind == "f" and rows.size and rows.shape[1:] == (signature.size,))
        _require((np.abs(rows) <= 1).all())
    return Exemplars(str(archive["pretrained.model"]), signature, captions, tuple(features))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("not as bgsub writes it")
