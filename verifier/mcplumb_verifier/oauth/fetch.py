"""Requests for OAuth documents. Their URLs come from the server, so each one is vetted, after redirects too."""

import time
from typing import Any

import httpx

from mcplumb_verifier import limits, protocol, web
from mcplumb_verifier.diagnosis.network import network_errors, parse_url
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.protocol import Json
from mcplumb_verifier.urls import require_safe, shown


def fetch(method: str, url: str, **options: Any) -> tuple[int, Json]:
    """The status and the JSON object in the body, if it has one. Only a GET, which holds no secret, is redirected."""
    require_safe(url)
    client = web.client(
        headers={"Accept": "application/json"},
        timeout=limits.CONNECT_SECONDS,
        follow_redirects=method == "GET",
        max_redirects=limits.REDIRECTS,
        event_hooks={"request": [_vet]},
    )
    body = b""
    deadline = time.monotonic() + limits.START_SECONDS  # No caller's timeout can interrupt this thread.
    with client, network_errors(parse_url(url)), client.stream(method, url, **options) as response:
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > limits.OAUTH_BYTES:
                raise Failure("oauth", f"{shown(url)} sent more than 1 MiB", "Tell the server's maker.")
            if time.monotonic() > deadline:
                raise Failure("timeout", f"{shown(url)} did not finish its answer in time", "Try again later.")
    document = protocol.decode(body)
    return response.status_code, document if isinstance(document, dict) else {}


def complaint(document: Json) -> str:
    """What an OAuth error response says, to be put after a sentence."""
    words = [protocol.excerpt(document[key]) for key in ("error", "error_description") if document.get(key)]
    return "".join(f": {word}" for word in words)


def _vet(request: httpx.Request) -> None:
    require_safe(str(request.url))
    parse_url(str(request.url))
