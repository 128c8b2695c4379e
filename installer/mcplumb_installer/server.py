"""The one model in the middle: every client reads into it and is written from it."""

from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

from mcplumb_installer.errors import Error
from mcplumb_installer.fields import WITH_REFERENCES
from mcplumb_installer.tool_policy import ToolPolicy, Tools, matches
from mcplumb_installer.values import Ref, Value, map_references, references, value

Transport = Literal["stdio", "http", "sse", "auto"]  # "auto" is streamable HTTP, then legacy SSE.

# How the gateway declares a tool. Files and options spell a denied tool as one more mode, "hidden".
Exposure = Literal["codemode", "deferred", "direct", "hidden"]


class Server(NamedTuple):
    """What to start or contact, and on what terms. `fields` says how each attribute is stored and compared."""

    transport: Transport = "stdio"

    command: Value = ()
    args: tuple[Value, ...] = ()
    env: Mapping[str, Value] = {}
    env_file: Value = ()
    cwd: Value = ()  # Empty for the project's root.

    url: Value = ()
    headers: Mapping[str, Value] = {}
    headers_helper: str = ""  # A shell command that prints more headers as JSON.
    client_id: Value = ()
    client_secret: Value = ()
    client_metadata_url: str = ""
    scopes: tuple[str, ...] = ()
    callback_port: int | None = None
    redirect_uri: str = ""  # Where a sign-in returns, unless that is http://localhost:PORT/callback.
    grant_type: str = ""  # "client_credentials", or empty for a person's sign-in in the browser.

    enabled: bool = True
    description: str = ""
    protocol: str = ""
    timeout: int | None = None  # Milliseconds.
    startup_timeout: int | None = None  # Milliseconds.
    policy: ToolPolicy = ToolPolicy()
    exposure: Exposure | None = None  # Never "hidden", here or below: that is the policy's to say.
    tool_exposure: Mapping[str, Exposure] = {}  # By name or `*` pattern; order matters.

    origin: str = ""  # The listing that it was installed from.
    receipt: Mapping[str, Any] = {}  # The listing's version, and the answers given to it.
    secrecy: Mapping[str, str] = {}  # By key: "secret" or "plain", as the user has said.
    only_clients: tuple[str, ...] = ()  # No other client gets a copy.
    shared: bool = True  # If not, the clients that read the project's file themselves do not find it there.
    # Whether a server that is not shared is for the client that would need a stand-in. None: if it is restricted.
    stand_in: bool | None = None
    # True: tracked copies go through the launcher, to get stored secrets. False: no copy does. None: where needed.
    launcher: bool | None = None
    locked: bool = False  # The launcher starts what `mcp.lock` says. Only a copy or a trial has this set.
    extras: Mapping[str, Mapping[str, Any]] = {}  # By client: the fields only it has.

    @classmethod
    def stdio(cls, command: str, *args: str, env: Mapping[str, str] = {}) -> Self:
        """A local server. Every word is literal text."""
        return cls(
            command=value(command),
            args=tuple(value(word) for word in args),
            env={name: value(text) for name, text in env.items()},
        )

    @classmethod
    def http(cls, url: str, *, headers: Mapping[str, str] = {}) -> Self:
        """A remote server, whose transport the handshake will show. Every word is literal text."""
        return cls("auto", url=value(url), headers={name: value(text) for name, text in headers.items()})

    @property
    def remote(self) -> bool:
        """Whether it is contacted at an address rather than started."""
        return self.transport != "stdio"

    def but(self, **changes: Any) -> Self:
        """Like `_replace`, but this very object if nothing changes, so that a comparison can stop at `is`."""
        if all(getattr(self, name) == content for name, content in changes.items()):
            return self
        return self._replace(**changes)

    def values(self) -> list[Value]:
        """Every text in it that may hold references."""
        texts = []
        for each in WITH_REFERENCES:
            content = getattr(self, each.name)
            if not content:
                continue
            if each.kind == "value":
                texts.append(content)
            elif each.kind == "values":
                texts += content
            else:
                texts += content.values()
        return texts

    def references(self) -> list[Ref]:
        """Every reference in it, once each."""
        parts = tuple(chain.from_iterable(self.values()))
        return list(dict.fromkeys(references(parts)))

    def variables(self) -> set[str]:
        """The names under which a stored secret would fill one of its references."""
        return {ref.variable for ref in self.references()}

    def map_values(self, change: Callable[[Value], Value]) -> Self:
        """A copy in which each of `values` has been through `change`."""
        changed: dict[str, Any] = {}
        for each in WITH_REFERENCES:
            content = getattr(self, each.name)
            if each.kind == "value":
                changed[each.name] = change(content)
            elif each.kind == "values":
                changed[each.name] = tuple(map(change, content))
            else:
                changed[each.name] = {key: change(text) for key, text in content.items()}
        return self._replace(**changed)

    def map_references(self, change: Callable[[Ref], Ref]) -> Self:
        """A copy in which each reference has been through `change`."""
        if not self.references():
            return self
        return self.map_values(lambda text: map_references(text, change))

    def check_inputs(self) -> None:
        """Refuse two references that would become one variable outside the editor that asks for them."""
        seen: dict[str, Ref] = {}
        for ref in self.references():
            other = seen.setdefault(ref.variable, ref)
            if (other.kind, other.name) != (ref.kind, ref.name) and (ref.asked or other.asked):
                raise Error(f"{other.name} and {ref.name} would both become ${{{ref.variable}}}", "Rename the input.")

    @property
    def hides_tools(self) -> bool:
        """Whether its policy denies any tool."""
        return bool(self.policy.denied)

    def hides(self, tool: str) -> bool:
        """Whether its policy denies this tool."""
        return self.policy.denied.covers(tool)

    def asks_before(self, tool: str) -> bool:
        """Whether its policy has this tool confirmed first."""
        return self.policy.ask_first.covers(tool)

    def narrowed_by(self, policy: ToolPolicy) -> Self:
        """The same server, held to this policy besides its own."""
        return self.but(policy=self.policy.narrowed_by(policy))

    def exposure_of(self, tool: str) -> Exposure | None:
        """A tool's mode. An exact name decides, then the first pattern that matches, then the server's own mode."""
        if self.hides(tool):
            return "hidden"
        if tool in self.tool_exposure:
            return self.tool_exposure[tool]
        for pattern, mode in self.tool_exposure.items():
            if matches(pattern, tool):
                return mode
        return self.exposure

    def with_modes(self, default: Exposure | None, by_tool: Mapping[str, Exposure]) -> Self:
        """A copy whose exposure and denied tools are those that a file or an option spells as these modes."""
        denied = Tools({pattern: mode == "hidden" for pattern, mode in by_tool.items()}, rest=default == "hidden")
        return self._replace(
            policy=self.policy._replace(denied=denied or Tools()),
            exposure=None if default == "hidden" else default,
            tool_exposure={pattern: mode for pattern, mode in by_tool.items() if mode != "hidden"},
        )

    def modes(self) -> tuple[Exposure | None, dict[str, Exposure]]:
        """Its exposure and denied tools as files and options spell them: the reverse of `with_modes`."""
        denied = self.policy.denied
        by_tool: dict[str, Exposure] = {}
        for pattern, is_denied in denied.rules.items():
            by_tool[pattern] = "hidden" if is_denied else self.tool_exposure.get(pattern, "direct")
        for pattern, mode in self.tool_exposure.items():
            would_reveal = denied.rest if "*" in pattern else pattern in denied
            if not would_reveal:
                by_tool.setdefault(pattern, mode)
        return "hidden" if denied.rest else self.exposure, by_tool
