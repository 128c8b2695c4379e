"""See through the wrappers that other installers put around a server."""

import json
import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from mcplumb_installer.notation import BRACES
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, literal, value

_RUNNERS = ("npx", "npx.cmd", "bunx", "pnpx")
_TRANSPORTS = {"sse-only": "sse", "http-only": "http", "sse-first": "auto", "http-first": "auto"}


def unwrapped(server: Server, platform: str) -> Server:
    """The server without `mcp-remote`, and without `cmd /c` except where Windows needs that.

    An entry with any option that we do not understand stays as it is, and so keeps working.
    """
    words = _words_of(server)
    if _is_runner_in_cmd(words):
        inner = unwrapped(_without_cmd(server), platform)
        return inner if inner.remote or platform != "win32" else server

    program_at = 0
    if PureWindowsPath(words[0]).name in _RUNNERS:
        program_at = 2 if words[1:2] in (["-y"], ["--yes"]) else 1
    if program_at < len(words) and re.fullmatch(r"mcp-remote(@\S+)?", words[program_at]):
        return _remote(server, list(server.args[program_at:])) or server
    return server


def for_any_system(server: Server) -> Server:
    """Without the `cmd /c` and the `.cmd` that people give `npx` on Windows, which a team-mate elsewhere cannot run."""
    words = _words_of(server)
    relies_on_cmd = any(re.search(r"%\w+%|^[&|<>]", word) for word in words)
    if _is_runner_in_cmd(words) and not relies_on_cmd:
        server = _without_cmd(server)
    if literal(server.command) == "npx.cmd":
        return server._replace(command=value("npx"))
    return server


def _words_of(server: Server) -> list[str]:
    """Its command line, in which a word that holds a reference is empty."""
    return [literal(word) or "" for word in (server.command, *server.args)]


def _is_runner_in_cmd(words: list[str]) -> bool:
    return len(words) > 2 and words[:2] == ["cmd", "/c"] and words[2] in _RUNNERS


def _without_cmd(server: Server) -> Server:
    return server._replace(command=server.args[1], args=server.args[2:])


def _remote(server: Server, arguments: list[Value]) -> Server | None:
    """The remote server that mcp-remote reaches with these arguments. None if anything would be lost."""
    if not arguments or (literal(arguments[0]) or "").startswith("-") or server.env_file:
        return None
    fields: dict[str, Any] = {"transport": "auto", "url": arguments[0], "headers": {}}
    used: set[str] = set()

    def expanded(text: Value) -> Value:
        """mcp-remote itself expands `${NAME}` in a header, from the entry's environment."""
        parts: list[str | Ref] = []
        for part in _with_braces_read(text):
            if isinstance(part, Ref) and part.name in server.env:
                used.add(part.name)
                parts += server.env[part.name]
            else:
                parts.append(part)
        return value(*parts)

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
    return server._replace(command=(), args=(), env={}, cwd=(), **fields)


def _with_braces_read(text: Value) -> Iterator[str | Ref]:
    """The parts of a value, with each `${NAME}` in its literal text as a reference."""
    for part in text:
        if isinstance(part, str):
            yield from BRACES.parse(part)
        else:
            yield part


def _strings(text: Value, *allowed: str) -> dict[str, str]:
    """A JSON object of strings that has only the allowed keys, or else nothing."""
    try:
        found = dict(json.loads(literal(text) or ""))
    except (ValueError, TypeError):
        return {}
    return found if all(key in allowed and isinstance(member, str) for key, member in found.items()) else {}
