"""The command that repeats an installation, fit to show and to share."""

import shlex
from collections.abc import Sequence

from mcplumb_installer.clients.client import Client
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.secrecy import find_secrets
from mcplumb_installer.values import Ref, Value, literal, variable_name
from mcplumb_registry.listing import Answers, Listing, Setting


def one_liner(
    id: str, listing: Listing, answers: Answers, *, scope: str, name: str, clients: Sequence[Client] = ()
) -> str:
    """A reference to a variable stands in for each secret."""
    words = ["mcp", "install", id]
    for setting in listing.settings:
        for answer in answers.get(setting.key, ()):
            words += "--set", f"{setting.key}={canonical_text(_public(setting, answer))}"
    words += ("--name", name) if name != listing.name else ()
    return shlex.join([*words, "--scope", scope, *(word for client in clients for word in ("--client", client.id))])


def _public(setting: Setting, answer: Value) -> Value:
    hidden = any(isinstance(part, str) and find_secrets(part) for part in answer)
    return (Ref(variable_name(setting.key)),) if hidden or (setting.secret and literal(answer)) else answer
