"""The launcher's arguments. They sit in users' files, so this format only ever grows."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, cast, get_args

from mcplumb_installer.errors import UsageError
from mcplumb_installer.fields import FIELDS, Field
from mcplumb_installer.notation import NAME, Notation
from mcplumb_installer.server import Exposure, Server, Transport
from mcplumb_installer.values import PROJECT, PROJECT_NAME, Kind, Ref, Value, literal, value

USAGE = "mcplumb exec --name NAME [OPTIONS] (--url URL | -- COMMAND...)"

_BY_FLAG = {field.flag: field for field in FIELDS if field.flag}


class Invocation(NamedTuple):
    """What a launcher entry says: a server, and whose stored secrets it gets."""

    name: str
    realm: str  # "user", a project's root, or "" for the project that the launcher is started in.
    server: Server
    gets_secrets: bool = True  # No argument says otherwise: only a stand-in for an unapproved entry does.


def _read(match: re.Match[str]) -> str | Ref:
    if match["code"]:
        return chr(int(match["code"]))
    if match["kind"]:
        return Ref(_unwrap(match["source"]), cast(Kind, match["kind"]))
    if match["name"]:
        default = match["default"]
        return Ref(match["name"], default=None if default is None else NOTATION.parse(_unwrap(default)))
    return PROJECT if match[0] == "@{.}" else PROJECT_NAME


def _write(ref: Ref) -> str:
    if ref.kind == "project":
        return f"@{{.{ref.name}}}"
    if ref.kind in ("file", "command"):
        return f"@{{{ref.kind} {_wrap(ref.name)}}}"
    ref = ref.as_variable()
    if ref.default is None:
        return f"@{{{ref.name}}}"
    return f"@{{{ref.name}={_wrap(_spell(ref.default))}}}"


def _wrap(text: str) -> str:
    return re.sub(r"[{}%$\\]", lambda match: f"%{ord(match[0]):02X}", text)


def _unwrap(text: str) -> str:
    return re.sub(r"%([0-9A-F]{2})", lambda match: chr(int(match[1], 16)), text)


def _escape(text: str) -> str:
    # Whatever we or any client would expand: a dollar sign, `@{`, `{env:`, `{file:`, `{{` and a leading `~`.
    return re.sub(r"\$|(?<=@)\{|\{(?=env:|file:|\{)|^~", lambda match: f"@{{#{ord(match[0])}}}", text)


_REFERENCE = (
    r"#(?P<code>[0-9]{1,3})|\.(?:name)?|(?P<kind>file|command) (?P<source>[^{}]*+)"
    rf"|(?P<name>{NAME})(?:=(?P<default>[^{{}}]*+))?"
)
NOTATION = Notation(rf"@\{{(?:{_REFERENCE})\}}", _read, _write, _escape)


def _spell(text: Value) -> str:
    return NOTATION.spell(text) or ""


def to_arguments(invocation: Invocation) -> list[str]:
    """The words that follow the program's name."""
    name, realm, server, _ = invocation
    options: list[tuple[str, Value]] = [("--name", value(name))]
    if realm == "user":
        options.append(("--scope", value("user")))
    else:
        options.append(("--project", value(realm)))
    for flag, field in _BY_FLAG.items():
        options += [(flag, text) for text in _operands(field, getattr(server, field.name))]
    if server.transport in ("sse", "auto"):
        options.append(("--transport", value(server.transport)))
    default, by_tool = server.modes()
    options.append(("--exposure", value(default or "")))
    options += [("--tool-exposure", value(f"{tool}={mode}")) for tool, mode in by_tool.items()]

    words = ["exec"]
    for flag, text in options:
        if text:
            words += flag, _spell(text)
    if server.locked:
        words.append("--locked")
    if not server.remote:
        words += "--", *map(_spell, (server.command, *server.args))
    return words


def _operands(field: Field, content: Any) -> list[Value]:
    """One for each time that the field's option is given."""
    if not content:
        return []
    if field.kind == "value":
        return [content]
    if field.kind == "table":
        return [value(f"{key}=", *text) for key, text in content.items()]
    if field.kind == "words":
        return [value(word) for word in content]
    return [value(str(content))]


def from_arguments(arguments: Sequence[str]) -> Invocation:
    """Read what follows `exec`."""
    name = realm = ""
    transport = "http"
    fields: dict[str, Any] = {}
    default: Any = None
    by_tool: dict[str, Any] = {}
    words = iter(arguments)
    for flag in words:
        if flag == "--locked":
            fields["locked"] = True
            continue
        text = NOTATION.parse(next(words, ""))
        plain = literal(text) or ""
        if flag == "--":
            fields["command"] = text
            fields["args"] = tuple(map(NOTATION.parse, words))
        elif flag in _BY_FLAG:
            field = _BY_FLAG[flag]
            fields[field.name] = _with_operand(field, fields.get(field.name), text)
        elif flag == "--name":
            name = plain
        elif flag == "--project" or (flag, plain) == ("--scope", "user"):
            realm = plain
        elif flag == "--transport" and plain in ("http", "sse", "auto"):
            transport = plain
        elif flag == "--exposure" and plain in get_args(Exposure):
            default = plain
        elif flag == "--tool-exposure" and plain.rpartition("=")[2] in get_args(Exposure):
            tool, _, mode = plain.rpartition("=")
            by_tool[tool] = mode
        else:
            raise _not_understood(flag)

    server = Server(**fields).with_modes(default, by_tool)
    if not name or bool(server.url) == bool(server.command):
        raise UsageError("The launcher needs a name, and a URL or a command.", f"Usage: {USAGE}")
    if server.url:
        server = server._replace(transport=cast(Transport, transport))
    return Invocation(name, realm, server)


def _with_operand(field: Field, earlier: Any, text: Value) -> Any:
    """A field's content once its option has been given this operand too."""
    plain = literal(text) or ""
    if field.kind == "value":
        return text
    if field.kind == "text":
        return plain
    if field.kind == "words":
        return (*(earlier or ()), plain)
    if field.kind == "number" and plain.isdecimal():
        return int(plain)
    if field.kind == "table" and text and isinstance(text[0], str) and "=" in text[0]:
        key, _, start = text[0].partition("=")
        return {**(earlier or {}), key: value(start, *text[1:])}
    raise _not_understood(field.flag)


def _not_understood(flag: str) -> UsageError:
    return UsageError(f"The launcher does not understand its option {flag}.", f"Usage: {USAGE}")
