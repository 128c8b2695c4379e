"""Questions to the user, on stderr. Ctrl-C raises KeyboardInterrupt, and Esc raises Back."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Collection, Sequence
from itertools import zip_longest
from typing import Any, TypeVar

import questionary
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent, merge_key_bindings
from prompt_toolkit.output import create_output

from mcplumb_cli.views.hits import wrapped
from mcplumb_cli.views.output import Span, escaped, paragraph
from mcplumb_installer.secrets.masks import mask

T = TypeVar("T")

Check = Callable[[str], bool | str]  # True, or what is wrong.
Step = Callable[[], bool]  # Whether it asked anything.

_NOTE_BREAK = "\n" + " " * len("  Description: ")  # That is what questionary puts before a note.
# Arrow keys and Alt send sequences that begin as Esc does, so Esc counts once nothing has followed it for this long.
_QUESTION_MARGINS = len("? " + " (y/N) ")
_ESCAPE_SECONDS = 0.1


class Back(KeyboardInterrupt):
    """The user wants the question before this one. Where nobody catches it there is none, and the command ends."""


def note_room() -> int:
    """How many columns a line of a note may take."""
    return max(shutil.get_terminal_size().columns - len(_NOTE_BREAK), 20)


def confirm(question: str, *, default: bool = True) -> bool:
    """A yes or a no."""
    return bool(_ask(questionary.confirm, question, default=default, auto_enter=False))


def text(question: str, *, default: str = "", check: Check | None = None) -> str:
    """One line of text."""
    return str(_ask(questionary.text, question, default=escaped(default), validate=check))


def pasted(question: str, *, default: str, is_unfinished: Callable[[str], bool]) -> str:
    """Text that may have several lines. Not every terminal marks a paste, and then each line ends with an Enter."""
    keys = KeyBindings()

    @keys.add("enter")
    @keys.add("c-j")
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        more_is_coming = any(key.data.strip() for key in event.key_processor.input_queue)
        gives_up = buffer.text.endswith("\n\n")
        if more_is_coming or (is_unfinished(buffer.text) and not gives_up):
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    # What stays on the screen is one masked line, since people fill in their keys before they paste.
    answer = str(_ask(questionary.text, question, default=default, key_bindings=keys, erase_when_done=True))
    _echo(question, wrapped(mask(answer), 38, 1) or ["(anything)"])
    return answer


def secret(question: str, *, check: Check | None = None) -> str:
    """One line of text, which is not shown."""
    return str(_ask(questionary.password, question, validate=check))


def path(question: str, *, default: str = "", check: Check | None = None) -> str:
    """A path, with completion."""
    return str(_ask(questionary.path, question, default=escaped(default), validate=check))


def choose(
    question: str, options: Sequence[tuple[str, T]], *, default: T | None = None, notes: Sequence[Sequence[str]] = ()
) -> T:
    """One of the labelled options. The lines of each one's note show while it is pointed at."""
    choices = _choices(options, notes)
    values = [value for _, value in options]
    start = choices[values.index(default)] if default in values else None
    settings = {"choices": choices, "default": start, "instruction": "(arrows, enter)", "erase_when_done": True}
    label, chosen = options[int(_ask(questionary.select, question, **settings))]
    _echo(question, [label])
    return chosen


def tick(
    question: str, options: Sequence[tuple[str, T]], ticked: Collection[T] = (), notes: Sequence[Sequence[str]] = ()
) -> list[T]:
    """Any number of the labelled options. Those in `ticked` start out chosen."""
    choices = _choices(options, notes)
    for choice, (_, value) in zip(choices, options, strict=True):
        choice.checked = value in ticked
    settings = {"choices": choices, "instruction": "(space ticks, enter goes on)", "erase_when_done": True}
    chosen = [options[index] for index in _ask(questionary.checkbox, question, **settings)]
    _echo(question, [label for label, _ in chosen])
    return [value for _, value in chosen]


def _choices(options: Sequence[tuple[str, T]], notes: Sequence[Sequence[str]]) -> list[questionary.Choice]:
    """The options as questionary takes them. The value of each is its position."""
    choices = []
    for position, ((label, _), note) in enumerate(zip_longest(options, notes)):
        description = _NOTE_BREAK.join(map(escaped, note or ()))
        choices.append(questionary.Choice(escaped(label), position, description=description or None))
    return choices


def _echo(question: str, labels: Sequence[str]) -> None:
    """What stays on the screen of a list: the first column of each chosen row."""
    answer = ", ".join(label.partition("  ")[0] for label in labels) or "none"
    paragraph(answer, Span(f"? {escaped(question)} ", "bold"), style="yellow")


def _ask(kind: Callable[..., questionary.Question], question: str, **settings: Any) -> Any:
    lines = textwrap.wrap(escaped(question), max(shutil.get_terminal_size().columns - _QUESTION_MARGINS, 20))
    asking = kind("\n  ".join(lines), output=create_output(sys.stderr), **settings)
    escape = KeyBindings()

    @escape.add("escape")
    def go_back(event: KeyPressEvent) -> None:
        event.app.erase_when_done = True
        event.app.exit(exception=Back())

    application = asking.application
    application.key_bindings = merge_key_bindings([application.key_bindings or KeyBindings(), escape])
    application.ttimeoutlen = application.timeoutlen = _ESCAPE_SECONDS
    return asking.unsafe_ask()


def in_turn(steps: Callable[[], Sequence[Step]]) -> None:
    """Take each step, and on Esc go back to the last one that asked something. An answer may change later steps."""
    asked: list[int] = []
    position = 0
    while position < len(current := steps()):
        try:
            if current[position]():
                asked.append(position)
            position += 1
        except Back:
            if not asked:
                raise
            position = asked.pop()
