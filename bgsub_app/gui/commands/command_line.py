"""The `bgsub run` command that does what the window is doing."""

from bgsub_app.player import Request
from bgsub_app.settings import Settings
from bgsub_app.shell import quote_command


def command_line(request: Request, settings: Settings | str, model_file: str | None) -> str:
    """`settings` is given as flags, or is the name of a file that holds them. A password is left out."""
    words = ["bgsub", "run", request.name, "--out", "results", "--save", "masks", "overlay"]
    if request.fps:
        words += ["--fps", str(request.fps)]
    if request.resolution:
        words += ["--resolution", "{}x{}".format(*request.resolution)]
    if model_file:
        words += ["--load-model", model_file]
    if isinstance(settings, str):
        words += ["--settings", settings]
    else:
        for key, value in settings.model_dump(exclude_defaults=True).items():
            flag = key.replace("_", "-")
            if isinstance(value, bool):
                words.append(f"--{'' if value else 'no-'}{flag}")
            else:
                for each in value if isinstance(value, tuple) else [value]:
                    words += [f"--{flag}", str(each)]
    return quote_command(words)
