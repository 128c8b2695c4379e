"""Requests to the official registry, and the parts of a row that both searching and installing read."""

import re
from urllib.parse import urlencode

import httpx

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry import loose
from mcplumb_registry.net import transfer
from mcplumb_registry.providers.official import LOCATION, account


def get(client: httpx.Client, host: Host, path: str = "", **query: str | int) -> loose.Json:
    """The answer at a route under `/servers`."""
    return get_with(account.token(host), client, host, path, **query)


def get_with(token: str | None, client: httpx.Client, host: Host, path: str = "", **query: str | int) -> loose.Json:
    """The same, with this token in place of the user's."""
    if token and not re.fullmatch(r"[!-~]+", token):  # httpx would quote it in its own complaint.
        raise Error("The registry's token has characters that no token has.", _token_hint(host, token))
    reply = transfer.send(client, "GET", f"{LOCATION.url(host)}/v0.1/servers{path}?{urlencode(query)}", token=token)
    if reply.status in (401, 403) and LOCATION.recorded(host):
        wish = "rejected the token" if token else "asks for a token"
        message = f"The registry at {LOCATION.recorded(host)} {wish} ({transfer.complaint(reply, token)})."
        raise Error(message, _token_hint(host, token))
    if reply.status >= 300:
        raise transfer.failure("The MCP Registry", reply, variables="MCP_REGISTRY_URL", token=token)
    body = loose.parse(reply.body) or {}
    if not body.keys() & {"server", "servers"}:
        hint = "Check MCP_REGISTRY_URL and any proxy or sign-in page."
        raise Error("The MCP Registry's answer holds no servers.", hint)
    return body


def official_meta(row: loose.Json) -> loose.Json:
    """What the registry itself, not the publisher, says of a row."""
    return loose.table(loose.table(row, "_meta"), "io.modelcontextprotocol.registry/official")


def speaks_stdio(package: loose.Json) -> bool:
    """Whether a package is started as a program on stdio, rather than one that serves HTTP."""
    return loose.text(loose.table(package, "transport"), "type") in ("stdio", "")


def _token_hint(host: Host, token: str | None) -> str:
    if token and token == account.variable_token(host):
        return f"Correct or unset {account.VARIABLE}."
    return "Store a valid one with `mcp registry-login`."
