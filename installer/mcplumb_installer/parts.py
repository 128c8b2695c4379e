"""A server as a set of named parts, such as `args` or `env.MODE`. Servers are compared and merged part by part."""

from collections.abc import Iterable, Iterator
from typing import Any

from mcplumb_installer.fields import BY_NAME, FIELDS
from mcplumb_installer.server import Exposure, Server
from mcplumb_installer.tool_policy import Tools
from mcplumb_installer.values import Ref

TOOL_FILTER = "tool filter"
ASK_RULES = "ask rules"
STORED_SECRET = "the stored secret"  # With a variable after it, this is something that a client can miss.

_COMPARED = [field for field in FIELDS if field.role != "record"]


def parts_of(server: Server) -> dict[str, Any]:
    """Each part that a client could hold and that is set. Equal parts mean the same, however each was spelled."""
    parts: dict[str, Any] = {"transport": server.transport}
    for field in _COMPARED:
        content = getattr(server, field.name)
        if not content:
            continue
        if field.kind == "table":
            parts |= {f"{field.name}.{key}": text for key, text in content.items()}
        else:
            parts[field.name] = content
    if not server.enabled:
        parts["enabled"] = False
    if server.policy.denied:
        parts[TOOL_FILTER] = _normal_form(server.policy.denied)
    if server.policy.ask_first:
        parts[ASK_RULES] = _normal_form(server.policy.ask_first)
    if _special_modes(server):
        parts["exposure"] = server.exposure, tuple(server.tool_exposure.items())
    for client, own in server.extras.items():
        parts |= {f"extras.{client}.{key}": content for key, content in own.items()}
    return parts


def with_parts(server: Server, source: Server, names: Iterable[str]) -> Server:
    """`server` with the named parts as they are in `source`. A part that `source` lacks is dropped."""
    for name in names:
        field, _, key = name.partition(".")
        if name == TOOL_FILTER:
            server = server._replace(policy=server.policy._replace(denied=source.policy.denied))
        elif name == ASK_RULES:
            server = server._replace(policy=server.policy._replace(ask_first=source.policy.ask_first))
        elif name == "exposure":
            server = server._replace(exposure=source.exposure, tool_exposure=source.tool_exposure)
        elif field == "extras":
            client, _, key = key.partition(".")
            own = _with_member(server.extras.get(client, {}), source.extras.get(client, {}), key)
            server = server._replace(extras=_with_member(server.extras, {client: own} if own else {}, client))
        elif field in BY_NAME and BY_NAME[field].kind == "table":
            table: Any = _with_member(getattr(server, field), getattr(source, field), key)
            server = server._replace(**{field: table})
        elif name in BY_NAME or name in ("transport", "enabled"):
            server = server._replace(**{name: getattr(source, name)})
    return server


def changed_parts(first: Server, second: Server) -> list[str]:
    """The parts in which two servers differ at all."""
    ours, theirs = parts_of(first), parts_of(second)
    return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]


def affects_launch(name: str) -> bool:
    """Whether a part decides what runs or what can be reached. The launcher can supply all such parts."""
    field = BY_NAME.get(name.partition(".")[0])
    if field is None:
        return name in ("transport", TOOL_FILTER)
    return field.role == "launch"


def differences(wanted: Server, got: Server) -> list[str]:
    """The parts in which `got` would run differently."""
    if wanted.remote != got.remote:
        return ["transport"]
    return [name for name in changed_parts(wanted, got) if affects_launch(name) and not _is_harmless(name, wanted, got)]


def omissions(wanted: Server, got: Server) -> Iterator[str]:
    """The other fields that `got` lacks. The server starts as it did without them."""
    for field in FIELDS:
        if field.role == "detail" and getattr(wanted, field.name) and not getattr(got, field.name):
            yield field.name
    if _special_modes(wanted) - _special_modes(got):
        yield "exposure"
    for client, own in wanted.extras.items():
        yield from (key for key in own if key not in got.extras.get(client, {}))


def _is_harmless(name: str, wanted: Server, got: Server) -> bool:
    if name == "transport":
        return "auto" in (wanted.transport, got.transport)
    if name in ("redirect_uri", "callback_port"):
        return not (wanted.redirect_uri or wanted.callback_port)  # With no address given, each client uses its own.
    if name == TOOL_FILTER:
        return wanted.policy.denied.same_as(got.policy.denied)
    field, _, key = name.partition(".")
    # To pass a variable through is what inheriting it would do.
    return field == "env" and key not in wanted.env and got.env[key] == (Ref(key),)


def _normal_form(tools: Tools) -> Any:
    lists = tools.as_lists()
    if lists is None:
        rules = list(tools.rules.items())
        has_exceptions = len(set(tools.rules.values())) > 1
        if not has_exceptions:  # Then the order of the rules does not matter.
            rules.sort()
        return tools.rest, tuple(rules)
    outside, inside = lists
    return tools.rest, tuple(sorted(outside or inside))


def _special_modes(server: Server) -> set[Exposure | None]:
    # A client without exposure modes declares every tool directly.
    return {server.exposure, *server.tool_exposure.values()} - {None, "direct"}


def _with_member(table: Any, source: Any, key: str) -> dict[str, Any]:
    if key in source:
        return {**table, key: source[key]}
    return {name: member for name, member in table.items() if name != key}
