"""Questions to the user, on stderr. Ctrl-C raises KeyboardInterrupt."""

import sys
from collections.abc import Callable, Collection, Sequence
from itertools import zip_longest
from typing import Any, TypeVar

import questionary
from prompt_toolkit.output import create_output

from mcplumb_cli.views.output import Span, escaped, paragraph

T = TypeVar("T")

Check = Callable[[str], bool | str]  # True, or what is wrong.

NOTE_INDENT = len("  Description: ")  # What questionary puts before a note.
_NOTE_BREAK = "\n" + " " * NOTE_INDENT


def confirm(question: str, *, default: bool = True) -> bool:
    return bool(_ask(questionary.confirm, question, default=default, auto_enter=False))


def text(question: str, *, default: str = "", check: Check | None = None) -> str:
    return str(_ask(questionary.text, question, default=escaped(default), validate=check))


def secret(question: str, *, check: Check | None = None) -> str:
    return str(_ask(questionary.password, question, validate=check))


def path(question: str, *, default: str = "", check: Check | None = None) -> str:
    return str(_ask(questionary.path, question, default=escaped(default), validate=check))


def choose(
    question: str, options: Sequence[tuple[str, T]], *, default: T | None = None, notes: Sequence[Sequence[str]] = ()
) -> T:
    """One of the labelled options. The lines of each one's note show while it is pointed at."""
    choices = [
        questionary.Choice(escaped(label), index, description=_NOTE_BREAK.join(map(escaped, note or ())) or None)
        for index, ((label, _), note) in enumerate(zip_longest(options, notes))
    ]
    start = next((choice for choice, (_, value) in zip(choices, options, strict=True) if value == default), None)
    settings = {"choices": choices, "default": start, "instruction": "(arrows, enter)", "erase_when_done": True}
    label, chosen = options[int(_ask(questionary.select, question, **settings))]
    _echo(question, [label])
    return chosen


def tick(question: str, options: Sequence[tuple[str, T]], ticked: Collection[T] = ()) -> list[T]:
    choices = [
        questionary.Choice(escaped(label), index, checked=value in ticked)
        for index, (label, value) in enumerate(options)
    ]
    settings = {"choices": choices, "instruction": "(space ticks, enter goes on)", "erase_when_done": True}
    chosen = [options[index] for index in _ask(questionary.checkbox, question, **settings)]
    _echo(question, [label for label, _ in chosen])
    return [value for _, value in chosen]


def _echo(question: str, labels: Sequence[str]) -> None:
    """What stays on the screen of a list: the first column of each chosen row."""
    answer = ", ".join(label.partition("  ")[0] for label in labels) or "none"
    paragraph(answer, Span(f"? {escaped(question)} ", "bold"), style="yellow")


def _ask(kind: Callable[..., questionary.Question], question: str, **settings: Any) -> Any:
    return kind(escaped(question), output=create_output(sys.stderr), **settings).unsafe_ask()
