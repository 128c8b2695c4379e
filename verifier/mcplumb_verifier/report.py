"""What a check found."""

from typing import Any, Literal, NamedTuple

# The verifier gives the first three. Its caller gives "changed" to a locked server that answers with other tools than
# the approved ones, and the rest to servers that it did not start.
Status = Literal["ok", "needs-login", "failed", "changed", "disabled", "untrusted", "unchecked"]


class Report(NamedTuple):
    """The outcome of one check. Its text may come from the server: escape and mask it before showing it."""

    status: Status
    detail: str = ""  # The cause in one line, unless the status is "ok".
    hint: str = ""  # The next step.
    cause: str = ""  # A stable code for programs, such as "command-not-found".
    stderr: tuple[str, ...] = ()  # The useful lines of a failed server's log.
    warnings: tuple[str, ...] = ()
    server_name: str = ""
    server_version: str = ""
    protocol: str = ""
    transport: Literal["stdio", "http", "sse", ""] = ""  # The one that answered.
    definitions: tuple[dict[str, Any], ...] = ()  # Of its tools, as the server gave them.
    prompts: tuple[dict[str, Any], ...] = ()  # Their definitions.
    instructions: str = ""  # What it asks a client to tell the model.
    signed_in: bool = False  # The server took a stored OAuth token.
    seconds: float = 0.0

    @property
    def tools(self) -> tuple[str, ...]:
        """The names of the server's tools."""
        return tuple(tool["name"] for tool in self.definitions)
