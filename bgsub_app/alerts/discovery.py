"""The MQTT topics of cameras, and the messages by which Home Assistant discovers them.

See https://www.home-assistant.io/integrations/mqtt/#mqtt-discovery.
"""

import json
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from zlib import crc32

DISCOVERY_PREFIX = "homeassistant"


def slug(name: str) -> str:
    """A name as a topic's level. A checksum keeps apart names that differ only in odd characters."""
    plain = re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)
    return plain if plain == name else f"{plain.strip('_')}_{crc32(name.encode()):08x}"


class Topics:
    """The topics below `prefix`. The topic `running` says whether bgsub itself is connected."""

    def __init__(self, prefix: str, cameras: Sequence[str]) -> None:
        self._prefix, self._cameras = prefix, cameras
        self.running = self.of(cameras[0], "running")  # no other bgsub has this camera

    def of(self, camera: str, leaf: str) -> str:
        return f"{self._prefix}/{slug(camera)}/{leaf}"

    def discovery(self) -> Iterator[tuple[str, str]]:
        """Topics and payloads: a device for each camera, with its motion, connection and last picture."""
        for camera in self._cameras:
            device = slug(f"{self._prefix}_{slug(camera)}")
            running = {"topic": self.running, "payload_available": "ON", "payload_not_available": "OFF"}
            shared = {
                "device": {"identifiers": [device], "name": camera, "manufacturer": "bgsub"},
                "origin": {"name": "bgsub", "sw_version": version("bgsub-app")},
                "availability": [running],
            }
            motion = {
                "state_topic": self.of(camera, "motion"),
                "device_class": "motion",
                "json_attributes_topic": self.of(camera, "alert"),
                "availability": [running, running | {"topic": self.of(camera, "online")}],
                "availability_mode": "all",
            }
            online = {"state_topic": self.of(camera, "online"), "device_class": "connectivity"}
            picture = {"image_topic": self.of(camera, "picture"), "content_type": "image/jpeg"}
            for kind, name, entity in (
                ("binary_sensor", "motion", motion),
                ("binary_sensor", "online", online),
                ("image", "picture", picture),
            ):
                names = {"name": name.capitalize(), "unique_id": f"{device}_{name}"}
                yield f"{DISCOVERY_PREFIX}/{kind}/{device}/{name}/config", json.dumps(shared | entity | names)
