"""Secrets that are written out where others can read them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mcplumb_installer.clients.client import Entry
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.secrets.detection import secrets_in

_PLACEHOLDER = r"(?i)<[^<>]+>|(your|insert|replace|paste)[-_ ].*|.*[-_ ]here|change[-_]?me|x{3,}|\.\.\."


def literal_secrets(entry: Entry) -> dict[str, str]:
    """Each with the key that holds it. Some clients give a variable's bare name under such a key."""
    names = {ref.name for ref in entry.server.references()} if entry.server else set()
    found = _under_keys(entry.raw) if isinstance(entry.raw, dict) else ()
    return {secret: key for key, secret in found if secret not in names}


def _under_keys(raw: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, content in raw.items():
        if isinstance(content, dict):
            yield from ((f"{key}.{inner}", secret) for inner, secret in _under_keys(content))
        else:
            yield from ((str(key), secret) for secret in secrets_in(content, str(key)))


def exposed(entry: Entry, secrets: Mapping[str, str]) -> Iterator[Finding]:
    placeholders = {key: None for secret, key in secrets.items() if re.fullmatch(_PLACEHOLDER, secret)}
    if placeholders and entry.server and entry.server.enabled:
        problem = f"there is only a placeholder in {', '.join(placeholders)}"
        yield Finding("placeholder", problem, "Refer to a variable that holds the real value.", "warning")

    if not (keys := {key: None for secret, key in secrets.items() if not re.fullmatch(_PLACEHOLDER, secret)}):
        return
    if entry.scope == "project":
        fix = "Refer to a variable instead, and replace the secret if this file was ever shared."
        yield Finding("secret", f"this project file has a secret in {', '.join(keys)}", fix)
    elif not is_private(entry.place.path):
        problem = f"other users can read this file, which has a secret in {', '.join(keys)}"
        yield Finding("secret", problem, "Make it private with `chmod 600`.", "warning")
