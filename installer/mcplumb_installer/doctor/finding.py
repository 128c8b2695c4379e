"""What `doctor` reports."""

from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal[
    "unreadable",  # A file that we cannot parse.
    "syntax",  # A file that we can parse and its client cannot.
    "container",
    "ignored-file",
    "skipped",
    "ignored-key",
    "starts-anyway",
    "foreign-reference",
    "unset-variable",
    "undefined-input",
    "missing-program",
    "missing-file",
    "stale-launcher",
    "secret",
    "placeholder",
    "no-version",
    "unlocked",
    "look-alike",
    "plain-http",
    "invisible-text",
    "other-reader",
    "out-of-step",
    "untrusted",
]


class Finding(NamedTuple):
    """One thing that is wrong, where it is, and how to mend it."""

    kind: Kind
    problem: str
    fix: str
    # A warning is something that may be meant, or that rests on a fact about a client that is unconfirmed.
    severity: Literal["fault", "warning"] = "fault"
    path: Path = Path()
    client: str = ""
    server: str = ""
    line: int | None = None

    def warning_unless(self, certain: bool) -> "Finding":
        """The same finding, as a mere warning if it is not certain."""
        return self if certain else self._replace(severity="warning")
