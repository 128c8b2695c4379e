"""Requests to the official registry, and what its failures mean."""

import os
import re
from typing import Self
from urllib.parse import urlencode

from mcplumb_installer.errors import Error
from mcplumb_registry import loose, transfer
from mcplumb_verifier import web

TIMEOUT = 15  # Seconds of silence.


class NotFound(Error):
    pass


def base_url() -> str:
    """People copy the address with or without the route, so both are taken."""
    url = os.environ.get("MCP_REGISTRY_URL", "").strip() or "https://registry.modelcontextprotocol.io"
    return re.sub(r"/v0(\.1)?(/servers)?$", "", url.rstrip("/"))


def standing(row: loose.Json) -> loose.Json:
    """What the registry itself, not the publisher, says of a row."""
    return loose.table(loose.table(row, "_meta"), "io.modelcontextprotocol.registry/official")


class Session:
    """Connections to the registry, which threads may share."""

    def __init__(self) -> None:
        self._client = web.client(timeout=TIMEOUT, headers={"User-Agent": "mcplumb"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, path: str = "", **query: str | int) -> loose.Json:
        url = f"{base_url()}/v0.1/servers{path}{'?' if query else ''}{urlencode(query)}"
        reply = transfer.send(self._client, "GET", url)
        body = loose.parse(reply.body)
        if reply.status >= 300:
            raise _failure(reply.status, body or {})
        if body is None or not body.keys() & {"server", "servers"}:
            hint = "Check MCP_REGISTRY_URL and any proxy or sign-in page."
            raise Error("The MCP Registry's answer holds no servers.", hint)
        return body


def _failure(code: int, body: loose.Json) -> Error:
    said = loose.text(body, "detail") or loose.text(body, "error")
    status = f"HTTP {code}: {said[:200]}" if said else f"HTTP {code}"
    if code in (404, 410):
        return NotFound(f"The MCP Registry has nothing at that address ({status}).", "Check MCP_REGISTRY_URL.")
    if code == 429 or code >= 500:
        return transfer.Unavailable(f"The MCP Registry could not answer ({status}).", "Try again later.")
    return Error(f"The MCP Registry refused the request ({status}).")
