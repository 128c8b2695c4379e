"""Credentials that would cross a network unencrypted."""

from collections.abc import Iterator

from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.doctor.loaded import LoadedEntry
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.secrets.detection import find_secrets, looks_secret
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, references
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.urls import require_safe, shown


def credentials(loaded: LoadedEntry) -> Iterator[Finding]:
    """A remote server on another machine, at an `http:` address, that is sent something secret."""
    server = loaded.server
    url = canonical_text(server.url)
    origin = "/".join(shown(url).split("/")[:3])
    if not origin.lower().startswith("http://") or _is_this_machine(origin):
        return
    if sent := _credentials_of(server):
        problem = f"{' and '.join(sent)} would travel unencrypted to {origin}"
        fix = "Use the server's https address, and replace the credential if it has been sent this way."
        # Where the host is a variable, it may be this machine.
        yield Finding("plain-http", problem, fix).warning_unless("${" not in origin)


def _is_this_machine(origin: str) -> bool:
    try:
        require_safe(origin)
    except Failure:
        return False
    return True


def _credentials_of(server: Server) -> list[str]:
    sent = [f"the header {name}" for name, text in server.headers.items() if _is_secret(text, name)]
    if _is_secret(server.url, ""):
        sent.append("the secret in its URL")
    if server.headers_helper:
        sent.append("the headers from its helper")
    if server.client_id:
        sent.append("the token from its sign-in")
    return sent


def _is_secret(text: Value, label: str) -> bool:
    labels = [label, *(ref.name for ref in references(text))]
    return any(map(looks_secret, labels)) or bool(find_secrets(canonical_text(text), label))
