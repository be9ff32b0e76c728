"""The flags that give `run` the alerts of a watch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from bgsub_app.cli.terminal import say
from bgsub_app.urls import redact

if TYPE_CHECKING:
    from bgsub_app.alerts import Alert

_Flag = Annotated[str | None, Parameter(group=Group.create_ordered("Alerts, for a live source"))]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class AlertFlags:
    webhook: _Flag = None
    """An address that gets a POST of JSON as an event starts or ends, and as the camera goes or returns."""
    mqtt: _Flag = None
    """A broker that gets the same, as mqtt://HOST. Home Assistant discovers the camera there."""
    command: _Flag = None
    """A program to run for each, without a shell, as in "notify {type} {picture}"."""
    name: _Flag = None
    """The camera's name in alerts. Without it, the source's."""

    @contextmanager
    def sender(self, source: str) -> Iterator["Callable[[Alert], object] | None"]:
        """What takes each alert, if they are to go anywhere. The last are delivered at the block's end."""
        from bgsub_app.alerts.receivers import Receivers, split_command

        receivers = Receivers(webhook=self.webhook, mqtt=self.mqtt, command=split_command(self.command or ""))
        if not receivers:
            yield None
            return
        from bgsub_app.alerts.delivery import Dispatcher

        name = self.name or redact(source)
        with Dispatcher(receivers, [name], say) as dispatcher:
            yield lambda alert: dispatcher.send(alert.model_copy(update={"camera": name}))


NO_ALERT_FLAGS = AlertFlags()
