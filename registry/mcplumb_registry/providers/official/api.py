"""Requests to the official registry, and the parts of a row that both searching and installing read."""

from urllib.parse import urlencode

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry import loose
from mcplumb_registry.net import transfer
from mcplumb_registry.providers.official import LOCATION
from mcplumb_verifier.web import httpx


def get(client: httpx.Client, host: Host, path: str = "", **query: str | int) -> loose.Json:
    reply = transfer.send(client, "GET", f"{LOCATION.url(host)}/v0.1/servers{path}?{urlencode(query)}")
    if reply.status >= 300:
        raise transfer.failure("The MCP Registry", reply, variables="MCP_REGISTRY_URL")
    body = loose.parse(reply.body) or {}
    if not body.keys() & {"server", "servers"}:
        hint = "Check MCP_REGISTRY_URL and any proxy or sign-in page."
        raise Error("The MCP Registry's answer holds no servers.", hint)
    return body


def official_meta(row: loose.Json) -> loose.Json:
    """What the registry itself, not the publisher, says of a row."""
    return loose.table(loose.table(row, "_meta"), "io.modelcontextprotocol.registry/official")


def speaks_stdio(package: loose.Json) -> bool:
    return loose.text(loose.table(package, "transport"), "type") in ("stdio", "")
