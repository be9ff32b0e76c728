"""`python -m bgsub_app.training`: the one command that trains the context network."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import cyclopts
from joblib import Parallel, delayed

from bgsub_app import evaluation
from bgsub_app.errors import BgsubError, SettingsError
from bgsub_app.labelled import Sequence, find_sequences
from bgsub_app.model.context import Context
from bgsub_app.settings import Settings
from bgsub_app.training.rounds import Course, averaged


def train(
    *folders: str,
    work: Path,
    fold: Annotated[tuple[str, ...], cyclopts.Parameter(negative=())] = (),
    seed: int = 0,
    processes: int = 2,
) -> None:
    """Train the context network, and score it on scenes that are left out.

    Parameters
    ----------
    folders
        Searched for labelled sequences of 8 bits and even sides.
    work
        A folder for about 20 GB of examples, each round's network, and the result: network.npz.
    fold
        The names of some sequences, with commas between; one flag for each fold. They are scored live by
        another network, which is trained without them.
    seed
        For all that is random.
    processes
        How many run at once. The result does not depend on it.
    """
    if not find_spec("torch"):
        raise SettingsError("training needs PyTorch: install the extra `train`")
    sequences = {each.name: each for folder in folders for each in find_sequences(folder)}
    folds = [names.split(",") for names in fold]
    if unknown := {name for names in folds for name in names} - sequences.keys():
        raise SettingsError(f"--fold: there is no sequence {min(unknown)!r}")
    groups = [[sequences.pop(name) for name in names if name in sequences] for names in folds]
    course = Course([list(sequences.values()), *groups], work.resolve(), seed, processes)
    networks = []
    for number, network in enumerate(course.networks(), 1):
        networks.append(network)
        network.save(path := work / f"round-{number}.npz")
        print(f"Wrote {path}", flush=True)
    averaged(*networks[-2:]).save(path := work / "network.npz")
    print(f"Wrote {path}", flush=True)
    scored = Parallel(processes, return_as="generator")(
        delayed(_score)(course, group) for group in range(1, len(course.groups))
    )
    for lines in scored:
        print(*lines, sep="\n", flush=True)


def _score(course: Course, group: int) -> list[str]:
    context = Context(course.without(group))
    context.network.save(course.work / f"fold-{group}.npz")

    def line(sequence: Sequence) -> str:
        score = evaluation.score(sequence, Settings(warm_start=False, threads=1), (), context=context)
        figures = score.figures()[evaluation.OURS]
        return f"{sequence.name:16} F {figures['f_measure']:.3f}  ECE {figures['ece']:.3f}"

    return [line(sequence) for sequence in course.groups[group]]


if __name__ == "__main__":
    try:
        cyclopts.run(train)
    except BgsubError as error:
        raise SystemExit(str(error)) from None
