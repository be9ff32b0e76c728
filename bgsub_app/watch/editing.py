"""Changing what is drawn on one camera in the text of a cameras file, and nothing else in it."""

import tomllib
from collections.abc import Mapping
from typing import Any

import tomlkit
from pydantic import BaseModel
from tomlkit.items import AoT, Comment, Item, Table, Whitespace

_BYTE_ORDER_MARK = "\ufeff"


def edited(text: str, camera: int, changes: Mapping[str, BaseModel | tuple[BaseModel, ...] | None]) -> str:
    """The text with these settings in the camera at that place. Raises ValueError if that went wrong."""
    plain = text.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")
    document: Any = tomlkit.parse(plain if plain.endswith("\n") else f"{plain}\n")
    expected, table = tomllib.loads(plain), document["cameras"][camera]
    is_inline = not isinstance(table, Table)
    heading = [] if is_inline else _take_trailing(table)  # such lines speak of the next camera
    for key, new in changes.items():
        values = (
            [_values(shape) for shape in new] if isinstance(new, tuple) else _values(new) if new else False
        )
        expected["cameras"][camera][key] = values
        if is_inline:
            table[key] = tomlkit.value(_inline(values))
        else:
            _assign(table, key, values)
    for item in heading:
        _last_table(table).add(item)
    result = tomlkit.dumps(document)
    if tomllib.loads(result) != expected:
        raise ValueError("the edit changed something else")
    result = result.replace("\n", "\r\n") if "\r\n" in text else result
    return _BYTE_ORDER_MARK + result if text.startswith(_BYTE_ORDER_MARK) else result


def _values(shape: BaseModel) -> dict[str, Any]:
    return shape.model_dump(mode="json", exclude_defaults=True)


def _inline(values: object) -> str:
    holder = tomlkit.array()
    holder.append(values)
    return holder[0].as_string() if values else tomlkit.item(values).as_string()


def _assign(table: Table, key: str, values: Any) -> None:
    """A zone, line or scale that was there keeps its table, and so its comments."""
    old = table.get(key)
    if isinstance(old, Table) and values:
        _update(old, values)
        return
    if isinstance(old, AoT) and values:
        named = {shape["name"]: shape for shape in old}
        shapes, values = values, tomlkit.aot()
        for shape in shapes:
            values.append(_update(named.get(shape["name"], tomlkit.table()), shape))
    table.pop(key, None)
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
