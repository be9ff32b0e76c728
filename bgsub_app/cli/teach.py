"""`bgsub teach`: a colour model from pictures with masks, or labels from folders of examples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from bgsub_app.cli.flags import Switch
from bgsub_app.cli.terminal import progress_bar, say
from bgsub_app.errors import OutputError, SettingsError, SourceError
from bgsub_app.settings import Settings
from bgsub_app.storage import check_replaceable

# Of each class in each picture, so that a folder of photographs fits in memory.
_MOST_PIXELS = 100_000
_FOLDS = 5  # of the cross-validation that tells the user how well the labels were learned

_ColorKind = Literal["gaussian", "mixture", "logistic"]


def teach(
    *paths: Path,
    out: Path,
    kind: Annotated[_ColorKind | None, Parameter(show_default=False)] = None,
    detector: Annotated[bool | None, Parameter(show_default=False)] = None,
    detector_model: Annotated[str | None, Parameter(show_default=False)] = None,
    overwrite: Switch = False,
) -> None:
    """Teach a colour from pictures with masks, or labels from folders of example pictures.

    Parameters
    ----------
    paths
        For a colour: PICTURE MASK, as often as you like, or a folder of each with the same names.
        In a mask, white is "this", black is "not this", and mid grey is left out.
        For labels: a folder for each label, named after it, or one folder that holds those.
    out
        MODEL.json for a colour, which --color-model then takes; LABELS.npz for labels, which --labels takes.
    kind
        For a colour: one Gaussian for each class, a mixture for each (the default), or a logistic regression.
    detector
        For labels: learn from a pretrained model's features. It is the default with the extra `detect`.
    detector_model
        That model's name or folder, if it is not the default.
    overwrite
        Replace an earlier model of the same sort. No other file is ever replaced.
    """
    is_paired, is_archive = not len(paths) % 2, out.suffix.lower() == ".npz"
    if paths and not any(path.is_file() for path in paths) and (is_archive or not is_paired):
        if kind:
            raise SettingsError("--kind: is for a colour; labels are always learned by factor analysis")
        _teach_labels(paths, out, overwrite, detector, detector_model)
    elif paths and is_paired:
        try:
            _teach_color(paths, out, kind or "mixture", overwrite)
        except SourceError as error:
            hint = "; to teach labels from folders of examples, use --out LABELS.npz"
            raise SourceError(f"{error}{hint * all(path.is_dir() for path in paths)}") from None
    else:
        raise SettingsError(
            "give each picture and then its mask: bgsub teach PICTURE MASK --out MODEL.json;"
            " or a folder for each label: bgsub teach FOLDER... --out LABELS.npz"
        )


def _teach_labels(
    folders: Sequence[Path], out: Path, overwrite: bool, detector: bool | None, name: str | None
) -> None:
    import numpy as np

    from bgsub_app.detection import is_installed, load_detector
    from bgsub_app.labelled.examples import list_examples, read_example
    from bgsub_app.patches.classifier import TrackClassifier
    from bgsub_app.patches.description import describe_picture

    classes = list_examples(folders)
    check_replaceable(out, overwrite, TrackClassifier.load)
    labels = np.array([label for label, paths in classes.items() for _ in paths])
    is_pretrained = bool(name or is_installed()) if detector is None else detector
    try:
        model = load_detector(name or Settings().detector_model) if is_pretrained else None
    except SettingsError as error:
        raise SettingsError(f"{error}; --no-detector teaches without it") from None
    with progress_bar() as bar:
        paths = bar.track([path for each in classes.values() for path in each], description="reading")
        descriptions = np.array(
            [
                describe_picture(each, model.features([each]) if model else None)
                for each in map(read_example, paths)
            ]
        )
    TrackClassifier.fit(descriptions, labels.tolist(), model).save(out)

    right, folds = np.zeros(len(labels), bool), np.arange(len(labels)) % _FOLDS
    for held in (folds == fold for fold in np.unique(folds) if len(labels) > 1):
        others = TrackClassifier.fit(descriptions[~held], labels[~held].tolist(), model)
        right[held] = others.predict(descriptions[held])[0] == labels[held]
    scores = (
        f"{right[labels == label].sum():,} of {len(each):,} {label!r}" for label, each in classes.items()
    )
    say(f"Wrote {out}. Of pictures left out in turn, it recognises {', '.join(scores)}.")


def _teach_color(paths: Sequence[Path], out: Path, kind: _ColorKind, overwrite: bool) -> None:
    import numpy as np

    from bgsub_app.labelled.masks import marked_pixels, paired
    from bgsub_app.model.color import ColorModel
    from bgsub_app.model.color.training import thinned

    pairs = [pair for given in zip(paths[::2], paths[1::2], strict=True) for pair in paired(*given)]
    if os.path.realpath(out) in {os.path.realpath(path) for pair in pairs for path in pair}:
        raise OutputError(f"{out}: is one of the inputs; choose another --out")
    check_replaceable(out, overwrite, ColorModel.load)

    samples, marked = [], np.zeros(2, int)
    with progress_bar() as bar:
        for pair in bar.track(pairs, description="reading"):
            classes = marked_pixels(*pair)
            marked += [len(pixels) for pixels in classes]
            samples.append([thinned(pixels, _MOST_PIXELS) for pixels in classes])
    target, other = map(np.concatenate, zip(*samples, strict=True))
    is_target = np.arange(len(target) + len(other)) < len(target)
    model = ColorModel.fit(np.concatenate([target, other]), is_target, kind)
    model = replace(model, share=float(marked[0] / marked.sum()))
    model.save(out)

    found, confused = (
        np.mean(model.log_ratio(thinned(each, _MOST_PIXELS)[None]) > 0) for each in (target, other)
    )
    say(
        f"Wrote {out}. At an even prior it takes {found:.1%} of the {marked[0]:,} pixels of 'this',"
        f" and {confused:.1%} of the {marked[1]:,} of 'not this'."
    )
