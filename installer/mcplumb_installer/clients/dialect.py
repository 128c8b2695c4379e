"""One entry, between a client's spelling and the model. A dialect is data; an odd one overrides `take` or `write`.

`write` leaves out what the client cannot say, and `read` gives what the client would make of an entry. Reading back
what was written therefore shows exactly what did not carry over.
"""

import json
import math
import re
from collections.abc import Collection, Container, Mapping
from functools import cache
from typing import Any, NamedTuple, get_args

from mcplumb_installer.clients import redirects
from mcplumb_installer.errors import BadEntry, NotAServer
from mcplumb_installer.fields import BY_NAME, FIELDS, WITH_REFERENCES
from mcplumb_installer.files.documents import dig
from mcplumb_installer.host import Host
from mcplumb_installer.notation import PLAIN, Notation
from mcplumb_installer.server import Exposure, Server, Transport
from mcplumb_installer.tool_policy import ToolPolicy
from mcplumb_installer.values import HOME, PROJECT, Ref, Value, literal, references, value

Raw = dict[str, Any]

STDIO = {"command": "command", "args": "args", "env": "env"}
BASIC = STDIO | {"url": "url", "headers": "headers"}
EVERYWHERE = tuple(field.name for field in WITH_REFERENCES)
ENV_AND_HEADERS = ("env", "headers")
TYPED: Mapping[Transport, str] = {"stdio": "stdio", "http": "http", "sse": "sse"}

STDIO_ONLY = tuple(field.name for field in FIELDS if field.side == "local")
REMOTE_ONLY = tuple(field.name for field in FIELDS if field.side == "remote")
_TRANSPORTS: Mapping[str, Transport] = {
    **dict.fromkeys(("stdio", "local"), "stdio"),
    **dict.fromkeys(("http", "streamable-http", "streamable_http", "streamablehttp"), "http"),
    "sse": "sse",
    "remote": "auto",
}


