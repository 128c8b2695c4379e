"""Reading the cause of a child's end from its status and log."""

import re

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.protocol import excerpt

_KEPT_LINES = 8
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_CLUTTER = (
    r"\s+at \S|\s+File \"|Traceback \(|[\s^~{}\[\]|+-]*$|Node\.js v\d|node:internal/"
    r"|\s+(throw err;|code: '|requireStack: )|npm (warn|notice|error A complete log)"
)
_ALARMING = r"(?i)error|exception|fatal|fail|cannot|not found|missing|required|invalid|denied|must "
_VARIABLE = r"\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b"
_UNSET = r"(?i:required|not set|unset|missing|must be set|please set|not defined|KeyError)"
_HINTS = {
    r"\bE404\b|\bETARGET\b|not found in the package registry|No matching distribution|pull access denied": (
        "Check the package's name and version."
    ),
    r"Cannot connect to the Docker daemon": "Start Docker.",
    r"Cannot find (?:module|package)|No module named|can't open file": (
        "Check the script's path, and that the server's dependencies are installed."
    ),
    rf"{_VARIABLE}.{{0,80}}{_UNSET}": "Give the server the variable {0}.",
    rf"{_UNSET}.{{0,80}}?{_VARIABLE}": "Give the server the variable {0}.",
}


class Ended(Failure):
    def __init__(self, status: int | None, hint: str, stderr: tuple[str, ...]) -> None:
        if status is None:
            how = "closed its stdout"
        else:
            how = f"was ended by signal {-status}" if status < 0 else f"exited with code {status}"
        super().__init__("exited", f"the server {how}", hint, stderr)
        self.exit_status = 1 if status is None else 128 - status if status < 0 else status  # As a shell gives it.


def ended(status: int | None, log: bytes) -> Ended:
    lines = useful_lines(log)
    for pattern, hint in _HINTS.items():
        if match := re.search(pattern, "\n".join(lines)):
            return Ended(status, hint.format(*match.groups()), lines)
    if status == 0:
        return Ended(status, "Check that these arguments start an MCP server on stdio.", lines)
    return Ended(status, "Check its arguments and variables, or run the command in a terminal to see more.", lines)


def announces_port(lines: tuple[str, ...]) -> bool:
    return any(re.search(r"(?i)(listening|running|serving) (on|at) (port |https?://)", line) for line in lines)


def plain_lines(log: bytes) -> list[str]:
    return [line for line in re.sub(_COLOUR, "", log.decode(errors="replace")).splitlines() if line.strip()]


def useful_lines(log: bytes) -> tuple[str, ...]:
    """The last few lines, in their order, without stack frames and with errors before anything else."""
    lines = list(dict.fromkeys(excerpt(line) for line in plain_lines(log) if not re.match(_CLUTTER, line)))
    kept = sorted(lines, key=lambda line: bool(re.search(_ALARMING, line)))[-_KEPT_LINES:]
    return tuple(line for line in lines if line in kept)
