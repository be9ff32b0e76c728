"""Delivering alerts. Each receiver has its own thread, so a slow receiver holds up nothing else."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from threading import Condition, Thread
from typing import Self

from bgsub_app.alerts.alert import Alert
from bgsub_app.alerts.command import Command
from bgsub_app.alerts.receivers import Busy, NotRepeatable, Receiver, Receivers, cause_of
from bgsub_app.alerts.webhook import Webhook
from bgsub_app.errors import SettingsError
from bgsub_app.outputs.text import counted

MOST_WAITING = 1000  # alerts for one receiver: a busy night, in half a megabyte
FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 15.0  # the wait doubles up to this
MOST_REFUSALS = 3  # of one alert
LONGEST_TRYING_SECONDS = 3600.0  # for one alert, so that none can block the others for good
CLOSE_SECONDS = 5.0  # for delivering the queued alerts at a stop


class Delivery:
    """A bounded queue in front of one receiver. Alerts go in order; when it is full, the oldest is lost.

    Attributes
    ----------
    lost
        How many alerts have been given up.
    """

    def __init__(self, receiver: Receiver, say: Callable[[str], object]) -> None:
        self._receiver, self._say = receiver, say
        self._waiting: deque[Alert] = deque(maxlen=MOST_WAITING)
        self._current: Alert | None = None
        self._changed = Condition()
        self._is_closing = self._is_closed = False
        self._fault = ""
        self.lost = self._told = 0
        Thread(target=self._work, name=f"bgsub-{receiver.name}", daemon=True).start()

    def put(self, alert: Alert) -> None:
        with self._changed:
            self.lost += len(self._waiting) == self._waiting.maxlen
            self._waiting.append(alert)
            self._changed.notify_all()

    def close(self, deadline: float) -> None:
        """Go on delivering until the monotonic clock reads `deadline`, and then say what was lost."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not (self._waiting or self._current), deadline - time.monotonic())
            self.lost += len(self._waiting) + bool(self._current)
            self._is_closed = True
            self._changed.notify_all()
        self._receiver.close()
        if self.lost:
            cause = self._fault and f": {self._fault}"
            self._say(f"{self._receiver.name}: {counted(self.lost, 'alert')} lost in all{cause}")

    def _work(self) -> None:
        while True:
            with self._changed:
                self._current = None
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed:
                    return
                alert = self._current = self._waiting.popleft()
            self._deliver(alert)

    def _deliver(self, alert: Alert) -> None:
        wait, refusals, began = FIRST_RETRY_SECONDS, 0, time.monotonic()
        while not self._is_closed:
            try:
                self._receiver.send(alert)
            except Exception as error:
                refusals += not isinstance(error, OSError)
                is_late = time.monotonic() - began > LONGEST_TRYING_SECONDS
                is_lost = is_late or refusals >= MOST_REFUSALS or isinstance(error, NotRepeatable)
                with self._changed:
                    self.lost += is_lost and not self._is_closed
                self._tell(cause_of(error), is_lost)
                self._pause(0 if is_lost else wait, error.seconds if isinstance(error, Busy) else 0)
                if is_lost:
                    return
                wait = min(2 * wait, LONGEST_RETRY_SECONDS)
            else:
                self._tell("")
                return

    def _pause(self, seconds: float, asked: float) -> None:
        """A stop shortens the wait of `seconds`, but not the wait that the receiver has `asked` for."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed, min(asked, LONGEST_TRYING_SECONDS))
            if self._is_closing:
                self._changed.wait_for(lambda: self._is_closed, min(seconds, FIRST_RETRY_SECONDS) - asked)
            else:
                self._changed.wait_for(lambda: self._is_closing, seconds - asked)

    def _tell(self, fault: str, is_given_up: bool = False) -> None:
        """Tell the user of a new fault, a recovery, or newly lost alerts."""
        name, lost = self._receiver.name, self.lost
        if self._is_closed:
            return
        if fault != self._fault:
            sequel = "" if is_given_up else "; retrying"
            self._say(f"{name}: {fault}{sequel}" if fault else f"{name}: takes alerts again")
        if lost > self._told:
            self._say(f"{name}: {counted(lost - self._told, 'alert')} lost")
        self._fault, self._told = fault, lost


class Dispatcher:
    """Sends each alert to all receivers. Use it in a `with` block, whose end delivers the last ones.

    Parameters
    ----------
    cameras
        The names in the alerts to come.
    say
        Takes a line, from any thread, when a receiver fails or recovers and when alerts are lost.

    Raises
    ------
    SettingsError
        If the command or the MQTT client is not installed.
    """

    def __init__(self, receivers: Receivers, cameras: Sequence[str], say: Callable[[str], object]) -> None:
        self._deliveries = [Delivery(receiver, say) for receiver in open_receivers(receivers, cameras)]

    @property
    def lost(self) -> int:
        return sum(delivery.lost for delivery in self._deliveries)

    def send(self, alert: Alert) -> None:
        """Queue an alert for every receiver. Any thread may call this, and it never blocks."""
        for delivery in self._deliveries:
            delivery.put(alert)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        deadline = time.monotonic() + CLOSE_SECONDS
        for delivery in self._deliveries:
            delivery.close(deadline)


def open_receivers(receivers: Receivers, cameras: Sequence[str], is_test: bool = False) -> list[Receiver]:
    """A sender for each receiver. Raises SettingsError if the command or the MQTT client is missing."""
    opened: list[Receiver] = [Webhook(receivers.webhook)] if receivers.webhook else []
    if receivers.command:
        opened.append(Command(receivers))
    if receivers.mqtt:
        try:
            from bgsub_app.alerts.mqtt import Mqtt
        except ImportError:
            raise SettingsError(
                'mqtt: needs the extra `mqtt`: in the clone of bgsub, pip install ".[mqtt]"'
            ) from None
        opened.append(Mqtt(receivers.mqtt, cameras, is_test))
    return opened
