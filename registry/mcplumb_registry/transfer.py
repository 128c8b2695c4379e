"""One HTTP exchange with a registry: retried, bounded in size, and never over plain http to another machine."""

import random
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from mcplumb_installer.errors import Error
from mcplumb_verifier.urls import require_safe, shown
from mcplumb_verifier.web import httpx

RETRIES = 2
MAX_REDIRECTS = 5
MAX_WAIT = 30  # Seconds. Asked to wait longer, we say so and stop.
MAX_REPLY = 16 * 2**20
MAX_BUNDLE = 128 * 2**20  # Smithery's CLI uploads at most 25 MiB.

Progress = Callable[[int, int | None], None]


class Unavailable(Error):
    """A failure that may pass."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes


def send(
    client: httpx.Client,
    method: str,
    url: str,
    *,
    token: str | None = None,
    json: object = None,
    limit: int = MAX_REPLY,
    on_progress: Progress | None = None,
) -> Reply:
    """The last reply, whatever its status."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    attempt = 0
    while True:
        wait = 0.5 * 2**attempt * random.uniform(0.75, 1)
        try:
            with closing(_follow(client, client.build_request(method, url, headers=headers, json=json))) as response:
                reply = _read(response, limit, on_progress)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            if attempt == RETRIES or not isinstance(error, httpx.TransportError):
                cause = str(error) or type(error).__name__
                raise Unavailable(
                    f"Could not reach {shown(url)}: {cause}", "Check your connection and proxy."
                ) from error
        else:
            if attempt == RETRIES or not _worth_retrying(reply):
                return reply
            wait = _asked_wait(reply.headers, otherwise=wait)
            if wait > MAX_WAIT:
                raise Error(f"{shown(url)} is busy (HTTP {reply.status}).", f"Try again in {wait:.0f} seconds.")
        time.sleep(wait)
        attempt += 1


def _follow(client: httpx.Client, request: httpx.Request) -> httpx.Response:
    # Followed by hand so that each hop is checked and no body is read. httpx drops the token when the origin changes.
    for _ in range(MAX_REDIRECTS + 1):
        require_safe(str(request.url))
        response = client.send(request, stream=True)
        if response.next_request is None:
            return response
        response.close()
        request = response.next_request
    raise httpx.TooManyRedirects("too many redirects")


def _read(response: httpx.Response, limit: int, on_progress: Progress | None) -> Reply:
    length = response.headers.get("Content-Length", "")
    total = int(length) if length.isdecimal() else None
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if max(len(body), total or 0) > limit:
            raise Error(f"{shown(str(response.url))} sends more than the limit of {limit // 2**20} MiB.")
        if on_progress and response.is_success:
            on_progress(response.num_bytes_downloaded, total)
    return Reply(response.status_code, response.headers, bytes(body))


def _worth_retrying(reply: Reply) -> bool:
    advice: str | None = reply.headers.get("x-should-retry")
    if reply.status >= 400 and advice in ("true", "false"):
        return advice == "true"
    return reply.status in (408, 409, 429) or reply.status >= 500


def _asked_wait(headers: httpx.Headers, otherwise: float) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) / per_second)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(0, mktime_tz(date) - time.time())
    return otherwise
