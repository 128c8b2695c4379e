"""The user's shell, so that a command that we print can be pasted into it and advice is in its words."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from mcplumb_verifier.processes.batch import in_quotes


class Shell(NamedTuple):
    """How one kind of shell spells things."""

    quote: Callable[[str], str]  # One word, so that the program gets it as it is.
    assignment: Callable[[str, str], str]  # Sets a variable to a text, for the programs that the shell starts.
    end_of_input: str  # The keys that end typed input.

    def join(self, words: Iterable[str]) -> str:
        """A command line."""
        return " ".join(map(self.quote, words))

    def setting(self, name: str, text: str = "...") -> str:
        """The command that sets a variable. Its value may be left open."""
        return self.assignment(name, text)


def _quote_for_powershell(word: str) -> str:
    # It would take `@scope/name` for a variable and `a,b` for a list, and it cuts `-x.y` in two.
    if re.fullmatch(r"(?:[\w/\\.]|--)[\w@+=:./\\-]*|-\w*", word, re.ASCII):
        return word
    return _in_single_quotes(word)


def _in_single_quotes(word: str) -> str:
    doubled = re.sub("['\u2018-\u201b]", lambda quote: quote[0] * 2, word)  # Curly quotes count as quotes too.
    return f"'{doubled}'"


def _quote_for_cmd(word: str) -> str:
    if re.fullmatch(r"[\w@+=:,./\\-]+", word, re.ASCII):
        return word
    # A percent sign can be escaped only outside quotes.
    return "^%".join(map(in_quotes, word.split("%")))


def _set_in_cmd(name: str, text: str) -> str:
    escaped = re.sub(r'[&|<>()^%"]', r"^\g<0>", text)
    return f"set {name}={escaped}"


def _set_in_powershell(name: str, text: str) -> str:
    return f"$env:{name} = {_in_single_quotes(text)}"


def _set_in_posix(name: str, text: str) -> str:
    return f"export {name}={shlex.quote(text)}"


POSIX = Shell(shlex.quote, _set_in_posix, "Ctrl-D")
POWERSHELL = Shell(_quote_for_powershell, _set_in_powershell, "Ctrl-Z and Enter")
CMD = Shell(_quote_for_cmd, _set_in_cmd, "Ctrl-Z and Enter")


def shell_of(env: Mapping[str, str], platform: str) -> Shell:
    """Windows does not say which shell started a program, but Git Bash and cmd.exe each leave a variable."""
    if platform != "win32":
        return POSIX
    if env.get("MSYSTEM"):
        return POSIX._replace(end_of_input=CMD.end_of_input)  # The keys belong to the console.
    return CMD if env.get("PROMPT") else POWERSHELL
