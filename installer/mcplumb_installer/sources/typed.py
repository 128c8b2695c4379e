"""A server as the user types it on a command line."""

import json
import os.path
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.errors import BadEntry, UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.server import Server

_FLAGS = {"env": "--env", "cwd": "--cwd", "headers": "--header or a token", "oauth": "An OAuth option"}


def typed_server(
    host: Host, scope: Scope, command: Sequence[str], fields: Mapping[str, Any], token_variable: str | None = None
) -> Server:
    """`fields` are those of a canonical entry. Empty ones count as not given."""
    entry = _given(fields)
    if re.search("[\ud800-\udfff]", json.dumps([command, entry], ensure_ascii=False)):  # Bytes that did not decode.
        raise UsageError("An argument is not valid text, so no client could pass it on.", "Use a UTF-8 locale.")
    if len(command) == 1 and re.match(r"https?://", command[0]) and "url" not in entry:
        entry["url"], command = command[0], ()
    if bool(command) == ("url" in entry):
        raise UsageError("A server has either a command or a URL.", "Give `-- COMMAND...` or `--url URL`.")
    if not command and not re.match(r"(?i)https?://[^\s/]|\$\{", entry["url"]):
        raise UsageError("--url takes an address that begins with https:// or http://.")
    if token_variable:
        if not re.fullmatch(r"[A-Za-z_]\w*", token_variable, re.ASCII):
            raise UsageError("--bearer-token-env-var takes the name of a variable, not its value.")
        entry["headers"] = entry.get("headers", {}) | {"Authorization": f"Bearer ${{{token_variable}}}"}
    for key in entry.keys() & (("headers", "oauth") if command else ("env", "cwd")):
        raise UsageError(f"{_FLAGS[key]} does not apply to a {'command' if command else 'URL'}.")

    if "cwd" in entry:
        entry["cwd"] = _anchored(host, scope, entry["cwd"])
    elif command:
        program, *args = command
        is_path = os.sep in program and " " not in program.partition(os.sep)[0]
        command = [_anchored(host, scope, program) if is_path else program, *(_word(host, scope, arg) for arg in args)]
        entry["env"] = {key: _word(host, scope, text) for key, text in entry.get("env", {}).items()}
    try:
        server = DIALECT.read(entry | ({"command": command[0], "args": list(command[1:])} if command else {}))
    except BadEntry as problem:
        raise UsageError(f"That is not a usable server: {problem.message}.", problem.hint) from None
    return replace(server, transport="auto") if server.remote and "type" not in entry else server


def header_pair(text: str) -> tuple[str, str]:
    """`Name=value`, or `Name: value` as curl takes it."""
    if not (match := re.fullmatch(r"([\w!#$%&'*+.^`|~-]+)(?:=|: *)(.*)", text, re.ASCII)):
        raise UsageError("--header takes KEY=VALUE, on one line.")
    return match[1], match[2]


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    oauth = {key: field for key, field in fields.get("oauth", {}).items() if field}
    return {key: field for key, field in {**fields, "oauth": oauth}.items() if field}


def _word(host: Host, scope: Scope, word: str) -> str:
    """Anchored, if it is plainly a path. A bare word may match a file by chance."""
    flag, path = match.groups() if (match := re.fullmatch(r"(--?[\w-]+=)(.+)", word)) else ("", word)
    if path == "." and scope == "user":  # Whichever project is open.
        return word
    # Unlike pathlib's, this `exists` takes a word of any length.
    is_path = path.startswith(("./", "../")) or (re.search("[./]", path) and os.path.exists(host.cwd / path))  # noqa: PTH110
    return flag + _anchored(host, scope, path) if is_path else word


def _anchored(host: Host, scope: Scope, path: str) -> str:
    """A server starts in the project's root, which for a user entry is any project's, and not where it was typed."""
    if path.startswith("~/"):
        return "${HOME}" + path[1:]
    if Path(path).is_absolute() or "${" in path or (scope == "project" and host.cwd == host.root):
        return path
    absolute = os.path.normpath(host.cwd / path)
    if scope == "user":
        return absolute
    relative = os.path.relpath(absolute, host.root)
    return relative if relative.startswith(".") else f".{os.sep}{relative}"
