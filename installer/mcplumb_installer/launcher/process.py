"""What the launcher's process takes from the client and hands to the server."""

import os
import signal
from collections.abc import Collection, Mapping, Sequence

# Windows has no exec: its imitation would leave the client watching a process that has ended.
CAN_EXEC = os.name != "nt"


def inherited(referred: Collection[str]) -> dict[str, str]:
    """A client that forwards an unset variable gives it as empty, or as the text of the reference."""
    return {
        name: text
        for name, text in os.environ.items()
        if name not in referred or text not in ("", f"${{{name}}}", f"${{env:{name}}}")
    }


def become(words: Sequence[str], env: Mapping[str, str]) -> None:
    """Turn into the server. Only an error comes back."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the server would inherit that.
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(words[0], list(words), env)
