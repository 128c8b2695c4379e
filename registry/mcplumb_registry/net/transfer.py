"""One HTTP exchange with a registry: retried, bounded in size, and never over plain http to another machine."""

import random
import ssl
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

import httpx

from mcplumb_installer.errors import Error
from mcplumb_registry import loose
from mcplumb_registry.net import waiting
from mcplumb_registry.progress import Count
from mcplumb_verifier import web
from mcplumb_verifier.diagnosis.network import explain
from mcplumb_verifier.errors import Failure, causes
from mcplumb_verifier.urls import require_safe, shown

CONNECT_SECONDS = 10
TIMEOUT = 60  # Seconds of silence. The official registry has been reported to take 20 over one answer.
RETRIES = 2
MAX_REDIRECTS = 5
MAX_WAIT = 30  # Seconds. Asked to wait longer, we say so and stop.
MAX_REPLY = 16 * 2**20
MAX_BUNDLE = 128 * 2**20  # Smithery's CLI uploads at most 25 MiB.


class Unavailable(Error):
    """A failure that may pass."""


class NotFound(Error):
    """There is nothing at that address."""


@dataclass(frozen=True)
class Reply:
    """A response, read to its end."""

    status: int
    headers: httpx.Headers
    body: bytes


def new_client() -> httpx.Client:
    """An HTTP client with the timeouts for a registry. Threads may share it."""
    return web.client(timeout=httpx.Timeout(TIMEOUT, connect=CONNECT_SECONDS), headers={"User-Agent": "mcplumb"})


def send(
    client: httpx.Client,
    method: str,
    url: str,
    *,
    token: str | None = None,
    json: object = None,
    limit: int = MAX_REPLY,
    on_progress: Count | None = None,
) -> Reply:
    """The reply to a request, whatever its status. A failure that may pass is tried again first."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    attempt = 0
    while True:
        wait = 0.5 * 2**attempt * random.uniform(0.75, 1)
        try:
            request = client.build_request(method, url, headers=headers, json=json)
            with closing(_follow(client, request)) as response:
                reply = _read(response, limit, on_progress)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            if attempt == RETRIES or not _may_pass(error):
                raise _unreachable(url, error) from error
        except Failure as error:  # A proxy setting that cannot be used, or an address that is not safe.
            raise Error(f"Could not reach {shown(url)}: {error.message}.", error.hint) from None
        else:
            if attempt == RETRIES or not _worth_retrying(reply):
                return reply
            wait = _asked_wait(reply.headers, otherwise=wait)
            if wait > MAX_WAIT:
                raise Error(f"{shown(url)} is busy (HTTP {reply.status}).", f"Try again in {wait:.0f} seconds.")
        time.sleep(wait)
        attempt += 1


def download(url: str, on_progress: Count, token: str | None = None) -> bytes:
    """A bundle. Pass a token only if the bundle is on the registry that the token is for."""
    with new_client() as client:
        reply = send(client, "GET", url, token=token, limit=MAX_BUNDLE, on_progress=on_progress)
    if reply.status >= 300:
        hint = "Tell its author, or find another with `mcp search`."
        raise Error(f"The bundle at {shown(url)} could not be fetched (HTTP {reply.status}).", hint)
    return reply.body


def complaint(reply: Reply, token: str | None = None) -> str:
    """The status, and what the body says of it."""
    body = loose.parse(reply.body) or {}
    said = _explanation(body) or _explanation(loose.table(body, "error"))
    if token:
        said = said.replace(token, "***")
    return f"HTTP {reply.status}: {said[:200]}" if said else f"HTTP {reply.status}"


def _explanation(body: loose.Json) -> str:
    return loose.text(body, "message") or loose.text(body, "detail") or loose.text(body, "error")


def failure(registry: str, reply: Reply, *, variables: str, token: str | None = None) -> Error:
    """The error for a reply that is no success. `variables` are those that could have sent the request astray."""
    status = complaint(reply, token)
    if reply.status in (404, 410):
        return NotFound(f"{registry} has nothing at that address ({status}).", f"Check {variables}.")
    if reply.status == 429 or reply.status >= 500:
        return Unavailable(f"{registry} could not answer ({status}).", "Try again later.")
    return Error(f"{registry} refused the request ({status}).")


def _may_pass(error: Exception) -> bool:
    """Whether to try again. After a timeout the user has waited long enough, and a certificate does not change."""
    if any(isinstance(cause, httpx.TimeoutException | ssl.SSLCertVerificationError) for cause in causes(error)):
        return False
    return isinstance(error, httpx.TransportError)


def _unreachable(url: str, error: Exception) -> Unavailable:
    if isinstance(error, httpx.ReadTimeout):
        return Unavailable(
            f"{shown(url)} took the request but did not answer in {TIMEOUT} seconds.", "Try again later."
        )
    if not isinstance(error, httpx.TransportError):
        return Unavailable(f"Could not reach {shown(url)}: {error}", "Check the address.")
    failure = explain(error, httpx.URL(url))
    hint = failure.hint if failure.cause in ("proxy", "tls") else "Check your connection and proxy."
    return Unavailable(f"Could not reach {shown(url)}: {failure.message}", hint)


def _follow(client: httpx.Client, request: httpx.Request) -> httpx.Response:
    # Followed by hand so that each hop is checked and no body is read. httpx drops the token when the origin changes.
    for _ in range(MAX_REDIRECTS + 1):
        require_safe(str(request.url))
        with waiting.waiting_for(request.url.netloc.decode()):
            response = client.send(request, stream=True)
        if response.next_request is None:
            return response
        response.close()
        request = response.next_request
    raise httpx.TooManyRedirects("too many redirects")


def _read(response: httpx.Response, limit: int, on_progress: Count | None) -> Reply:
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
    """The seconds that a reply asks us to wait, given as a number or as a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) / per_second)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(0, mktime_tz(date) - time.time())
    return otherwise
