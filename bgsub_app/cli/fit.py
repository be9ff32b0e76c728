"""`bgsub fit`: context weights from labelled sequences."""

from functools import partial
from math import isnan
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from bgsub_app.cli.flags import NO_FLAGS, SettingsFlags, Switch
from bgsub_app.cli.terminal import Status, printable, progress_bar, say
from bgsub_app.errors import OutputError, SettingsError

if TYPE_CHECKING:
    from bgsub_app.fitting import Training


def fit(
    *folders: str,
    out: Path,
    leave_one_out: Switch = False,
    overwrite: Switch = False,
    flags: SettingsFlags = NO_FLAGS,
) -> Status:
    """Adapt the model to labelled sequences. Use the result with --weights.

    Parameters
    ----------
    folders
        Searched for sequences: input.mp4 with labels.npz, or CDnet's layout.
    out
        The JSON file to write.
    leave_one_out
        Also print each sequence's F-measure under weights fitted on all the others.
    overwrite
        Replace an earlier file of weights.
    """
    from bgsub_app.fitting import Training
    from bgsub_app.labelled import find_sequences
    from bgsub_app.model.weights import Weights
    from bgsub_app.storage import check_replaceable

    settings = flags.resolve()
    sequences = find_sequences(*folders)
    if len(sequences) < 1 + leave_one_out:
        raise SettingsError("name folders with labelled sequences: at least one, or two for --leave-one-out")
    check_replaceable(out, overwrite, Weights.load)
    if not out.parent.is_dir():
        raise OutputError(f"{out}: its folder does not exist")
    training = Training(sequences, settings)
    with progress_bar() as bar:
        training.collect(partial(bar.advance, bar.add_task("sampling", total=len(sequences))))
    training.weights().save(out)
    say(f"Wrote {out}")
    if leave_one_out:
        _print_left_out(training)
    problems = [f"{each.spec}: {problem}" for each in sequences for problem in each.problems]
    for problem in problems:
        say(problem)
    return Status.INCOMPLETE if problems else Status.DONE


def _print_left_out(training: "Training") -> None:
    from bgsub_app.evaluation import OURS, score

    scores = []
    with TemporaryDirectory() as folder:
        settings = training.settings.replace(weights=f"{folder}/weights.json", refine=True)
        for sequence in training.sequences:
            training.weights(without=sequence).save(f"{folder}/weights.json")
            scores.append(score(sequence, settings, peers=()).counts[OURS].f_measure)
            print(f"{scores[-1]:.3f}  {printable(sequence.name)}", flush=True)
    print(f"{fmean(each for each in scores if not isnan(each)):.3f}  mean")
