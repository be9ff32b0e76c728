"""Footage with ground truth: a video beside `labels.npz`, CDnet's folder layout, or a generated scene."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.labelled.cdnet import CdnetLabels
from bgsub_app.labelled.masks import size_text
from bgsub_app.labelled.stacked import StackedLabels
from bgsub_app.sources import VIDEO_SUFFIXES, Source, open_source
from bgsub_app.sources.scenes import SceneSource
from bgsub_app.storage import AnyPath
from bgsub_app.urls import is_url


class Truth(Protocol):
    """CDnet's codes for each frame of a source, by `Frame.index`."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Array: ...


@dataclass
class Sequence:
    """Iterates (image, labels). Afterwards `problems` says what could not be read."""

    name: str
    spec: str
    problems: list[str] = field(default_factory=list)

    def open(self) -> Source:
        """The footage alone."""
        return open_source(self.spec)

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        truth, frames = truth_for(self.spec), 0
        if truth is None:
            raise SourceError(f"{self.spec}: has no labels")
        with self.open() as source:
            self.problems = source.problems
            for frame in source:
                labels, frames = truth[frame.index], frame.index + 1
                if labels.shape != frame.image.shape[:2]:
                    raise SourceError(
                        f"{self.spec}: is {size_text(frame.image)}, its labels {size_text(labels)}"
                    )
                yield frame.image, labels
        if frames < len(truth) and not self.problems:
            raise SourceError(f"{self.spec}: has {frames} frames, but labels for {len(truth)}")


def truth_for(spec: AnyPath | int) -> Truth | None:
    """The labels of what `open_source(spec)` plays, if it has any."""
    if _is_demo(spec):
        with open_source(spec) as source:
            return _SceneLabels(source) if isinstance(source, SceneSource) else None
    if isinstance(spec, int) or is_url(str(spec)):
        return None
    path = Path(spec).absolute()
    if path.stem == "input" and path.with_name("labels.npz").is_file():
        return StackedLabels(path.with_name("labels.npz"))
    home = path.parent if path.name == "input" else path
    return CdnetLabels(home) if (home / "groundtruth").is_dir() else None


def find_sequences(*folders: AnyPath) -> list[Sequence]:
    """Every labelled sequence at or below some folders, once, under a name of its own; or demo scenes."""
    found = list({each.spec: each for folder in folders for each in _sequences_in(folder)}.values())
    if len({each.name for each in found}) < len(found):
        return [replace(each, name=Path(each.spec).parent.as_posix()) for each in found]
    return found


def _sequences_in(folder: AnyPath) -> list[Sequence]:
    if _is_demo(folder):
        return [Sequence(str(folder), str(folder))]
    root = Path(folder).resolve()
    if not root.is_dir():
        raise SourceError(f"{folder}: {'is not a folder' if root.exists() else 'there is no such folder'}")
    sequences = [
        Sequence(
            (home.relative_to(root) if home != root else Path(root.name)).as_posix(), str(_footage(home))
        )
        for home in _homes(root, set())
    ]
    if not sequences:
        raise SourceError(
            f"{folder}: holds no labelled sequence: a folder with input.mp4 and labels.npz,"
            " or with input/ and groundtruth/"
        )
    return sequences


def _is_demo(spec: AnyPath | int) -> bool:
    return str(spec).partition(":")[0] == "demo" and not Path(str(spec)).exists()


def _homes(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """The folders that hold a sequence. Links are followed, but no folder is entered twice."""
    seen.add(folder.resolve())
    if (folder / "labels.npz").is_file() or (folder / "groundtruth").is_dir():
        yield folder
        return
    for child in sorted(folder.glob("[!.]*/")):
        if child.resolve() not in seen:
            yield from _homes(child, seen)


def _footage(home: Path) -> Path:
    found = sorted(path for path in home.glob("input.*") if path.suffix.lower() in VIDEO_SUFFIXES)
    found += home.glob("input/")
    if not found:
        raise SourceError(f"{home}: has labels, but no input.mp4 or input/ beside them")
    return found[0]


class _SceneLabels:
    def __init__(self, source: SceneSource) -> None:
        self._scene, self._length = source.scene, source.frame_count or 0

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Array:
        return self._scene.labels(index)
