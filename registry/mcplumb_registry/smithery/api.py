"""Requests to Smithery, and what its failures mean."""

import os
import re
from typing import Self

from mcplumb_installer.errors import Error
from mcplumb_registry import loose, registries, transfer
from mcplumb_registry.smithery import keys


class Refused(Error):
    """The key is wrong, or one is needed."""


def api_url(path: str) -> str:
    return registries.base_url("smithery") + path


def site_url(path: str) -> str:
    return (os.environ.get("SMITHERY_URL") or "https://smithery.ai").rstrip("/") + path


def qualified_name(name: str) -> str | None:
    """`namespace/slug` or `namespace`, without the `@` of older listings. None if it is neither."""
    match = re.fullmatch(r"@?(\w[\w.-]*(?:/[\w.-]+)?)/?", name)
    return match[1] if match else None


class Session:
    """Connections to Smithery, which threads may share. Every request carries the key, if there is one."""

    def __init__(self, key: str | None = None, *, strict: bool = False) -> None:
        self._key = key
        # A key that Smithery's CLI left behind may have expired long ago, and the user never gave it to us.
        self._dispensable = not strict and key != keys.variable_key() and key == keys.cli_key()
        self._client = transfer.new_client()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, url: str) -> loose.Json:
        return _object(self._send("GET", url))

    def post(self, url: str, body: loose.Json | None = None) -> loose.Json:
        return _object(self._send("POST", url, body))

    def download(self, url: str, on_progress: registries.Count) -> bytes:
        return self._send("GET", url, limit=transfer.MAX_BUNDLE, on_progress=on_progress)

    def _send(
        self,
        method: str,
        url: str,
        body: loose.Json | None = None,
        limit: int = transfer.MAX_REPLY,
        on_progress: registries.Count | None = None,
    ) -> bytes:
        def attempt(key: str | None) -> bytes:
            if key and not re.fullmatch(r"[!-~]+", key):  # httpx would quote it in its own complaint.
                raise Refused("The Smithery key has characters that no key has.", _key_hint(key))
            reply = transfer.send(self._client, method, url, token=key, json=body, limit=limit, on_progress=on_progress)
            if reply.status >= 300:
                raise _failure(reply, key)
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
    if (found := loose.parse(body)) is None:
        raise Error("Smithery's answer is not a JSON object.", "Check SMITHERY_BASE_URL and any proxy or sign-in page.")
    return found


def _failure(reply: transfer.Reply, key: str | None) -> Error:
    if reply.status in (401, 403):
        status = transfer.complaint(reply, key)
        return Refused(f"Smithery {'rejected the' if key else 'asks for a'} key ({status}).", _key_hint(key))
    return transfer.failure("Smithery", reply, variables="SMITHERY_BASE_URL and SMITHERY_URL", token=key)


def _key_hint(key: str | None) -> str:
    if key and key == keys.variable_key():
        return f"Correct or unset {keys.VARIABLE}."
    return "Sign in with `mcp smithery-login`."
