"""Alerts as runs of the user's program. No shell is involved, so no value can become a command."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from bgsub_app.alerts.alert import Alert
from bgsub_app.alerts.receivers import NotRepeatable, Receivers, Refused
from bgsub_app.errors import SettingsError

LONGEST_RUN_SECONDS = 60.0  # after which the program is ended, so that the next alert can go
_FIELD = re.compile(rf"\{{({'|'.join(Alert.model_fields)})\}}")
_SHELL_SCRIPTS = ".bat", ".cmd"  # Windows hands these to its shell, arguments and all


class Command:
    """Runs a program with each field of an alert as `{name}` in its arguments and as `BGSUB_NAME`."""

    name = "command"

    def __init__(self, receivers: Receivers) -> None:
        program, *self._arguments = receivers.command
        self._folder = (receivers.folder or Path()).absolute()
        found = shutil.which(str(self._folder / program) if Path(program).name != program else program)
        if not found:
            raise SettingsError(f"command: {program}: there is no such program, or it may not be run")
        if sys.platform == "win32" and found.lower().endswith(_SHELL_SCRIPTS) and self._arguments:
            raise SettingsError(f"command: {program}: gets no arguments; it can read BGSUB_CAMERA and so on")
        self._program = os.path.abspath(found)  # noqa: PTH100 (a link keeps its name)
        secret = {name.upper() for name in receivers.secret_variables}  # Windows ignores their case
        self._environment = {name: value for name, value in os.environ.items() if name.upper() not in secret}

    def send(self, alert: Alert) -> None:
        values = alert.as_text()
        try:
            status = subprocess.run(
                [
                    self._program,
                    *(_FIELD.sub(lambda name: values[name[1]], word) for word in self._arguments),
                ],
                env=self._environment | {f"BGSUB_{name.upper()}": value for name, value in values.items()},
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # ours is for --json-lines
                timeout=LONGEST_RUN_SECONDS,
                start_new_session=True,  # so that Ctrl-C spares the last alerts
            ).returncode
        except subprocess.TimeoutExpired:
            raise NotRepeatable(f"it had not ended after {LONGEST_RUN_SECONDS:.0f} s") from None
        except OSError as error:
            raise Refused(error.strerror) from None
        if status:
            raise Refused(f"it ended with status {status}")

    def close(self) -> None:
        """A program that is running is left to finish."""
