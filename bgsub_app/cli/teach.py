"""`bgsub teach`: a colour model from pictures with masks."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from bgsub_app.cli.terminal import progress_bar, say
from bgsub_app.errors import OutputError, SettingsError
from bgsub_app.storage import check_replaceable

# Of each class in each picture, so that a folder of photographs fits in memory.
_MOST_PIXELS = 100_000


def teach(
    *paths: Path,
    out: Path,
    kind: Literal["gaussian", "mixture", "logistic"] = "mixture",
    overwrite: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
) -> None:
    """Teach a colour from pictures with masks.

    Parameters
    ----------
    paths
        PICTURE MASK, as often as you like, or a folder of pictures and a folder of masks with the same names.
        In a mask, white is "this", black is "not this", and mid grey is left out.
    out
        The file for the model, which --color-model then takes.
    kind
        One Gaussian for each class, a mixture for each, or a logistic regression.
    overwrite
        Replace an earlier colour model. No other file is ever replaced.
    """
    if not paths or len(paths) % 2:
        raise SettingsError("give each picture and then its mask: bgsub teach PICTURE MASK --out MODEL.json")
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
