"""The one model in the middle: every client reads into it and is written from it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from mcplumb_installer.errors import Error
from mcplumb_installer.values import Ref, Value, map_references, references

Transport = Literal["stdio", "http", "sse", "auto"]  # "auto" is streamable HTTP, then legacy SSE.
Exposure = Literal["codemode", "deferred", "direct", "hidden"]


@dataclass(frozen=True)
class Server:
    transport: Transport = "stdio"

    command: Value = ()
    args: tuple[Value, ...] = ()
    env: Mapping[str, Value] = field(default_factory=dict)
    env_file: Value = ()
    cwd: Value = ()  # Empty for the project's root.

    url: Value = ()
    headers: Mapping[str, Value] = field(default_factory=dict)
    headers_helper: str = ""  # A shell command that prints more headers as JSON.
    client_id: Value = ()
    client_secret: Value = ()
    client_metadata_url: str = ""
    scopes: tuple[str, ...] = ()
    callback_port: int | None = None

    enabled: bool = True
    description: str = ""
    protocol: str = ""
    timeout: int | None = None  # Milliseconds.
    startup_timeout: int | None = None  # Milliseconds.
    exposure: Exposure | None = None
    tool_exposure: Mapping[str, Exposure] = field(default_factory=dict)  # By name or `*` pattern; order matters.

    origin: str = ""  # The listing that it was installed from.
    receipt: Mapping[str, Any] = field(default_factory=dict)  # What an update from that listing needs to know.
    only_clients: tuple[str, ...] = ()  # `sync` copies it to no others.
    extras: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # By client: the fields only it has.

    @property
    def remote(self) -> bool:
        return self.transport != "stdio"

    def values(self) -> Iterator[Value]:
        yield from (self.command, *self.args, *self.env.values(), self.env_file, self.cwd)
        yield from (self.url, *self.headers.values(), self.client_id, self.client_secret)

    def references(self) -> list[Ref]:
        return list(dict.fromkeys(ref for text in self.values() for ref in references(text)))

    def map_values(self, change: Callable[[Value], Value]) -> Self:
        return replace(
            self,
            command=change(self.command),
            args=tuple(map(change, self.args)),
            env={key: change(text) for key, text in self.env.items()},
            env_file=change(self.env_file),
            cwd=change(self.cwd),
            url=change(self.url),
            headers={key: change(text) for key, text in self.headers.items()},
            client_id=change(self.client_id),
            client_secret=change(self.client_secret),
        )

    def map_references(self, change: Callable[[Ref], Ref]) -> Self:
        return self.map_values(lambda text: map_references(text, change))

    def check_inputs(self) -> None:
        """Outside its editor an input is a variable, which must stand for nothing else."""
        seen: dict[str, Ref] = {}
        for ref in self.references():
            other = seen.setdefault(ref.variable, ref)
            if (other.kind, other.name) != (ref.kind, ref.name) and (ref.asked or other.asked):
                raise Error(f"{other.name} and {ref.name} would both become ${{{ref.variable}}}", "Rename the input.")

    @property
    def hides_tools(self) -> bool:
        return self.exposure == "hidden" or "hidden" in self.tool_exposure.values()

    def hides(self, tool: str) -> bool:
        return self.exposure_of(tool) == "hidden"

    def exposure_of(self, tool: str) -> Exposure | None:
        """An exact name decides, then the first pattern that matches, then the server's own exposure."""
        modes = (mode for pattern, mode in self.tool_exposure.items() if matches(pattern, tool))
        return self.tool_exposure.get(tool) or next(modes, self.exposure)


def matches(pattern: str, tool: str) -> bool:
    # Only `*` is special. An atomic group takes each piece at its first place, which rules out backtracking.
    first, *pieces = map(re.escape, pattern.split("*"))
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[:-1])
    return bool(re.fullmatch(f"{first}{middle}.*{pieces[-1]}" if pieces else first, tool, re.DOTALL))
