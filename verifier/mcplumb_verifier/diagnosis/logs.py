"""Reading the cause of a child's end from its status and log."""

import re

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.protocol import excerpt

NO_CLUE = "Check its arguments and variables, or run the command in a terminal to see more."

_KEPT_LINES = 8
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
# The starts of lines that say nothing about the cause.
_CLUTTER = "|".join(
    [
        r"\s+at \S",  # A frame of Node's or Java's.
        r"\s+File \"",  # One of Python's.
        r"Traceback \(",
        r"[\s^~{}\[\]|+-]*$",  # Underlining and brackets.
        r"Node\.js v\d",
        r"node:internal/",
        r"\s+(throw err;|code: '|requireStack: )",
        r"npm (warn|notice|error A complete log)",
    ]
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
    """A child that exited, or closed its stdout, while we still needed it."""

    def __init__(self, status: int | None, hint: str, stderr: tuple[str, ...]) -> None:
        if status is None:
            how, exit_status = "closed its stdout", 1
        elif status < 0:
            how, exit_status = f"was ended by signal {-status}", 128 + abs(status)
        else:
            how, exit_status = f"exited with code {status}", status
        super().__init__("exited", f"the server {how}", hint, stderr)
        self.exit_status = exit_status  # As a shell gives it.


def ended(status: int | None, log: bytes) -> Ended:
    """A child's end, with the next step that its log suggests. `status` is None if it has not exited."""
    lines = useful_lines(log)
    for pattern, hint in _HINTS.items():
        if match := re.search(pattern, "\n".join(lines)):
            return Ended(status, hint.format(*match.groups()), lines)
    if status == 0:
        return Ended(status, "Check that these arguments start an MCP server on stdio.", lines)
    return Ended(status, NO_CLUE, lines)


def announces_port(lines: tuple[str, ...]) -> bool:
    """Whether a log says that the server is listening on the network."""
    return any(re.search(r"(?i)(listening|running|serving) (on|at) (port |https?://)", line) for line in lines)


def plain_lines(log: bytes) -> list[str]:
    """A log's lines without their colours, and without the empty ones."""
    text = re.sub(_COLOUR, "", log.decode(errors="replace"))
    return [line for line in text.splitlines() if line.strip()]


def useful_lines(log: bytes) -> tuple[str, ...]:
    """A few lines that may show why a server failed, in their order: the last errors, and then the last of the rest."""
    uncluttered = [excerpt(line) for line in plain_lines(log) if not re.match(_CLUTTER, line)]
    lines = list(dict.fromkeys(uncluttered))
    alarming_last = sorted(lines, key=lambda line: bool(re.search(_ALARMING, line)))
    kept = alarming_last[-_KEPT_LINES:]
    return tuple(line for line in lines if line in kept)
