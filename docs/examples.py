"""Runs a page's examples in the working folder, as its reader would.

| Block | What is done |
|---|---|
| `python` | It is run. Comments after its `print` calls state what they print |
| `console` | Each `$ bgsub` line is run. The other lines state what it prints; `...` is any text |
| `toml` | It is saved, if its first line is a comment with a file's name |
"""

import io
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from bgsub_app.cli import main


class Outcome(NamedTuple):
    """What the page says that an example prints, and what it printed."""

    stated: str
    printed: str


def blocks(page: Path) -> list[tuple[str, str]]:
    """The language and the text of each example."""
    return re.findall(r"^```(python|console|toml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def follow(page: Path, bgsub: Callable[[Sequence[str]], int] = main) -> Iterator[Outcome]:
    """Run the examples in order. A tutorial's share their variables; a reference page's each stand alone."""
    shared: dict[str, Any] = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "python":
            with redirect_stdout(printed := io.StringIO()):
                exec(compile(code, page.name, "exec"), shared if is_tutorial(page) else dict(shared))
            stated = "\n".join(re.findall(r"print\(.*\)  # (.*)", code))
            yield Outcome(stated.replace(", then ", "\n"), printed.getvalue())
        elif language == "console":
            for command, stated in re.findall(r"^\$ bgsub (.*)\n((?:[^$].*\n)*)", code, re.M):
                with redirect_stderr(printed := io.StringIO()):
                    status = bgsub(shlex.split(command, comments=True))
                assert status == 0, f"bgsub {command}\n{printed.getvalue()}"
                yield Outcome(stated, printed.getvalue())
        elif name := re.match(r"# (\S+\.toml)\n", code):
            Path(name[1]).write_text(code, encoding="utf-8")


def is_tutorial(page: Path) -> bool:
    return page.parent.name == "tutorials"
