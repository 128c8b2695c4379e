"""Signing in to a server from a terminal."""

from mcplumb_cli.output import interactive, say
from mcplumb_installer.vault import Tokens
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth.login import login
from mcplumb_verifier.report import Report


def sign_in(name: str, remote: Remote, timeout: float | None = None) -> Report:
    def show(url: str) -> None:
        say(f"Sign in to {name} in your browser. If it does not open, go to:")
        say(url)

    return login(remote, Tokens(), show=show, paste=interactive(), timeout=timeout or 300)
