"""Showing the notes of a plan: each once, however many servers and clients it is about."""

from collections.abc import Iterable, Iterator, Sequence

from mcplumb_cli.views.output import MANY, Line, Span, fitted
from mcplumb_installer.planning.step import Note, Step
from mcplumb_installer.secrets.masks import Verbatim, mask
from mcplumb_installer.wording import listed


def note_lines(steps: Iterable[Step], servers: Sequence[str]) -> Iterator[Line]:
    """Warnings come last, nearest to the question. With `servers`, a note says which of those it is about."""
    subjects: dict[Note, dict[str, None]] = {}
    for step in steps:
        for note in step.notes:
            subjects.setdefault(note, {})[step.name] = None

    # Those that differ only in their client become one.
    clients: dict[tuple[Note, tuple[str, ...]], list[str]] = {}
    for note, names in subjects.items():
        remainder = note._replace(text=note.text.removeprefix(note.client), client="")
        clients.setdefault((remainder, () if note.is_general else tuple(names)), []).append(note.client)

    for note, own in sorted(clients, key=lambda key: key[0].kind != "info"):
        # Masked apart from the names, lest a server called `token` turn it into a secret.
        text = listed(clients[note, own]) + mask(note.text)
        names_its_server = len(own) == 1 and text.startswith(f"{own[0]} ")
        if servers and own and not names_its_server:
            text = f"{_subject(own, servers)}: {text}"
        lead = Span("note: ", "dim") if note.kind == "info" else Span("warning: ", "yellow")
        yield from fitted(Verbatim(text), lead)


def _subject(names: Sequence[str], servers: Sequence[str]) -> str:
    if len(names) == len(servers) >= MANY:
        return f"all {len(servers)} servers"
    return ", ".join(map(mask, names))
