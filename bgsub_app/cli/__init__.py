"""The `bgsub` command. A command's module is imported only when it is used, so `--help` is quick."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter, UnknownCommandError

from bgsub_app.cli.no_console import reporting_in_dialog
from bgsub_app.cli.terminal import (
    Status,
    drop_stdout,
    hide_secrets_in_tracebacks,
    is_closed_pipe,
    prepare_streams,
    say,
)
from bgsub_app.errors import BgsubError, SettingsError

_COMMANDS = {
    "gui": "Open the window. This is also what `bgsub` alone does.",
    "run": "Find the events in one video, camera or stream, and save a report.",
    "batch": "Do the same for every video in a folder.",
    "watch": "Watch several cameras, and send alerts.",
    "review": "Open the results of a run, a batch or a watch in the window.",
    "report": "Make the page and the measures again from stored results.",
    "teach": "Teach a colour from a picture and its mask, or labels from folders of pictures.",
    "evaluate": "Measure accuracy on labelled sequences.",
    "fit": "Fit the context weights to labelled sequences.",
    "trust": "Trust one camera's, webhook's or broker's own certificate.",
    "bench": "Time the models beside OpenCV's.",
}

app = App(
    name="bgsub",
    help="Real-time video background subtraction with real probabilities.",
    help_format="plaintext",
    version=lambda: version("bgsub-app"),
    default_parameter=Parameter(negative_iterable=()),
    result_action="return_value",
)
for _order, (_name, _text) in enumerate(_COMMANDS.items()):
    app.command(f"{__name__}.{_name}:{_name}", name=_name, help=_text, sort_key=_order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return the exit status."""
    if arguments is None:
        hide_secrets_in_tracebacks()
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # between small products, its threads only spin
        atexit.register(gc.freeze)  # searching the libraries for garbage would delay the exit
    tokens = list(sys.argv[1:] if arguments is None else arguments) or ["gui"]
    if tokens[0] not in _COMMANDS and os.path.exists(tokens[0]):  # noqa: PTH110
        tokens.insert(0, "gui")  # as from a file manager's "Open with"
    return reporting_in_dialog(lambda: _run(tokens)) if tokens[0] == "gui" else _run(tokens)


def _run(tokens: list[str]) -> int:
    prepare_streams()
    try:
        status = app(tokens, print_error=False, exit_on_error=False)
        print(end="", flush=True)
        return int(status or Status.DONE)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        drop_stdout()
        return Status.FAILED
    except UnknownCommandError:
        say(f"start with a command, as in `bgsub run SOURCE --out FOLDER`; they are {', '.join(_COMMANDS)}")
        return Status.WRONG_USAGE
    except CycloptsError as error:
        say(" ".join(str(error).split()))
        return Status.WRONG_USAGE
    except BgsubError as error:
        say(str(error))
        return Status.WRONG_USAGE if isinstance(error, SettingsError) else Status.FAILED
