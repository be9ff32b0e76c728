"""Writes docs/settings.md from the fields of `Settings`.

python docs/make_settings.py
"""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

from bgsub_app import Settings
from bgsub_app.model.preprocessing import WORKING_AREA
from bgsub_app.presets import PRESETS

PAGE = Path(__file__).with_name("settings.md")

INTRODUCTION = f"""\
# Settings

<!-- Made by docs/make_settings.py. -->

The defaults are meant for all footage. Each setting is a keyword of `Subtractor` and `Settings`, a control
in the window, a key in a [settings file](formats.md) and, unless it is drawn, a flag: `learning_rate` is
`--learning-rate`.

Time and memory grow with the working size, which is `scale` times the input's. Unset, that size has at most
{WORKING_AREA:,} pixels: 640x360 for 720p, 1080p and 4K.
"""


def allowed(schema: dict[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if schema.get("title") == "Detector Model":
        return "a name or a folder"
    if "minimum" in schema:
        return f"{schema['minimum']:,} to {schema['maximum']:,}"
    return {"boolean": "`true`, `false`", "string": "a file", "array": "a list"}.get(
        schema.get("type"), "a table"
    )


def shown(value: object) -> str:
    if value is None or value == []:
        return "unset"
    return (
        f"`{value:f}".rstrip("0").rstrip(".") + "`" if isinstance(value, float) else f"`{json.dumps(value)}`"
    )


def page() -> str:
    lines = [INTRODUCTION]
    fields = Settings.model_json_schema()["properties"].items()
    for group, members in groupby(fields, lambda field: field[1]["group"]):
        lines += [f"## {group}\n", "| Setting | Default | Allowed | Meaning |", "|---|---|---|---|"]
        lines += [
            f"| `{name}` | {shown(each['default'])} | {allowed(each)} | {each['description']} |"
            for name, each in members
        ]
        lines.append("")
    lines += [
        "## Presets\n",
        "`--preset NAME` changes a few settings. All [figures](accuracy.md) are for the defaults.\n",
        "| Preset | Changes |",
        "|---|---|",
    ]
    for name, changes in PRESETS.items():
        lines.append(f"| {name} | {', '.join(f'`{key}` {shown(value)}' for key, value in changes.items())} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
