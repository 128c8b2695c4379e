"""Giving arguments to a batch file, which is what `npx` and most other Node.js programs are on Windows.

cmd.exe reads a batch file's command line before the program does. Left to itself, it would cut `?a=1&b=2` short and run
the rest, take `pkg>=1.0` for a file to write, drop the caret of `pkg@^1.2` and fill in `%NAME%`.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePath

from mcplumb_verifier.errors import Failure

_LONGEST_LINE = 8191
_PLAIN = re.compile(r"[\w@+./:\\-]+", re.ASCII)
# A percent sign has no escape. This is one, and then an empty slice of a variable, which keeps it from opening a name.
_PERCENT = "%%cd:~,%"


def is_batch_file(program: PurePath) -> bool:
    """Whether Windows would hand this program to cmd.exe."""
    return program.suffix.lower() in (".bat", ".cmd")


def command_line(shell: PurePath, script: PurePath, arguments: Sequence[str], variables: Collection[str] = ()) -> str:
    """The line that has `shell`, which is cmd.exe, run `script` with exactly these arguments.

    `variables` are the names in its environment, in capitals. Raises a `Failure` where the arguments could be changed.
    """
    for argument in arguments:
        if "\n" in argument or "\r" in argument:
            raise _refusal(script, "an argument that has a line break")
        # We can keep it from being filled in once, but a script that hands its arguments to `call` has them read again.
        for name in re.findall(r"%([^%:]+)(?=:[^%]*%|%)", argument):
            if name.upper() in variables:
                raise _refusal(script, f"%{name}% as text", f"If you mean the variable, write ${{{name}}}.")
    words = " ".join([_quoted(str(script)), *map(_word, arguments)])
    # No start-up commands from the registry, slices of variables on, and `!NAME!` off.
    line = f'"{shell}" /d /e:on /v:off /c "{words}"'
    if len(line) > _LONGEST_LINE:
        raise _refusal(script, f"more than {_LONGEST_LINE} characters of arguments")
    return line


def _word(argument: str) -> str:
    # A script that compares `%1` with a word would not know it in quotes.
    return argument if _PLAIN.fullmatch(argument) else _quoted(argument)


def _quoted(text: str) -> str:
    return in_quotes(text).replace("%", _PERCENT)


def in_quotes(text: str) -> str:
    """One word for cmd.exe, which leaves alone all that is in quotes, except for percent signs."""
    # The program takes backslashes for escapes where a quote follows them, as one does at the end.
    text = re.sub(r'\\+(?="|\Z)', lambda backslashes: backslashes[0] * 2, text)
    # To cmd.exe, `\"` would end the quoted part. A doubled quote keeps it open, and the program reads it as one.
    return '"' + text.replace('"', '""') + '"'


def _refusal(script: PurePath, what: str, hint: str = "") -> Failure:
    return Failure(
        "invalid-launch",
        f"{script.name} is a batch file, and Windows cannot give one {what}",
        hint or "Pass the value in a variable or a file, or name the program that the batch file starts.",
    )
