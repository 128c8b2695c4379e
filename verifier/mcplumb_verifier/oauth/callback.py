"""Waiting for the browser to come back from the issuer, or for the user to paste where it ended up."""

import secrets
import socket
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.oauth.pasting import pasted_lines
from mcplumb_verifier.urls import require_safe, shown

_POLL_SECONDS = 0.05


class Callback:
    """The address that the browser comes back to, for one attempt to sign in.

    It takes only a redirect with our `state`, so that a tab left from an earlier attempt spoils nothing.

    An http address is on loopback, and we listen there: on its own port, else on `port`, else on a free one. An https
    address is a page that we cannot serve, so the user has to paste it. Stdin is read only if there is an
    `on_bad_paste` to hear of other lines.
    """

    def __init__(self, address: str, port: int | None, on_bad_paste: Callable[[], None] | None) -> None:
        self.redirect_uri = address
        self.state = secrets.token_urlsafe(24)
        self._on_bad_paste = on_bad_paste
        self._redirect: dict[str, str] = {}
        self._listener: _Listener | None = None

        require_safe(address)
        parts = urlsplit(address)
        if parts.scheme == "https":
            if not on_bad_paste:
                raise Failure(
                    "callback-port",
                    f"the sign-in returns to {shown(address)}, which has to be pasted",
                    "Run `mcp login NAME` in a terminal, or with --no-browser.",
                )
            return
        try:
            own_port = parts.port
            self._listener = _Listener(parts.hostname or "", own_port or port or 0, self)
        except (OSError, OverflowError, ValueError) as error:
            place = parts.netloc if port is None else f"port {port}"
            raise Failure(
                "callback-port",
                f"cannot listen on {place} for the redirect: {error}",
                "End the program that uses it, or choose another --callback-port or --redirect-uri.",
            ) from None
        if own_port is None:
            self.redirect_uri = parts._replace(netloc=f"{parts.netloc}:{self._listener.server_address[1]}").geturl()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._listener:
            self._listener.server_close()

    def wait(self, seconds: float) -> dict[str, str]:
        """The parameters of the redirect."""
        deadline = time.monotonic() + seconds
        stdin = pasted_lines() if self._on_bad_paste else nullcontext(list)
        with stdin as new_lines:
            while not self._redirect:
                if time.monotonic() > deadline:
                    raise Failure("timeout", f"nobody signed in within {seconds:g} s", "Run `mcp login NAME` again.")
                if self._listener:
                    self._listener.handle_request()
                else:
                    time.sleep(_POLL_SECONDS)
                for line in new_lines():
                    self.take(line)
                    if self._on_bad_paste and not self._redirect:
                        self._on_bad_paste()
        return self._redirect

    def parameters(self, url: str) -> dict[str, str]:
        """The parameters of `url` if it answers this attempt, and otherwise none."""
        unquoted = url.strip().strip("\"'")
        without_fragment, _, _ = unquoted.partition("#")
        _, _, query = without_fragment.partition("?")  # Unlike `urlsplit`, this raises on no text that can be pasted.
        parameters = dict(parse_qsl(query))
        if secrets.compare_digest(parameters.get("state", "").encode(), self.state.encode()):
            return parameters
        return {}

    def take(self, url: str) -> None:
        """End the wait, if `url` answers this attempt."""
        parameters = self.parameters(url)
        if parameters and not self._redirect:
            self._redirect = parameters


class _Listener(ThreadingTCPServer):
    daemon_threads = True  # Browsers open spare connections and leave them idle.
    allow_reuse_address = sys.platform != "win32"  # There it would let two programs listen on one port.
    timeout = _POLL_SECONDS

    def __init__(self, host: str, port: int, callback: Callback) -> None:
        self.callback = callback
        if ":" in host:
            self.address_family = socket.AF_INET6
        super().__init__(("127.0.0.1" if host == "localhost" else host, port), _Page)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up early is no news."""


class _Page(BaseHTTPRequestHandler):
    server: _Listener

    def do_GET(self) -> None:
        if self.server.callback.parameters(self.path):
            status, text = 200, "You can close this tab and return to the terminal."
        else:
            status, text = 400, "This is not the current sign-in."
        try:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(text.encode())
        finally:  # Last, as the program may end as soon as it has this.
            self.server.callback.take(self.path)

    def log_message(self, format: str, *args: Any) -> None:
        """The default would print the authorization code."""
