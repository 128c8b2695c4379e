"""The parts of a message that the stateless era repeats in HTTP headers, for the sake of proxies."""

import re
from base64 import b64encode
from collections.abc import Iterator

from mcplumb_verifier.protocol import Json, dig, encode

TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"  # What a header's name may be.

Marks = dict[str, tuple[str, ...]]  # For each header, the path of the argument that it repeats.

_MARK = "x-mcp-header"
_NAMING_PARAMS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


def mirrored(message: Json, marks: Marks) -> dict[str, str]:
    """The headers that repeat a message's method, its subject and its marked arguments."""
    values = {"Mcp-Method": message["method"]}
    if param := _NAMING_PARAMS.get(message["method"]):
        values["Mcp-Name"] = dig(message, "params", param)
    for header, path in marks.items():
        values[f"Mcp-Param-{header}"] = dig(message, "params", "arguments", *path)
    return {name: _as_header(value) for name, value in values.items() if value is not None}


def marks_in(schema: object) -> Marks | None:
    """The arguments that a tool wants repeated, or None if it asks wrongly and so may not be offered."""
    marks: Marks = {}
    for path, marked in _marked(schema):
        header = marked[_MARK]
        if not path or marked.get("type") not in ("string", "integer", "boolean"):
            return None
        if not isinstance(header, str) or not re.fullmatch(TOKEN, header):
            return None
        if any(header.lower() == taken.lower() for taken in marks):
            return None
        marks[header] = path
    return marks


def _marked(root: object) -> Iterator[tuple[tuple[str, ...] | None, Json]]:
    """Each marked subschema with its path, which is None once anything but `properties` leads there."""
    pending: list[tuple[tuple[str, ...] | None, object]] = [((), root)]  # JSON can nest deeper than Python recurses.
    while pending:
        path, schema = pending.pop()
        if isinstance(schema, list):
            pending += [(None, item) for item in schema]
        elif isinstance(schema, dict):
            for keyword, value in schema.items():
                if keyword == _MARK:
                    yield path, schema
                elif keyword == "properties" and isinstance(value, dict):
                    for name, inner in value.items():
                        inner_path = None if path is None else (*path, name)
                        pending.append((inner_path, inner))
                elif keyword not in ("const", "default", "enum", "examples"):  # These hold data, not schemas.
                    pending.append((None, value))


def _as_header(value: object) -> str:
    text = value if isinstance(value, str) else encode(value).decode()
    looks_encoded = text.startswith("=?base64?") and text.endswith("?=")
    if text.isascii() and text.isprintable() and text == text.strip() and not looks_encoded:
        return text
    return f"=?base64?{b64encode(text.encode(errors='replace')).decode()}?="
