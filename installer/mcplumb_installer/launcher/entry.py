"""Wrap a server in a launcher entry, and get it back out."""

import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from mcplumb_installer.errors import BadEntry, UsageError
from mcplumb_installer.fields import FIELDS
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.launcher.arguments import Invocation, from_arguments, to_arguments
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, literal, value

# What the launcher itself needs in order to find the secret store and to reach a server.
STORE_VARIABLES = ("XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS")
LOCK_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")  # And the lock, its tree and its approval.
NETWORK_VARIABLES = (
    *("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
)

STAND_IN = "--stand-in-for"

_REMOTE_KEYS = "auth|header|scope|url|transport|socket"


def wrap(program: str, invocation: Invocation, env: Mapping[str, Value], *, filter_tools: bool) -> Server:
    """The stdio server that a client starts in place of this one. What the client can say stays outside."""
    server = invocation.server
    outer = _outside(server)._replace(command=value(program), env=env)
    if filter_tools:
        outer = outer.with_modes(None, {})
    else:
        invocation = invocation._replace(server=server.with_modes(None, {}))
    return outer._replace(args=tuple(map(value, to_arguments(invocation))))


def _outside(server: Server) -> Server:
    """The parts of a server that are for the client to act on, and not for the launcher."""
    extras = server.extras
    if server.remote:  # A client may reject its whole file over a remote server's field in a stdio entry.
        extras = {client: _without_remote_keys(own) for client, own in extras.items()}
    details = {field.name: getattr(server, field.name) for field in FIELDS if field.role == "detail"}
    details["protocol"] = ""  # The client speaks to the launcher, which finds the server's version by itself.
    return Server(
        enabled=server.enabled,
        policy=server.policy,
        exposure=server.exposure,
        tool_exposure=server.tool_exposure,
        extras=extras,
        **details,
    )


def _without_remote_keys(own: Mapping[str, Any]) -> dict[str, Any]:
    return {key: content for key, content in own.items() if not re.search(_REMOTE_KEYS, key, re.IGNORECASE)}


def stand_in(program: str, name: str, client: str, server: Server) -> Server:
    """The entry that starts whatever the project's file then says under this name, so that it cannot outlive that."""
    outer = _outside(server).with_modes(None, {})._replace(command=value(program))
    return outer._replace(args=tuple(map(value, ("exec", "--name", name, STAND_IN, client))))


def is_stand_in(outer: Server) -> bool:
    """Whether an entry is one that `stand_in` made."""
    words = [literal(word) for word in outer.args]
    has_its_form = len(words) == 5 and words[:2] == ["exec", "--name"] and words[3] == STAND_IN
    return has_its_form and _is_launcher(literal(outer.command) or "")


def unwrap(host: Host, outer: Server) -> tuple[Server, Owner | None]:
    """The server inside a launcher entry, with the owner of its secrets. Any other server comes back as it is."""
    if not _is_launcher(literal(outer.command) or ""):
        return outer, None
    words = [word for word in map(literal, outer.args) if word is not None]
    has_references = len(words) < len(outer.args)
    if has_references or words[:1] != ["exec"]:
        return outer, None
    try:
        name, realm, inner, _ = from_arguments(words[1:])
    except UsageError as error:
        raise BadEntry(error.message) from None

    added = {}  # The variables that someone has put in the entry itself, which a local server inherits.
    if not inner.remote:
        forwarded = {*STORE_VARIABLES, *NETWORK_VARIABLES, *inner.variables()}
        if inner.locked:
            forwarded.update(LOCK_VARIABLES)
        added = {key: text for key, text in outer.env.items() if key not in forwarded}
    declaring = inner if inner.hides_tools else outer
    server = inner._replace(
        env=added | dict(inner.env),
        cwd=inner.cwd or outer.cwd,
        env_file=inner.env_file or outer.env_file,
        enabled=outer.enabled,
        policy=inner.policy.narrowed_by(outer.policy),
        exposure=declaring.exposure,
        tool_exposure=declaring.tool_exposure,
        extras=outer.extras,
        **{field.name: getattr(outer, field.name) for field in FIELDS if field.role == "detail"},
    )
    return server, Owner(realm or str(host.root), name)


def _is_launcher(command: str) -> bool:
    if command == "mcplumb":
        return True
    if "mcplumb" not in command.lower():  # Most commands are not worth parsing.
        return False
    # A relative path could be any program that came with a repository.
    path = PureWindowsPath(command)
    return path.name.lower() in ("mcplumb", "mcplumb.exe") and (path.is_absolute() or Path(command).is_absolute())
