"""Secrets that stand in an entry as plain text."""

from collections.abc import Mapping

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.secrets.choices import doubts_about, reinstated, with_choices
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.server import Server
from mcplumb_installer.sources.placeholders import has_placeholder
from mcplumb_installer.values import Ref, literal


def misplaced_secrets(entry: Entry, secrecy: Mapping[str, str] = {}, *, doubtful: bool = False) -> list[str]:
    """The secrets that `adopt` moves from an entry to the store. `secrecy` is the user's word on what is one.

    A client's file that only the user can read may keep its secrets. With `doubtful`, what may be a secret counts too.
    """
    if entry.server is None:
        return []
    if entry.client is not CANONICAL and entry.scope != "project" and is_private(entry.place.path):
        return []
    server = with_choices(entry.server, secrecy)
    secrets = [text for text in extract_secrets(entry.name, server)[1].values() if not has_placeholder(text)]
    if doubtful or not secrets:
        return secrets
    doubts = {doubt.text for doubt in doubts_about(server)}
    return [text for text in secrets if text not in doubts]


def written_values(name: str, server: Server) -> dict[str, str]:
    """What a stored secret could take the place of, by variable: each secret, and the value of any other variable."""
    variables = {key: text for key, content in server.env.items() if (text := literal(content))}
    return variables | extract_secrets(name, server)[1]


def referring_to(name: str, server: Server, variable: str) -> Server:
    """The server with a reference in place of one of its `written_values`."""
    bare, secrets = extract_secrets(name, server)
    if variable not in secrets:
        return server._replace(env={**server.env, variable: (Ref(variable),)})
    others = {other: text for other, text in secrets.items() if other != variable}
    return reinstated(bare, others)._replace(extras=server.extras)