class Dialect(NamedTuple):
    """How a client spells one entry: its keys, its transports and its references."""

    id: str
    keys: Mapping[str, str]  # The native key, dotted where nested, for each field that the client has.
    types: Mapping[Transport, str]  # The type to write for each transport that it speaks; "" writes none.
    bare_url: Transport = "auto"
    notation: Notation = PLAIN
    expands: Collection[str] = EVERYWHERE
    may_expand: Collection[str] = ()  # Not to be relied on: references are read there but never written.
    unconfirmed: Collection[str] = ()  # Fields that are read but never written.
    tilde: Collection[str] = ()  # Where a leading `~/` is the home folder.
    bare_names: Collection[str] = ()  # Where a value that is the name of a set variable stands for that variable.
    withheld: Mapping[str, str] = {}  # By field: the variables that it will not expand there.
    refused_env: str = "(?!)"  # The variables that it will not let an entry set.
    timeout_unit: int = 1  # In milliseconds.
    longest_timeout: int = 2**31 - 1  # In milliseconds. A JavaScript timer fires at once beyond this.
    scopes_as_text: bool = False
    redirect: str = redirects.USUAL  # Where its sign-in returns by default. Without a port, it takes a free one.
    serves_redirects: str = ".*"  # The addresses that it can be told to return to.
    stdio_defaults: Mapping[str, Any] = {}  # Keys that it wants even when empty.

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Dialect({self.id!r}, ...)"

    def read(self, entry: Any, variables: Container[str] = ()) -> Server:
        """What the client makes of an entry. `variables` are the ones that are set where it runs."""
        if not isinstance(entry, dict):
            raise BadEntry("the entry is not an object")
        raw = _own_copy(entry)
        server = self._with_bare_names(self.take(raw), variables)
        extras = {key: left for key, left in raw.items() if left not in (None, "", [], {}, ["*"])}
        if not extras:
            return server
        # Through JSON, because TOML and YAML have dates and the canonical file does not.
        return server._replace(extras={self.id: json.loads(json.dumps(extras, default=str))})

    def read_on(self, host: Host, entry: Any) -> Server:
        """As `read`, with a host's variables. A command meets most entries several times, and reads each once."""
        key = id(self), repr(entry)
        if key not in host.common_answers:
            host.common_answers[key] = self.read(entry, host.env)
        server: Server = host.common_answers[key]
        return server

    def take(self, raw: Raw) -> Server:
        """The server in an entry. What the model has a place for is removed from `raw`, and the rest stays."""
        # Even in a client that ignores these, they say what the user wants.
        enabled, disabled = take_key(raw, "enabled", bool), take_key(raw, "disabled", bool)
        transport = self._take_transport(raw)
        fields = self._take_fields(raw, transport)

        listed = ToolPolicy.from_lists(fields.pop("allow", None), fields.pop("deny", []))
        default, by_tool = fields.pop("exposure", None), fields.pop("tool_exposure", {})
        server = Server(transport, **fields, enabled=enabled is not False and not disabled)
        server = redirects.as_meant(server, self.default_redirect(server))
        if not (default or by_tool or listed.restricts):
            return server
        server = server.with_modes(default, by_tool).narrowed_by(listed)
        return server.with_modes(*server.modes())  # The tools on an allow list are declared directly.

    def write(self, server: Server) -> Raw:
        """The entry for a server, without what the client cannot say. Empty if it does not speak the transport."""
        transport = self._spoken(server)
        if transport not in self.types:
            return {}
        server = redirects.as_spelled(server, self.default_redirect(server), has_port_key="callback_port" in self.keys)
        if not re.fullmatch(self.serves_redirects, server.redirect_uri):
            server = server._replace(redirect_uri="")

        raw: Raw = {}
        if self.types[transport]:
            raw[self.keys.get("type", "type")] = self.types[transport]
        for name, key in self.keys.items():
            if name == "type" or name in self.unconfirmed:
                continue
            encoded = self._encode(name, server)
            if encoded is not None:
                put_key(raw, key, encoded)
        if transport == "stdio":
            raw |= {key: default for key, default in self.stdio_defaults.items() if key not in raw}
        return merged(server.extras.get(self.id, {}), raw)

    @property
    def lists_tools(self) -> bool:
        """Whether an entry can hide tools by itself."""
        return not {"allow", "deny", "tool_exposure"}.isdisjoint(self.keys)

    def default_redirect(self, server: Server) -> str:
        """Where the client's sign-in to this server returns if the entry does not say."""
        return self.redirect

    def least_change(self, old: Any, new: Raw) -> Raw:
        """An entry that means what `new` does, and is spelled as `old` is wherever their meanings agree."""
        try:
            candidate = _with_changes(old, self.write(self.read(old)), new)
            if self.read(candidate) == self.read(new):
                return candidate
        except BadEntry:
            pass
        return new

    def parse(self, name: str, text: str) -> Value:
        """The value that a text in the field `name` stands for."""
        has_references = name in self.expands or name in self.may_expand
        parsed = self.notation.parse(text) if has_references else value(text)
        if name in self.tilde and (text == "~" or text.startswith(("~/", "~\\"))):
            return value(HOME, str(parsed[0]).removeprefix("~"), *parsed[1:])
        return parsed

    def spell(self, name: str, text: Value) -> str | None:
        """The text for a value in the field `name`, or None if the client has no way to say it there."""
        if name in self.withheld and any(re.fullmatch(self.withheld[name], ref.name) for ref in references(text)):
            return None
        if name in self.expands or (name in self.may_expand and literal(text) is not None):
            return self.notation.spell(text)
        if name in self.tilde and text[:1] == (HOME,) and (rest := literal(text[1:])) and rest.startswith("/"):
            return f"~{rest}"
        return literal(text)

    def _with_bare_names(self, server: Server, variables: Container[str]) -> Server:
        def meant(text: Value) -> Value:
            name = literal(text)
            return value(Ref(name)) if name and name in variables else text

        for field_name in self.bare_names:
            table: Any = {key: meant(text) for key, text in getattr(server, field_name).items()}
            server = server._replace(**{field_name: table})
        return server

    def _take_transport(self, raw: Raw) -> Transport:
        type_key, url_key = self.keys.get("type", "type"), self.keys.get("url", "url")
        declared = take_key(raw, type_key, str)
        if "httpUrl" in raw:
            declared = "http"
            raw[url_key] = raw.pop("httpUrl")
        for alias in ("url", "serverUrl"):
            if alias in raw:
                raw.setdefault(url_key, raw.pop(alias))
        if declared and declared.lower() in _TRANSPORTS:
            return _TRANSPORTS[declared.lower()]
        if declared:
            raise BadEntry(f"its type, {declared!r}, is not stdio, http or sse")
        if self.keys["command"] in raw:
            return "stdio"
        if url_key in raw:
            return self.bare_url
        if set(raw) <= {"exposure", "toolExposure"}:
            raise NotAServer("it only adjusts a server that is defined elsewhere")
        raise BadEntry("it has neither a command nor a url")

    def _take_fields(self, raw: Raw, transport: Transport) -> dict[str, Any]:
        """The content of each key that goes with this transport, by the name of its field."""
        fields = {}
        for name, key in _keys_to_read(self, transport).items():
            found = take_key(raw, key)
            if found is not None:
                fields[name] = self._decode(name, key, found)
        if transport == "stdio" and not fields.get("command"):
            raise BadEntry("it has no command")
        if transport != "stdio" and not fields.get("url"):
            raise BadEntry(f"it has no {self.keys.get('url', 'url')}")
        if "cwd" in fields:
            fields["cwd"] = _relative_to_project(fields["cwd"])
        return fields

    def _spoken(self, server: Server) -> Transport:
        if server.transport != "auto" or "auto" in self.types:
            return server.transport
        return likely_transport(server)

    def _decode(self, name: str, key: str, found: Any) -> Any:
        if name == "grant_type":
            return _grant_type(key, found)
        match _kind_of(name):
            case "value":
                return self.parse(name, _text(key, found))
            case "values":
                return tuple(self.parse(name, text) for text in texts(key, found))
            case "table":
                members = expect(key, found, dict).items()
                return {str(member): self.parse(name, _text(f"{key}.{member}", text)) for member, text in members}
            case "words":
                return tuple(found.split() if isinstance(found, str) else texts(key, found))
            case "number":
                return round(_number(key, found)) or None
            case "duration":
                # Clients disagree on the unit and entries get pasted between them. Nobody means less than a second.
                amount = _number(key, found)
                return round(amount * (1000 if amount < 1000 else self.timeout_unit)) or None
            case "allow" | "deny":
                return texts(key, found)
            case "exposure":
                return _exposure(key, found)
            case "tool_exposure":
                return {str(tool): _exposure(key, mode) for tool, mode in expect(key, found, dict).items()}
        return _text(key, found)

    def _encode(self, name: str, server: Server) -> Any:
        if name not in BY_NAME:
            return _encode_access(name, server)
        content = getattr(server, name)
        if not content:
            return None
        match _kind_of(name):
            case "value":
                return self.spell(name, content)
            case "values":
                words = [self.spell(name, word) for word in content]
                return None if None in words else words
            case "table":
                return self._encode_table(name, content) or None
            case "words":
                return " ".join(content) if self.scopes_as_text else list(content)
            case "duration":
                milliseconds = min(max(content, 1000), self.longest_timeout)
                return math.ceil(milliseconds / self.timeout_unit)
        return content

    def _encode_table(self, name: str, table: Mapping[str, Value]) -> dict[str, str]:
        members = {}
        for key, text in table.items():
            is_refused = name == "env" and re.fullmatch(self.refused_env, key)
            spelled = self.spell(name, text)
            if spelled is not None and not is_refused:
                members[key] = spelled
        return members


