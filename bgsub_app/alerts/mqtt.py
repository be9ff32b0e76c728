"""Alerts as messages to an MQTT broker."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from threading import Condition
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from bgsub_app.alerts.alert import Alert
from bgsub_app.alerts.discovery import Topics
from bgsub_app.alerts.receivers import cause_of, explained, split_address
from bgsub_app.errors import SettingsError
from bgsub_app.sources.network.trust import Server

PORTS = {"mqtt": 1883, "mqtts": 8883}
TIMEOUT_SECONDS = 10.0  # for the broker to take one alert
KEEPALIVE_SECONDS = 30  # the broker drops a client that is silent for 1.5 times as long
LONGEST_RETRY_SECONDS = 10  # between attempts to connect
_STATES = {
    "start": ("motion", "ON"),
    "end": ("motion", "OFF"),
    "online": ("online", "ON"),
    "offline": ("online", "OFF"),
}


class Mqtt:
    """A lasting connection. Each reconnection publishes all states again, as the broker may have lost them.

    A test publishes no state and leaves no will, so that a watch of the same cameras is not disturbed.
    """

    name = "mqtt"

    def __init__(self, url: str, cameras: Sequence[str], is_test: bool = False) -> None:
        parts = split_address(url)
        prefix = unquote(parts.path).strip("/") or "bgsub"
        if {"+", "#"} & set(prefix):
            raise SettingsError("mqtt: the prefix of the topics may hold neither + nor #")
        topics = self._topics = Topics(prefix, cameras)
        self._retained = {} if is_test else _first_states(topics, cameras)
        self._server = Server.of(url)
        self._changed = Condition()
        self._fault: str | None = "it cannot be reached"
        self._unconfirmed: set[int] = set()
        self._confirmed: set[int] = set()
        self._published = ""  # the id of the last alert; the client itself repeats what is unconfirmed

        client = self._client = Client(CallbackAPIVersion.VERSION2, "" if is_test else _client_id(topics))
        if parts.username:
            client.username_pw_set(unquote(parts.username), parts.password and unquote(parts.password))
        if self._server:
            client.tls_set_context(self._server.context())
        if not is_test:
            client.will_set(topics.running, "OFF", qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_RETRY_SECONDS)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_publish, client.on_connect_fail = self._on_publish, self._on_connect_fail
        client.connect_async(parts.hostname or "", parts.port or PORTS[parts.scheme], KEEPALIVE_SECONDS)
        client.loop_start()

    def send(self, alert: Alert) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: not self._fault, TIMEOUT_SECONDS):
                raise OSError(self._fault)
        if self._published != alert.id:
            self._published = alert.id
            self._publish(alert)
        with self._changed:
            if not self._changed.wait_for(lambda: self._unconfirmed <= self._confirmed, TIMEOUT_SECONDS):
                raise TimeoutError
            self._confirmed.clear()
            self._unconfirmed.clear()

    def close(self) -> None:
        if self._retained and not self._fault:
            self._client.publish(self._topics.running, "OFF", retain=True)
        self._client.disconnect()
        self._client.loop_stop()
        self._client.on_connect = self._client.on_disconnect = self._client.on_publish = None
        self._client.on_connect_fail = None

    def _publish(self, alert: Alert) -> None:
        """The picture and the details go first, so that they are there when the state sets something off."""
        messages: dict[str, str | bytes] = {}
        with suppress(OSError):
            messages |= {"picture": Path(alert.picture).read_bytes()} if alert.picture else {}
        messages["alert"] = alert.model_dump_json()
        if alert.type in _STATES:
            leaf, state = _STATES[alert.type]
            messages[leaf] = self._retained[self._topics.of(alert.camera, leaf)] = state
        for name, payload in messages.items():
            sent = self._client.publish(
                self._topics.of(alert.camera, name), payload, 1, retain=name != "alert"
            )
            self._unconfirmed.add(sent.mid)

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        for topic, payload in () if reason.is_failure else list(self._retained.items()):
            client.publish(topic, payload, retain=True)
        with self._changed:
            self._fault = f"it refused the connection: {str(reason).lower()}" if reason.is_failure else None
            self._changed.notify_all()

    def _on_connect_fail(self, *_: Any) -> None:
        if isinstance(error := sys.exception(), OSError):  # the client calls this while it handles the error
            self._fault = cause_of(explained(error, self._server))

    def _on_disconnect(self, *_: Any) -> None:
        self._fault = self._fault or "the connection was lost"

    def _on_publish(self, _client: Client, _data: Any, message: int, *_: Any) -> None:
        with self._changed:
            self._confirmed.add(message)
            self._changed.notify_all()


def _first_states(topics: Topics, cameras: Sequence[str]) -> dict[str, str]:
    states = dict(topics.discovery())
    for camera in cameras:
        states |= {topics.of(camera, "motion"): "OFF", topics.of(camera, "online"): "ON"}
    return states | {topics.running: "ON"}


def _client_id(topics: Topics) -> str:
    """An id that never changes, so that the broker ends a half-open session at once.

    Otherwise that session's will would later set `running` to OFF. Every broker takes ids of 23 characters.
    """
    return f"bgsub{sha256(topics.running.encode()).hexdigest()}"[:23]
