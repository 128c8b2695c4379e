"""Showing the notes of a plan: each once, however many servers and clients it is about."""

from collections.abc import Iterable, Iterator, Sequence

from mcplumb_cli.views.output import MANY, Line, Span, fitted
from mcplumb_installer.planning.step import Note, Step
from mcplumb_installer.secrets.masks import Verbatim, mask
from mcplumb_installer.wording import listed


def note_lines(steps: Iterable[Step], servers: Sequence[str]) -> Iterator[Line]:
    """The steps' notes, with warnings last, nearest to the question. With `servers`, each says which it is about."""
    clients = _clients_by_note(steps)
    for note, names in sorted(clients, key=lambda key: key[0].kind != "info"):
        # Masked apart from the names, lest a server called `token` turn it into a secret.
        text = listed(clients[note, names]) + mask(note.text)
        names_its_server = len(names) == 1 and text.startswith(f"{names[0]} ")
        if servers and names and not names_its_server:
            text = f"{_subject(names, servers)}: {text}"
        lead = Span("note: ", "dim") if note.kind == "info" else Span("warning: ", "yellow")
        yield from fitted(Verbatim(text), lead)


def _clients_by_note(steps: Iterable[Step]) -> dict[tuple[Note, tuple[str, ...]], list[str]]:
    """Notes that differ only in their client become one.

    Each key is a note without the client that it began with, and the names of the servers that it is about.
    """
    servers: dict[Note, dict[str, None]] = {}
    for step in steps:
        for note in step.notes:
            servers.setdefault(note, {})[step.name] = None

    clients: dict[tuple[Note, tuple[str, ...]], list[str]] = {}
    for note, names in servers.items():
        remainder = note._replace(text=note.text.removeprefix(note.client), client="")
        subjects = () if note.is_general else tuple(names)
        clients.setdefault((remainder, subjects), []).append(note.client)
    return clients


def _subject(names: Sequence[str], servers: Sequence[str]) -> str:
    if len(names) == len(servers) >= MANY:
        return f"all {len(servers)} servers"
    return ", ".join(map(mask, names))
