"""Compare what two entries mean, however each is spelled."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from mcplumb_installer.server import Exposure, Server
from mcplumb_installer.values import Ref

# The fields that decide what runs and what can be reached. The launcher can supply all of them.
LAUNCH_FIELDS = (
    *("command", "args", "env_file", "cwd", "url", "headers_helper"),
    *("client_id", "client_secret", "client_metadata_url", "scopes", "callback_port"),
)
TOOL_FILTER = "tool filter"


def differences(wanted: Server, got: Server) -> list[str]:
    """The fields in which `got` would run differently."""
    if wanted.remote != got.remote:
        return ["transport"]
    found = [field for field in LAUNCH_FIELDS if getattr(wanted, field) != getattr(got, field)]
    if {wanted.transport, got.transport} == {"http", "sse"}:
        found.append("transport")
    for key in {**wanted.env, **got.env}:
        passed_through = key not in wanted.env and got.env[key] == (Ref(key),)  # As inheriting it would do.
        if wanted.env.get(key) != got.env.get(key) and not passed_through:
            found.append(f"env.{key}")
    found += [f"headers.{k}" for k in {**wanted.headers, **got.headers} if wanted.headers.get(k) != got.headers.get(k)]
    if _filter(wanted) != _filter(got):
        found.append(TOOL_FILTER)
    return found


def equivalent(wanted: Server, got: Server, *, details: bool = True) -> bool:
    """Whether `got` needs no change to be `wanted`. It may have fields of its client's own besides."""
    if differences(wanted, got) or wanted.enabled != got.enabled:
        return False
    fields = ("timeout", "startup_timeout", "description", "protocol", "exposure", "tool_exposure")
    return not details or (
        all(getattr(wanted, field) == getattr(got, field) for field in fields)
        and all(got.extras.get(c, {}).get(key) == kept for c, own in wanted.extras.items() for key, kept in own.items())
    )


def omissions(wanted: Server, got: Server) -> Iterator[str]:
    """The other fields that `got` lacks. The server runs as it did without them."""
    for field in ("timeout", "startup_timeout", "description", "protocol"):
        if getattr(wanted, field) and not getattr(got, field):
            yield field
    if _modes(wanted) - _modes(got):
        yield "exposure"
    for client, fields in wanted.extras.items():
        yield from (key for key in fields if key not in got.extras.get(client, {}))


def tool_lists(server: Server) -> tuple[list[str] | None, list[str]] | None:
    """The filter as an allow list (None for all tools) and a deny list, unless it takes patterns to say."""
    if not server.hides_tools:
        return None, []
    if any("*" in name for name in server.tool_exposure):
        return None
    if server.exposure == "hidden":
        return [name for name, mode in server.tool_exposure.items() if mode != "hidden"], []
    return None, [name for name, mode in server.tool_exposure.items() if mode == "hidden"]


def exposure_of(allow: list[str] | None, deny: list[str]) -> tuple[Exposure | None, dict[str, Exposure]]:
    """The reverse of `tool_lists`. A tool on both lists is denied."""
    denied: dict[str, Exposure] = dict.fromkeys(deny, "hidden")
    if allow is None or "*" in allow:
        return None, denied
    return "hidden", denied | {name: "direct" for name in allow if name not in denied}


def restricted(server: Server, rules: Mapping[str, Exposure] | None) -> Server:
    """Hide the tools that the rules hide, besides those that the server hides already."""
    denied = Server(tool_exposure=rules or {})
    if not denied.hides_tools:
        return server
    first = {tool: mode for tool, mode in denied.tool_exposure.items() if mode == "hidden" or not server.hides_tools}
    rest = {tool: mode for tool, mode in server.tool_exposure.items() if not denied.hides(tool)}
    return replace(server, tool_exposure=first | rest)


def _filter(server: Server) -> Any:
    if lists := tool_lists(server):
        return None if lists[0] is None else set(lists[0]), set(lists[1])
    return server.exposure == "hidden", [(name, mode == "hidden") for name, mode in server.tool_exposure.items()]


def _modes(server: Server) -> set[Exposure | None]:
    # Clients without exposure modes declare every tool directly.
    return {server.exposure, *server.tool_exposure.values()} - {None, "hidden", "direct"}


def waives_approval(fields: Mapping[str, Any]) -> list[str]:
    """Which of a client's own fields let tools run without asking."""
    waivers = [key for key in ("autoApprove", "alwaysAllow", "trust") if fields.get(key)]
    return waivers + [key for key in ("default_tools_approval_mode", "tools") if "'approve'" in repr(fields.get(key))]


def restricts(key: str, field: Any) -> bool:
    """Whether the loss of one of a client's own fields could let the server do more."""
    if key in ("default_tools_approval_mode", "tools"):
        return (field != "approve" and "'approve'" not in repr(field)) or "'prompt'" in repr(field)
    return bool(field) and any(word in key.lower() for word in ("sandbox", "exclude", "include", "disabled", "omit"))
