"""Waiting for the browser to come back from the issuer, or for the user to paste where it ended up."""

import os
import secrets
import select
import sys
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from mcplumb_verifier.channels.framing import Lines
from mcplumb_verifier.errors import Failure


class Callback(ThreadingTCPServer):
    """Takes only a redirect with our `state`, so that a tab left from an earlier attempt spoils nothing."""

    daemon_threads = True  # Browsers open spare connections and leave them idle.
    allow_reuse_address = sys.platform != "win32"  # There it would let two programs listen on one port.
    timeout = 0.05

    def __init__(self, port: int | None) -> None:
        try:
            super().__init__(("127.0.0.1", port or 0), _Page)
        except (OSError, OverflowError) as error:
            raise Failure(
                "callback-port",
                f"cannot listen on port {port} for the redirect: {error}",
                "End the program that uses it, or choose another --callback-port.",
            ) from None
        self.redirect_uri = f"http://127.0.0.1:{self.server_address[1]}/callback"
        self.state = secrets.token_urlsafe(24)
        self.redirect: dict[str, str] = {}

    def wait(self, seconds: float, on_bad_paste: Callable[[], None] | None) -> dict[str, str]:
        """The parameters of the redirect. Stdin is read only if there is an `on_bad_paste` to hear of other lines."""
        deadline = time.monotonic() + seconds
        typed = Lines()
        while not self.redirect:
            if time.monotonic() > deadline:
                raise Failure("timeout", f"nobody signed in within {seconds:g} s", "Run `mcp login NAME` again.")
            self.handle_request()
            if on_bad_paste:
                for line in filter(bytes.strip, typed.feed(_typed_so_far())):
                    self.redirect = self.redirect or self.parameters(line.decode(errors="replace"))
                    if not self.redirect:
                        on_bad_paste()
        return self.redirect

    def parameters(self, url: str) -> dict[str, str]:
        """Those of `url`, if it answers this attempt."""
        parameters = dict(parse_qsl(url.strip().partition("#")[0].partition("?")[2]))
        return parameters if secrets.compare_digest(parameters.get("state", "").encode(), self.state.encode()) else {}

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up early is no news."""


class _Page(BaseHTTPRequestHandler):
    server: Callback

    def do_GET(self) -> None:
        parameters = self.server.parameters(self.path)
        text = (
            "You can close this tab and return to the terminal." if parameters else "This is not the current sign-in."
        )
        try:
            self.send_response(200 if parameters else 400)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(text.encode())
        finally:  # Last, as the program may end as soon as it has this.
            self.server.redirect = self.server.redirect or parameters

    def log_message(self, format: str, *args: Any) -> None:
        """The default would print the authorization code."""


def _typed_so_far() -> bytes:
    """Polled, since a thread blocked on stdin would swallow the answer to the program's next question."""
    if sys.platform == "win32":
        import msvcrt

        keys = b""
        while msvcrt.kbhit():
            keys += msvcrt.getche()
        return keys.replace(b"\r", b"\n")
    readable, _, _ = select.select([sys.stdin], [], [], 0)
    return (os.read(sys.stdin.fileno(), 4096) or b"\n") if readable else b""
