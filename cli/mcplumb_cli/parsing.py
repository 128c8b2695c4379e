"""From the words of a command line to a command's parameters.

optparse reads them. Unlike argparse, it takes a value that starts with a dash, and leaves whatever follows `--` alone.
"""

import optparse
from collections.abc import Sequence
from typing import Any, Literal, NoReturn, get_args, get_origin

from mcplumb_cli.declaring import REQUIRED, Argument, Command, Option, Parameter
from mcplumb_installer.errors import UsageError, near_miss
from mcplumb_installer.wording import in_words


class HelpWanted(Exception):
    """The command line asks for the command's help page."""


class _UnknownOption(Exception):
    def __init__(self, flag: str) -> None:
        self.flag = flag


class _Parser(optparse.OptionParser):
    def error(self, msg: str) -> NoReturn:
        unknown = msg.removeprefix("no such option: ")
        raise UsageError(f"{msg}.") if unknown == msg else _UnknownOption(unknown)

    def _match_long_opt(self, opt: str) -> str:
        """No abbreviations: in `mcp add db ./server --forc`, the option is as likely the server's."""
        if not self.has_option(opt):
            raise _UnknownOption(opt)
        return opt


def parse(command: Command, words: Sequence[str]) -> dict[str, Any]:
    """The value of each parameter, by name."""
    options = [each for each in command.parameters if isinstance(each.form, Option)]
    arguments = [each for each in command.parameters if isinstance(each.form, Argument)]
    try:
        found, others = _parser_for(options).parse_args(list(words))
    except _UnknownOption as unknown:
        hint = near_miss(unknown.flag, [flag for option in options for flag in option.flags[0].split("/")])
        if "--" not in words and any(argument.name == "command" for argument in arguments):
            hint += "If it is the server's own option, put -- before the command."
        raise UsageError(f"No such option: {unknown.flag}.", hint.strip()) from None
    if found.help:
        raise HelpWanted
    given = vars(found) | _by_place(arguments, others)
    return {each.name: _value(each, given[each.name]) for each in command.parameters}


def _parser_for(options: Sequence[Parameter]) -> _Parser:
    """It gathers a list for each option: of the words given, or for a switch of True and False."""
    parser = _Parser(optparse.SUPPRESS_USAGE, add_help_option=False)
    parser.add_option("--help", "-h", action="store_true")
    for option in options:
        long, *short = option.flags
        on, _, off = long.partition("/")
        if option.type is bool:
            parser.add_option(on, *short, dest=option.name, action="append_const", const=True)
        else:
            parser.add_option(on, *short, dest=option.name, action="append")
        if off:
            parser.add_option(off, dest=option.name, action="append_const", const=False)
    return parser


def _by_place(arguments: Sequence[Parameter], words: Sequence[str]) -> dict[str, Sequence[str]]:
    """The words of each argument. Only the last may take many."""
    given = {}
    for argument in arguments:
        count = len(words) if argument.takes_many else 1
        given[argument.name], words = words[:count], words[count:]
    if words:
        raise UsageError(f"There are too many arguments: {' '.join(words)}")
    return given


def _value(parameter: Parameter, given: Sequence[Any] | None) -> Any:
    if not given:
        if parameter.default is REQUIRED:
            raise UsageError(f"{_label(parameter)} is missing.")
        return parameter.default
    if parameter.takes_many:
        return list(given)
    if len(given) > 1 and parameter.form.metavar == "CLIENT":  # Keeping only the last would leave a client out.
        raise UsageError(f"{_label(parameter)} takes one client here.", "Run the command once for each.")
    return _converted(parameter, given[-1])


def _converted(parameter: Parameter, word: Any) -> Any:
    label, minimum = _label(parameter), parameter.form.min
    if get_origin(parameter.type) is Literal:
        choices = get_args(parameter.type)
        if word not in choices:
            raise UsageError(f"{label} cannot be {word!r}. The choices are {in_words(*choices)}.")
        return word
    try:
        value = parameter.type(word)
    except ValueError:
        raise UsageError(f"{label} takes a {'whole ' if parameter.type is int else ''}number, not {word!r}.") from None
    if minimum is not None and not value >= minimum:
        raise UsageError(f"{label} must be at least {minimum}.")
    return value


def _label(parameter: Parameter) -> str:
    if isinstance(parameter.form, Option):
        return parameter.flags[0]
    return parameter.form.metavar.strip("[].")
