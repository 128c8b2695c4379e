"""Secrets that are written out where others can read them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.errors import Error
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.host import Host, Scope, per_host
from mcplumb_installer.secrets.choices import plain_texts
from mcplumb_installer.secrets.detection import find_secrets, labelled_texts
from mcplumb_installer.sources.placeholders import has_placeholder


class Literal(NamedTuple):
    """A secret that is written out in an entry."""

    key: str  # Where the entry holds it, such as `env.API_KEY`.
    sure: bool


def literal_secrets(host: Host, entry: Entry) -> dict[str, Literal]:
    """The secrets in an entry, by their text. A variable's bare name is none, whatever key it stands under."""
    names = {ref.name for ref in entry.server.references()} if entry.server else set()
    found = _under_keys(entry.raw) if isinstance(entry.raw, dict) else ()
    literals = {secret: literal for secret, literal in found if secret not in names}
    if not literals:
        return {}
    plain = _called_plain(host, "user" if entry.scope == "user" else "project")
    return {secret: literal for secret, literal in literals.items() if secret not in plain}


@per_host
def _called_plain(host: Host, scope: Scope) -> set[str]:
    """The user's word is kept with the canonical entries, and holds for their copies under any name."""
    try:
        entries = CANONICAL.entries(host, scope)
    except Error:  # That file's fault is reported in its turn.
        return set()
    return {text for entry in entries if entry.server for text in plain_texts(entry.server)}


def _under_keys(raw: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Literal]]:
    for key, content in raw.items():
        if isinstance(content, dict):
            yield from _under_keys(content, f"{prefix}{key}.")
            continue
        for label, text in labelled_texts(content, str(key)):
            for found in find_secrets(text, label):
                yield text[found.start : found.end], Literal(f"{prefix}{key}", found.sure)


def exposed(host: Host, entry: Entry, secrets: Mapping[str, Literal]) -> Iterator[Finding]:
    """Findings on those of an entry's `secrets` that others can read, or that are only placeholders."""
    placeholders = [literal for text, literal in secrets.items() if has_placeholder(text)]
    real = [literal for text, literal in secrets.items() if not has_placeholder(text)]
    sure = [literal for literal in real if literal.sure]
    unsure = [literal for literal in real if not literal.sure]

    if placeholders and entry.server and entry.server.enabled:
        problem = f"there is only a placeholder in {_keys(placeholders)}"
        yield Finding("placeholder", problem, "Refer to a variable that holds the real value.", "warning")

    if entry.scope == "project":
        if sure:
            fix = _way_out(host, entry, secrets, sure)
            yield Finding("secret", f"this project file has a secret in {_keys(sure)}", fix)
        if unsure:
            fix = _way_out(host, entry, secrets, unsure)
            yield Finding("secret", f"this project file may have a secret in {_keys(unsure)}", fix, "warning")
    elif sure and not is_private(entry.place.path):
        problem = f"other users can read this file, which has a secret in {_keys(sure)}"
        fix = "Make it private with `chmod 600`."
        if host.platform == "win32":
            fix = "Let only yourself read it, on the Security tab of its properties."
        yield Finding("secret", problem, fix, "warning")


def _way_out(host: Host, entry: Entry, secrets: Mapping[str, Literal], literals: list[Literal]) -> str:
    """A secret in a shell command, or in a field that we do not know, is one that no reference can stand for."""
    from mcplumb_installer.planning.written_out import misplaced_secrets  # Few files have any.

    movable = {secrets[text] for text in misplaced_secrets(entry, doubtful=True) if text in secrets}
    if movable.isdisjoint(literals):
        return "Refer to a variable instead, and replace the secret if this file was ever shared."
    command = f"mcp adopt {host.shell.quote(entry.name)}"
    return f"`{command}` moves it to the secret store. Replace it too, if this file was ever shared."


def _keys(literals: list[Literal]) -> str:
    return ", ".join(dict.fromkeys(literal.key for literal in literals))