@cache
def _keys_to_read(dialect: Dialect, transport: Transport) -> dict[str, str]:
    """The keys that go with a transport, by field. The type and the switches are read apart from the rest."""
    skipped = {*(REMOTE_ONLY if transport == "stdio" else STDIO_ONLY), "type", "enabled", "disabled"}
    return {name: key for name, key in (BASIC | dict(dialect.keys)).items() if name not in skipped}


def _own_copy(raw: Raw) -> Raw:
    """An entry from which keys can be taken at any depth."""
    return {key: _own_copy(content) if isinstance(content, dict) else content for key, content in raw.items()}


def _with_changes(own: Raw, before: Raw, after: Raw) -> Raw:
    """`own`, changed as `before` was changed into `after`."""
    result = dict(own)
    for key in after | before:
        if before.get(key) == after.get(key):
            continue
        if key not in after:
            result.pop(key, None)
        elif all(isinstance(each.get(key), dict) for each in (own, before, after)):
            result[key] = _with_changes(own[key], before[key], after[key])
        else:
            result[key] = after[key]
    return result


def _kind_of(name: str) -> str:
    """A field's kind. A dialect's keys for the switch and for tools are each a kind of their own."""
    return BY_NAME[name].kind if name in BY_NAME else name


def _encode_access(name: str, server: Server) -> Any:
    """The content of a key that says whether the server is on, or which tools it offers. None leaves it out."""
    match name:
        case "enabled":
            return None if server.enabled else False
        case "disabled":
            return None if server.enabled else True
        case "allow" | "deny":
            allow, deny = server.policy.denied.as_lists() or (None, [])
            if name == "allow":
                return allow
            return deny or None
    default, by_tool = server.modes()
    if name == "exposure":
        return default
    return by_tool or None


