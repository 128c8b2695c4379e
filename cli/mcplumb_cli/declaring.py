"""How a command is declared: as a function, each of whose parameters is annotated as an option or an argument."""

from collections.abc import Callable, Iterator
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin

Completer = Callable[[], list[str]]

REQUIRED = ...  # In the place of a default.


class Option(NamedTuple):
    """A parameter that is given after a flag."""

    flag: str = ""  # By default it follows from the parameter's name. `--on/--off` is a switch that goes both ways.
    short: str = ""
    metavar: str | None = None
    help: str = ""
    min: float | None = None
    completer: Completer | None = None


class Argument(NamedTuple):
    """A parameter that is known by its place."""

    metavar: str
    help: str
    min: float | None = None
    completer: Completer | None = None


class Parameter(NamedTuple):
    """An option or an argument, with what the function's signature says of it."""

    name: str
    hint: Any
    form: Option | Argument
    default: Any

    @property
    def flags(self) -> list[str]:
        """An option's spellings, the long one first."""
        assert isinstance(self.form, Option)
        long = self.form.flag or f"--{self.name.replace('_', '-')}"
        return [long, self.form.short] if self.form.short else [long]

    @property
    def type(self) -> Any:
        """Its type hint, without any `| None`."""
        alternatives = get_args(self.hint)
        return alternatives[0] if NoneType in alternatives else self.hint

    @property
    def takes_many(self) -> bool:
        """Whether its value is a list."""
        return get_origin(self.type) is list


class Command(NamedTuple):
    """What a user can run."""

    help: str
    parameters: list[Parameter]
    run: Callable[..., None]  # Takes each parameter by keyword.


def command_of(function: Callable[..., None]) -> Command:
    """The command that a function declares."""
    return Command(function.__doc__ or "", list(parameters_of(function)), function)


def parameters_of(function: Callable[..., Any]) -> Iterator[Parameter]:
    """Those of a function's parameters that are annotated as options or arguments."""
    hints = {name: hint for name, hint in function.__annotations__.items() if name != "return"}
    defaults = dict(zip(reversed(hints), reversed(function.__defaults__ or ()), strict=False))
    for name, annotated in hints.items():
        if hasattr(annotated, "__metadata__"):
            yield declared(name, annotated, defaults.get(name, REQUIRED))


def declared(name: str, annotated: Any, default: Any) -> Parameter:
    """The parameter that an `Annotated` type declares."""
    hint, form = get_args(annotated)
    return Parameter(name, hint, form, default)
