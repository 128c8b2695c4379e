"""A JSON Schema of the canonical file in its portable form, from the model and the canonical dialect."""

import json
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from mcplumb_installer.clients.canonical import CANONICAL, DETAILS, DIALECT, DISABLED, UNSHARED, details_of
from mcplumb_installer.clients.dialect import REMOTE_ONLY, STDIO_ONLY
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools
from mcplumb_installer.values import Ref, Value, value

Schema = dict[str, Any]

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}
_HINTS = get_type_hints(Server)
_DESCRIPTIONS = {
    "command": "The program to start, without its arguments.",
    "env": "Variables to set for the server.",
    "cwd": "The folder to start it in, from the project's root.",
    "headers_helper": "A shell command that prints more headers as JSON.",
    "timeout": "How long a tool call may take, in milliseconds.",
    "scopes": "OAuth scopes, with spaces between.",
    "callback_port": "The port that a sign-in returns to. With a clientId, at http://localhost:PORT/callback.",
    "redirect_uri": "The whole address that a sign-in returns to, as the OAuth app registered it.",
    "grant_type": "client_credentials, for a client that signs in as itself, with no browser.",
    "protocol": "The protocol version to speak, or auto.",
    "exposure": "How the server's tools are offered to the model.",
    "tool_exposure": "The exposure of single tools, by name or * pattern. A name decides, then the first pattern.",
}
# A server with everything that the entry itself has no place for.
_DETAILED = Server(
    "auto",
    url=value(Ref("key", "input")),
    env_file=value(".env"),
    startup_timeout=1000,
    origin="builtin:fetch",
    receipt={"version": "1"},
    secrecy={"CODE": "secret"},
    only_clients=("codex",),
    launcher=True,
    stand_in=True,
    enabled=False,
    shared=False,
    policy=ToolPolicy(ask_first=Tools.named(["delete"])),
    extras={"codex": {"required": True}},
)


def text() -> str:
    servers = {"type": "object", "additionalProperties": {"$ref": "#/$defs/server"}}
    details = {key: {"type": _JSON_TYPES[type(detail)]} for key, detail in details_of(_DETAILED).items()}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Written by scripts/generate-docs.",
        "title": "mcplumb's canonical config",
        "type": "object",
        "not": {"required": ["servers"], "not": {"required": list(CANONICAL.container)}},
        "$defs": {"server": _server()},
    }
    _put(schema, CANONICAL.container, servers)
    _put(schema, DISABLED, servers | {"description": "Servers that are turned off."})
    _put(schema, UNSHARED, servers | {"description": "Servers that only the clients chosen for them get."})
    _put(schema, DETAILS, {"type": "object", "additionalProperties": {"type": "object", "properties": details}})
    return json.dumps(schema, indent=2) + "\n"


def _server() -> Schema:
    """Other keys are allowed, since Claude Code reads the same entry and has some of its own."""
    schema: Schema = {"type": "object", "properties": {"type": {"enum": list(DIALECT.types.values())}}}
    for field, key in DIALECT.keys.items():
        member = _of(str if field == "scopes" and DIALECT.scopes_as_text else _HINTS[field])
        _put(schema, key.split("."), member | ({"description": _DESCRIPTIONS[field]} if field in _DESCRIPTIONS else {}))
    for key, on in (("enabled", True), ("disabled", False)):
        _put(schema, [key], {"const": on, "description": "Clients ignore this. Use `mcp disable` instead."})

    def without(fields: tuple[str, ...]) -> Schema:
        return {DIALECT.keys[field].partition(".")[0]: False for field in fields if field in DIALECT.keys}

    remote = [name for transport, name in DIALECT.types.items() if transport != "stdio"]
    return schema | {
        "if": {"required": ["type"], "properties": {"type": {"enum": remote}}},
        "then": {"required": [DIALECT.keys["url"]], "properties": without(STDIO_ONLY)},
        "else": {"required": [DIALECT.keys["command"]], "properties": without(REMOTE_ONLY)},
    }


def _of(hint: Any) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint == Value:
        return {"type": "string", "$comment": "It may hold ${NAME} and ${NAME:-default}."}
    if origin in (Union, UnionType):
        (present,) = set(arguments) - {NoneType}
        return _of(present)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is tuple:
        return {"type": "array", "items": _of(arguments[0])}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": _of(arguments[1])}
    return {"type": _JSON_TYPES[hint]} | ({"minimum": 0} if hint is int else {})


def _put(schema: Schema, keys: Any, member: Schema) -> None:
    *parents, last = keys
    for key in parents:
        schema = schema.setdefault("properties", {}).setdefault(key, {"type": "object"})
    schema.setdefault("properties", {})[last] = member
