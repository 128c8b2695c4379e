"""See through the wrappers that other installers put around a server."""

import json
import re
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from mcplumb_installer.notation import BRACES
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, literal, value

_RUNNERS = ("npx", "npx.cmd", "bunx", "pnpx")
_TRANSPORTS = {"sse-only": "sse", "http-only": "http", "sse-first": "auto", "http-first": "auto"}


def unwrapped(server: Server, platform: str) -> Server:
    """An entry with any option that we do not understand stays as it is, and so keeps working."""
    words = [literal(word) for word in (server.command, *server.args)]
    if words[:2] == ["cmd", "/c"] and words[2:3] and words[2] in _RUNNERS:
        inner = replace(server, command=server.args[1], args=server.args[2:])
        inner = unwrapped(inner, platform)
        return inner if inner.remote or platform != "win32" else server
    start = 0
    if PureWindowsPath(words[0] or "").name in _RUNNERS:
        start = 2 if words[1:2] in (["-y"], ["--yes"]) else 1
    if words[start:] and re.fullmatch(r"mcp-remote(@\S+)?", words[start] or ""):
        return _remote(server, list(server.args[start:])) or server
    return server


def for_any_system(server: Server) -> Server:
    """Without the `cmd /c` and the `.cmd` that people give `npx` on Windows, which a team-mate elsewhere cannot run."""
    words = [literal(word) or "" for word in (server.command, *server.args)]
    relies_on_cmd = any(re.search(r"%\w+%|^[&|<>]", word) for word in words)
    if words[:2] == ["cmd", "/c"] and words[2:3] and words[2] in _RUNNERS and not relies_on_cmd:
        server = replace(server, command=server.args[1], args=server.args[2:])
    if literal(server.command) == "npx.cmd":
        return replace(server, command=value("npx"))
    return server


def _remote(server: Server, arguments: list[Value]) -> Server | None:
    if not arguments or (literal(arguments[0]) or "").startswith("-") or server.env_file:
        return None
    fields: dict[str, Any] = {"transport": "auto", "url": arguments[0], "headers": {}}
    used: set[str] = set()

    def expanded(text: Value) -> Value:
        """mcp-remote itself expands `${NAME}` in a header, from the entry's environment."""
        parts = [piece for part in text for piece in (BRACES.parse(part) if isinstance(part, str) else (part,))]
        used.update(part.name for part in parts if isinstance(part, Ref))
        return value(
            *(piece for p in parts for piece in (server.env.get(p.name, (p,)) if isinstance(p, Ref) else (p,)))
        )

    words = iter(arguments[1:])
    for word in map(literal, words):
        if word in ("--allow-http", "--debug", "--silent"):
            continue
        if word and word.isdecimal():
            fields["callback_port"] = int(word)
            continue
        operand = next(words, ())
        if word == "--header" and operand and isinstance(operand[0], str) and ":" in operand[0]:
            header, _, start = operand[0].partition(":")
            fields["headers"][header] = expanded(value(start.lstrip(), *operand[1:]))
        elif word == "--transport" and literal(operand) in _TRANSPORTS:
            fields["transport"] = _TRANSPORTS[literal(operand) or ""]
        elif word == "--static-oauth-client-metadata" and (given := _strings(operand, "scope")):
            fields["scopes"] = tuple(given["scope"].split())
        elif word == "--static-oauth-client-info" and (given := _strings(operand, "client_id", "client_secret")):
            fields |= {key: value(text) for key, text in given.items()}
        else:
            return None
    if set(server.env) - used:  # Such as a proxy or a certificate, meant for mcp-remote.
        return None
    if "client_id" in fields and "callback_port" in fields:  # The app has registered mcp-remote's own address.
        fields["redirect_uri"] = f"http://localhost:{fields.pop('callback_port')}/oauth/callback"
    return replace(server, command=(), args=(), env={}, cwd=(), **fields)


def _strings(text: Value, *allowed: str) -> dict[str, str]:
    """A JSON object of strings that has only the allowed keys, or else nothing."""
    try:
        found = dict(json.loads(literal(text) or ""))
    except (ValueError, TypeError):
        return {}
    return found if all(key in allowed and isinstance(member, str) for key, member in found.items()) else {}
