"""Requests to Smithery, and what its failures mean."""

import re
from typing import Self

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry import loose
from mcplumb_registry.net import transfer
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.smithery import LOCATION, SITE, keys


class Refused(Error):
    """The key is wrong, or one is needed."""


def api_url(host: Host, path: str) -> str:
    """The address of a route of the registry's API."""
    return LOCATION.url(host) + path


def site_url(host: Host, path: str) -> str:
    """The address of a route of the site where users sign in."""
    return SITE.url(host) + path


def qualified_name(name: str) -> str | None:
    """`namespace/slug` or `namespace`, without the `@` of older listings. None if it is neither."""
    match = re.fullmatch(r"@?(\w[\w.-]*(?:/[\w.-]+)?)/?", name)
    return match[1] if match else None


class Session:
    """Connections to Smithery, which threads may share. Every request carries the key, if there is one.

    Unless `strict`, a key that came from Smithery's own CLI is dropped once it is refused.
    """

    def __init__(self, host: Host, key: str | None = None, *, strict: bool = False) -> None:
        self.host = host
        self._key = key
        # A key that Smithery's CLI left behind may have expired long ago, and the user never gave it to us.
        self._dispensable = not strict and key != keys.variable_key(host) and key == keys.cli_key(host)
        self._client = transfer.new_client()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, url: str) -> loose.Json:
        return _object(self._send("GET", url))

    def post(self, url: str, body: loose.Json | None = None) -> loose.Json:
        return _object(self._send("POST", url, body))

    def put(self, url: str, body: loose.Json) -> loose.Json:
        return _object(self._send("PUT", url, body))

    def download(self, url: str, on_progress: Count) -> bytes:
        return self._send("GET", url, limit=transfer.MAX_BUNDLE, on_progress=on_progress)

    def _send(
        self,
        method: str,
        url: str,
        body: loose.Json | None = None,
        limit: int = transfer.MAX_REPLY,
        on_progress: Count | None = None,
    ) -> bytes:
        def attempt(key: str | None) -> bytes:
            if key and not re.fullmatch(r"[!-~]+", key):  # httpx would quote it in its own complaint.
                raise Refused("The Smithery key has characters that no key has.", _key_hint(self.host, key))
            reply = transfer.send(self._client, method, url, token=key, json=body, limit=limit, on_progress=on_progress)
            if reply.status >= 300:
                raise _failure(self.host, reply, key)
            return reply.body

        key = self._key
        try:
            return attempt(key)
        except Refused:
            if not (key and self._dispensable):
                raise
        self._key = None
        return attempt(None)


def _object(body: bytes) -> loose.Json:
    found = loose.parse(body)
    if found is None:
        raise Error("Smithery's answer is not a JSON object.", "Check SMITHERY_BASE_URL and any proxy or sign-in page.")
    return found


def _failure(host: Host, reply: transfer.Reply, key: str | None) -> Error:
    if reply.status in (401, 403):
        status = transfer.complaint(reply, key)
        wish = "rejected the key" if key else "asks for a key"
        return Refused(f"Smithery {wish} ({status}).", _key_hint(host, key))
    return transfer.failure("Smithery", reply, variables="SMITHERY_BASE_URL and SMITHERY_URL", token=key)


def _key_hint(host: Host, key: str | None) -> str:
    if key and key == keys.variable_key(host):
        return f"Correct or unset {keys.VARIABLE}."
    return "Sign in with `mcp smithery-login`."