def likely_transport(server: Server) -> Transport:
    """The remote transport that a server's address suggests, until a handshake shows which it speaks."""
    address = "".join(part for part in server.url if isinstance(part, str))
    return "sse" if address.partition("?")[0].rstrip("/").endswith("/sse") else "http"


def with_bearer(server: Server, raw: Raw, key: str) -> Server:
    """The server with a bearer token from the variable that `key` names, which is taken from `raw`."""
    if not server.remote or not (name := take_key(raw, key, str)):
        return server
    return server._replace(headers={**server.headers, "Authorization": value("Bearer ", Ref(name))})


# The members of a raw entry


def take_key(raw: Raw, dotted: str, kind: type = object) -> Any:
    """Remove a member such as `oauth.scopes` and return it, or None if it is not there. It must be of this `kind`."""
    parents, _, key = dotted.rpartition(".")
    parent = dig(raw, tuple(parents.split("."))) if parents else raw
    found = parent.pop(key, None) if isinstance(parent, dict) else None
    return None if found is None else expect(dotted, found, kind)


def put_key(raw: Raw, dotted: str, content: Any) -> None:
    """Set a member such as `oauth.scopes`, creating its parents."""
    *parents, key = dotted.split(".")
    for parent in parents:
        raw = raw.setdefault(parent, {})
    raw[key] = content


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> Raw:
    """One table laid over another, key by key at every depth, with the keys of `over` first."""
    result = {**over, **{key: member for key, member in base.items() if key not in over}}
    for key in base.keys() & over.keys():
        if isinstance(base[key], dict) and isinstance(over[key], dict):
            result[key] = merged(base[key], over[key])
    return result


def expect(key: str, found: Any, kind: type) -> Any:
    """The content of `key`, provided that it is of this kind."""
    if not isinstance(found, kind):
        names = {dict: "an object", list: "a list", bool: "true or false", str: "a string"}
        raise BadEntry(f"{key} should be {names[kind]}")
    return found


def texts(key: str, found: Any) -> list[str]:
    """The content of `key` as a list of texts."""
    return [_text(f"each item of {key}", item) for item in expect(key, found, list)]


def _text(key: str, found: Any) -> str:
    if isinstance(found, bool):
        return str(found).lower()
    if found is None or isinstance(found, dict | list):
        raise BadEntry(f"{key} should be a string")
    return str(found)


def _number(key: str, found: Any) -> float:
    if isinstance(found, str) and re.fullmatch("[0-9]{1,15}", found):
        return int(found)
    if isinstance(found, bool) or not isinstance(found, int | float) or not 0 <= found < 1e15:
        raise BadEntry(f"{key} should be a number")
    return found


def _exposure(key: str, found: Any) -> Any:
    mode = "codemode" if found == "codemode-deferred" else found
    if mode not in get_args(Exposure):
        raise BadEntry(f"{key} should be one of {', '.join(get_args(Exposure))}")
    return mode


def _grant_type(key: str, found: Any) -> str:
    if found in ("", "authorization_code"):
        return ""
    if found != "client_credentials":
        raise BadEntry(f"{key} should be authorization_code or client_credentials")
    return "client_credentials"


def _relative_to_project(cwd: Value) -> Value:
    match cwd:
        case (ref,) if ref in (PROJECT, "."):
            return ()
        case (ref, str(path), *rest) if ref == PROJECT and path.startswith("/"):
            return value(path[1:], *rest)
    return cwd
