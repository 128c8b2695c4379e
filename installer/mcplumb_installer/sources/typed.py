"""A server as the user types it on a command line."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.errors import BadEntry, UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.one_string import split_command
from mcplumb_installer.server import Server
from mcplumb_installer.sources.anchoring import anchored, with_paths_anchored

# The fields that only one kind of server has, and how the user gives each.
_LOCAL_FIELDS = {"env": "--env", "cwd": "--cwd"}
_REMOTE_FIELDS = {"headers": "--header or a token", "oauth": "An OAuth option"}


def typed_server(
    host: Host, scope: Scope, command: Sequence[str], fields: Mapping[str, Any], token_variable: str | None = None
) -> Server:
    """The server that `add` is given. `fields` are those of a canonical entry, and empty ones count as not given."""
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
    _refuse_misplaced_fields(entry, is_local=bool(command))

    if command:
        entry |= {"command": command[0], "args": list(command[1:])}

    if "cwd" in entry:
        entry["cwd"] = anchored(host, scope, entry["cwd"])
    try:
        server = DIALECT.read(entry)
    except BadEntry as problem:
        raise UsageError(f"That is not a usable server: {problem.message}.", problem.hint) from None
    if server.remote:
        return server if "type" in entry else server._replace(transport="auto")
    server = split_command(host, server)
    return server if "cwd" in entry else with_paths_anchored(host, scope, server)


def header_pair(text: str) -> tuple[str, str]:
    """`Name=value`, or `Name: value` as curl takes it."""
    if not (match := re.fullmatch(r"([\w!#$%&'*+.^`|~-]+)(?:=|: *)(.*)", text, re.ASCII)):
        raise UsageError("--header takes KEY=VALUE, on one line.")
    return match[1], match[2]


def _refuse_misplaced_fields(entry: Mapping[str, Any], *, is_local: bool) -> None:
    misplaced = _REMOTE_FIELDS if is_local else _LOCAL_FIELDS
    for key, option in misplaced.items():
        if key in entry:
            raise UsageError(f"{option} does not apply to a {'command' if is_local else 'URL'}.")


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    oauth = {key: field for key, field in fields.get("oauth", {}).items() if field}
    return {key: field for key, field in {**fields, "oauth": oauth}.items() if field}
