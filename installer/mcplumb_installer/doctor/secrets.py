"""Secrets that are written out where others can read them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.errors import Error
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.host import Host
from mcplumb_installer.secrets.choices import plain_texts
from mcplumb_installer.secrets.detection import find_secrets, labelled_texts
from mcplumb_installer.sources.placeholders import has_placeholder


class Literal(NamedTuple):
    key: str  # Where the entry holds it, such as `env.API_KEY`.
    sure: bool


def literal_secrets(host: Host, entry: Entry) -> dict[str, Literal]:
    """By their text. Some clients give a variable's bare name under a key that says it is a secret."""
    names = {ref.name for ref in entry.server.references()} if entry.server else set()
    found = _under_keys(entry.raw) if isinstance(entry.raw, dict) else ()
    literals = {secret: literal for secret, literal in found if secret not in names}
    if not literals:
        return {}
    plain = _called_plain(host, entry)
    return {secret: literal for secret, literal in literals.items() if secret not in plain}


def _called_plain(host: Host, entry: Entry) -> set[str]:
    """The user's word is kept with the canonical entry, and holds for its copies."""
    try:
        canonical = CANONICAL.find(host, "user" if entry.scope == "user" else "project", entry.name)
    except Error:  # That file's fault is reported in its turn.
        return set()
    return plain_texts(canonical.server) if canonical and canonical.server else set()


def _under_keys(raw: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Literal]]:
    for key, content in raw.items():
        if isinstance(content, dict):
            yield from _under_keys(content, f"{prefix}{key}.")
            continue
        for label, text in labelled_texts(content, str(key)):
            for found in find_secrets(text, label):
                yield text[found.start : found.end], Literal(f"{prefix}{key}", found.sure)


def exposed(host: Host, entry: Entry, secrets: Mapping[str, Literal]) -> Iterator[Finding]:
    placeholders = [literal for text, literal in secrets.items() if has_placeholder(text)]
    real = [literal for text, literal in secrets.items() if not has_placeholder(text)]
    sure = [literal for literal in real if literal.sure]
    unsure = [literal for literal in real if not literal.sure]

    if placeholders and entry.server and entry.server.enabled:
        problem = f"there is only a placeholder in {_keys(placeholders)}"
        yield Finding("placeholder", problem, "Refer to a variable that holds the real value.", "warning")

    if entry.scope == "project":
        fix = "Refer to a variable instead, and replace the secret if this file was ever shared."
        if sure:
            yield Finding("secret", f"this project file has a secret in {_keys(sure)}", fix)
        if unsure:
            yield Finding("secret", f"this project file may have a secret in {_keys(unsure)}", fix, "warning")
    elif sure and not is_private(entry.place.path):
        problem = f"other users can read this file, which has a secret in {_keys(sure)}"
        fix = "Make it private with `chmod 600`."
        if host.platform == "win32":
            fix = "Let only yourself read it, on the Security tab of its properties."
        yield Finding("secret", problem, fix, "warning")


def _keys(literals: list[Literal]) -> str:
    return ", ".join(dict.fromkeys(literal.key for literal in literals))
