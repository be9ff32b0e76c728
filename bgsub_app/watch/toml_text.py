"""Changing the text of a cameras file, so that its comments, layout and other values stay.

Each function raises ValueError, rather than return a text that says anything but what was meant.
"""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import AoT, Comment, Item, Table, Whitespace

_BYTE_ORDER_MARK = "\ufeff"
# Matches the first table with the comments above it, or else the end of the text.
_FIRST_TABLE = re.compile(r"(?m)^(?:[ \t]*\n)*(?:[ \t]*#.*\n)*[ \t]*\[\[? *[A-Za-z]|\Z")


def values_in(text: str) -> dict[str, Any]:
    return tomllib.loads(_plain(text))


def with_keys(text: str, changes: Mapping[str, Any]) -> str:
    """The text with these top-level keys set. None removes a key."""
    document, expected = tomlkit.parse(_plain(text)), values_in(text)
    added = {key: value for key, value in changes.items() if key not in expected and value is not None}
    for key in changes.keys() & expected.keys():
        _assign(document, key, changes[key])
    _merge(expected, changes)
    result = _FIRST_TABLE.sub(lambda table: tomlkit.dumps(added) + table[0], tomlkit.dumps(document), 1)
    return _checked(result, expected, text)


def with_camera_keys(text: str, camera: int, changes: Mapping[str, Any]) -> str:
    """The text with these keys set in the camera of that index. None removes a key."""
    document: Any = tomlkit.parse(_plain(text))
    expected, table = values_in(text), document["cameras"][camera]
    _merge(expected["cameras"][camera], changes)
    if isinstance(table, Table):
        heading = _take_trailing(table)  # such lines speak of the next camera
        for key, value in changes.items():
            _assign(table, key, value)
        for item in heading:
            _last_table(table).add(item)
    else:
        document["cameras"][camera] = _inline(expected["cameras"][camera])
    return _checked(tomlkit.dumps(document), expected, text)


def with_camera(text: str, keys: dict[str, Any]) -> str:
    """The text with one more camera, at the end."""
    document: Any = tomlkit.parse(_plain(text))
    expected = values_in(text)
    expected.setdefault("cameras", []).append(keys)
    if "cameras" not in document or isinstance(document["cameras"], AoT):
        return _checked(f"{_plain(text).rstrip()}\n\n[[cameras]]\n{tomlkit.dumps(keys)}", expected, text)
    document["cameras"].append(_inline(keys))
    return _checked(tomlkit.dumps(document), expected, text)


def without_camera(text: str, camera: int) -> str:
    """The text without the camera of that index. The comments before and after that camera stay."""
    document: Any = tomlkit.parse(_plain(text))
    expected, cameras = values_in(text), document["cameras"]
    trailing = _take_trailing(cameras[camera]) if isinstance(cameras, AoT) else []
    heading = "".join(item.as_string() for item in trailing)
    del cameras[camera], expected["cameras"][camera]
    if camera < len(cameras):
        cameras[camera].trivia.indent = heading + cameras[camera].trivia.indent
        heading = ""
    if not cameras:
        del document["cameras"], expected["cameras"]
    return _checked(tomlkit.dumps(document) + heading, expected, text)


def _plain(text: str) -> str:
    return text.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n").removesuffix("\n") + "\n"


def _checked(result: str, expected: dict[str, Any], original: str) -> str:
    """The result, with the original's line ends and byte order mark."""
    if tomllib.loads(result) != expected:
        raise ValueError("the edit changed something else")
    result = result.replace("\n", "\r\n") if "\r\n" in original else result
    return _BYTE_ORDER_MARK + result if original.startswith(_BYTE_ORDER_MARK) else result


def _merge(values: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        values[key] = value
        if value is None:
            del values[key]


def _inline(values: dict[str, Any]) -> Item:
    holder = tomlkit.array()
    holder.append(values)
    return tomlkit.value(holder[0].as_string())


def _assign(table: Table | tomlkit.TOMLDocument, key: str, values: Any) -> None:
    """A value, zone, line or scale that was there keeps its place, and so its comments."""
    old = table.get(key)
    if isinstance(old, Table) and values:
        _update(old, values)
        return
    if isinstance(old, AoT) and values:
        named = {shape["name"]: shape for shape in old}
        shapes, values = values, tomlkit.aot()
        for shape in shapes:
            values.append(_update(named.get(shape["name"], tomlkit.table()), shape))
    if values is None or any(isinstance(each, list | dict) for each in (old, values)):
        table.pop(key, None)  # tables must come after plain values
    if values is not None:
        table[key] = values


def _update(table: Table, values: dict[str, Any]) -> Table:
    for key in table.keys() - values.keys():
        del table[key]
    for key, value in values.items():
        if table.get(key) != value:
            table[key] = value
    return table


def _last_table(table: Table) -> Table:
    last = table.value.body[-1][1]
    last = last[-1] if isinstance(last, AoT) else last
    return _last_table(last) if isinstance(last, Table) else table


def _take_trailing(table: Table) -> list[Comment | Whitespace]:
    body: list[tuple[Any, Item]] = _last_table(table).value.body
    taken: list[Comment | Whitespace] = []
    while isinstance(last := body[-1][1], Comment | Whitespace):
        taken.insert(0, last)
        body.pop()
    return taken
