"""The JSON of a lock. Nobody lays it out by hand, so every edit writes it afresh, the same way on every machine.

`Syntax` says what the public functions do.
"""

import json
from collections.abc import Mapping
from typing import Any

from mcplumb_installer.errors import BadSyntax
from mcplumb_installer.files.syntax import Excerpt, Keys, jsonc

FORMAT_VERSION = 1

_SERVERS_DEPTH = 1  # They are sorted. Each one's own members keep the order that they were given.
_PACKAGE_DEPTH = 6  # A package takes one line, so that a diff has one for each package that moves.


def parse(text: str) -> dict[str, Any]:
    """The format's version is this module's own affair, and no part of the data."""
    data = jsonc.parse(text)
    if not data:
        return data
    version = data.pop("version", None)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BadSyntax("this lock was written by a newer mcplumb", 2, "Upgrade mcplumb.")
    if version != FORMAT_VERSION or not isinstance(data.get("servers", {}), dict):
        raise BadSyntax("this is not a lock that mcplumb wrote", 1, "Restore it, or move it away and run `mcp lock`.")
    return data


def put(text: str, keys: Keys, value: Any) -> str:
    return update(text, keys[:-1], {keys[-1]: value})


def extend(text: str, keys: Keys, new: Mapping[str | int, Any]) -> str:
    return update(text, keys, new)


def excerpts(text: str, keys: Keys) -> Mapping[str | int, Excerpt]:
    return {}


def drop(text: str, keys: Keys) -> str:
    return update(text, keys[:-1], {keys[-1]: None})


def update(text: str, keys: Keys, changes: Mapping[str | int, Any]) -> str:
    data = parse(text)
    parent: Any = data
    for key in keys:
        parent = parent.setdefault(key, {})
    for key, value in changes.items():
        if value is None:
            parent.pop(key, None)
        else:
            parent[key] = value
    if not any(data.values()):
        return ""
    line_end = "\r\n" if "\r\n" in text else "\n"  # As git may have checked it out.
    return (_render({"version": FORMAT_VERSION, **data}, 0) + "\n").replace("\n", line_end)


def _render(value: Any, depth: int) -> str:
    if isinstance(value, dict) and value and depth < _PACKAGE_DEPTH:
        keys = sorted(value) if depth == _SERVERS_DEPTH else value
        return _block("{", [f"{json.dumps(key)}: {_render(value[key], depth + 1)}" for key in keys], "}", depth)
    if isinstance(value, list) and len(value) > 1:
        return _block("[", [json.dumps(item) for item in value], "]", depth)
    return json.dumps(value)


def _block(opening: str, lines: list[str], closing: str, depth: int) -> str:
    indent = "  " * depth
    members = ",\n".join(f"{indent}  {line}" for line in lines)
    return f"{opening}\n{members}\n{indent}{closing}"
