"""Wrap a server in a launcher entry, and get it back out."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from mcplumb_installer.errors import BadEntry, UsageError
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.launcher.arguments import Invocation, from_arguments, to_arguments
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, literal, value

# What the launcher itself needs in order to find the secret store and to reach a server.
STORE_VARIABLES = ("XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS")
NETWORK_VARIABLES = (
    *("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
)


def wrap(program: str, invocation: Invocation, env: Mapping[str, Value], *, filter_tools: bool) -> Server:
    """The stdio server that a client starts in place of this one. What the client can say stays outside."""
    server = invocation.server
    inner = server if filter_tools else replace(server, exposure=None, tool_exposure={})
    extras = server.extras
    if server.remote:  # Codex rejects its whole file over a remote server's field in a stdio entry.
        remote_only = re.compile("auth|header|scope|url|transport|socket", re.IGNORECASE)
        extras = {c: {k: v for k, v in fields.items() if not remote_only.search(k)} for c, fields in extras.items()}
    return Server(
        command=value(program),
        args=tuple(map(value, to_arguments(invocation._replace(server=inner)))),
        env=env,
        enabled=server.enabled,
        description=server.description,
        timeout=server.timeout,
        startup_timeout=server.startup_timeout,
        exposure=None if filter_tools else server.exposure,
        tool_exposure={} if filter_tools else server.tool_exposure,
        extras=extras,
    )


def unwrap(host: Host, outer: Server) -> tuple[Server, Owner | None]:
    """The server inside a launcher entry, with the owner of its secrets. Any other server comes back as it is."""
    words = [word for word in map(literal, outer.args) if word is not None]
    if not _is_launcher(literal(outer.command) or "") or words[:1] != ["exec"] or len(words) != len(outer.args):
        return outer, None
    try:
        name, realm, inner = from_arguments(words[1:])
    except UsageError as error:
        raise BadEntry(error.message) from None

    forwarded = {*STORE_VARIABLES, *NETWORK_VARIABLES, *(ref.variable for ref in inner.references())}
    added = {key: text for key, text in outer.env.items() if key not in forwarded and not inner.remote}
    hidden_outside = {tool: mode for tool, mode in outer.tool_exposure.items() if mode == "hidden"}
    server = replace(
        inner,
        env=added | dict(inner.env),
        cwd=inner.cwd or outer.cwd,
        env_file=inner.env_file or outer.env_file,
        enabled=outer.enabled,
        description=outer.description,
        timeout=outer.timeout,
        startup_timeout=outer.startup_timeout,
        exposure=inner.exposure if inner.hides_tools else outer.exposure,
        tool_exposure={**inner.tool_exposure, **hidden_outside} if inner.hides_tools else outer.tool_exposure,
        extras=outer.extras,
    )
    return server, Owner(realm or str(host.root), name)


def _is_launcher(command: str) -> bool:
    if command == "mcplumb":
        return True
    # A relative path could be any program that came with a repository.
    path = PureWindowsPath(command)
    return path.name in ("mcplumb", "mcplumb.exe") and (path.is_absolute() or Path(command).is_absolute())
