"""The launcher's arguments. They sit in users' files, so this format only ever grows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast, get_args

from mcplumb_installer.errors import UsageError
from mcplumb_installer.notation import NAME, Notation
from mcplumb_installer.server import Exposure, Server, Transport
from mcplumb_installer.values import PROJECT, PROJECT_NAME, Kind, Ref, Value, literal, value

USAGE = "mcplumb exec --name NAME [OPTIONS] (--url URL | -- COMMAND...)"

_VALUES = {
    "--url": "url",
    "--cwd": "cwd",
    "--env-file": "env_file",
    "--client-id": "client_id",
    "--client-secret": "client_secret",
}
_TEXTS = {"--headers-helper": "headers_helper", "--client-metadata-url": "client_metadata_url"}
_PAIRS = {"--env": "env", "--header": "headers"}


class Invocation(NamedTuple):
    name: str
    realm: str  # "user", a project's root, or "" for the project that the launcher is started in.
    server: Server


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
    name, realm, server = invocation
    options: list[tuple[str, Value]] = [("--name", value(name))]
    options.append(("--scope", value("user")) if realm == "user" else ("--project", value(realm)))
    options += [(flag, getattr(server, field)) for flag, field in _VALUES.items()]
    options += [(flag, value(getattr(server, field))) for flag, field in _TEXTS.items()]
    for flag, field in _PAIRS.items():
        options += [(flag, value(f"{key}=", *text)) for key, text in getattr(server, field).items()]
    options.append(("--transport", value(server.transport if server.transport in ("sse", "auto") else "")))
    options += [("--oauth-scope", value(scope)) for scope in server.scopes]
    options.append(("--callback-port", value(str(server.callback_port or ""))))
    options.append(("--exposure", value(server.exposure or "")))
    options += [("--tool-exposure", value(f"{tool}={mode}")) for tool, mode in server.tool_exposure.items()]
    words = [word for flag, text in options if text for word in (flag, _spell(text))]
    return ["exec", *words, *(() if server.remote else ("--", *map(_spell, (server.command, *server.args))))]


def from_arguments(arguments: Sequence[str]) -> Invocation:
    """Read what follows `exec`."""
    name = realm = ""
    fields: dict[str, Any] = {"env": {}, "headers": {}, "tool_exposure": {}, "scopes": ()}
    transport = "http"
    words = iter(arguments)
    for flag in words:
        if flag == "--":
            fields["command"], fields["args"] = NOTATION.parse(next(words, "")), tuple(map(NOTATION.parse, words))
            break
        text = NOTATION.parse(next(words, ""))
        plain = literal(text) or ""
        if flag in _VALUES:
            fields[_VALUES[flag]] = text
        elif flag in _TEXTS:
            fields[_TEXTS[flag]] = plain
        elif flag in _PAIRS and text and isinstance(text[0], str) and "=" in text[0]:
            key, _, start = text[0].partition("=")
            fields[_PAIRS[flag]][key] = value(start, *text[1:])
        elif flag == "--name":
            name = plain
        elif flag == "--project" or (flag, plain) == ("--scope", "user"):
            realm = plain
        elif flag == "--transport" and plain in ("http", "sse", "auto"):
            transport = plain
        elif flag == "--oauth-scope":
            fields["scopes"] += (plain,)
        elif flag == "--callback-port" and plain.isdecimal():
            fields["callback_port"] = int(plain)
        elif flag == "--exposure" and plain in get_args(Exposure):
            fields["exposure"] = plain
        elif flag == "--tool-exposure" and plain.rpartition("=")[2] in get_args(Exposure):
            tool, _, mode = plain.rpartition("=")
            fields["tool_exposure"][tool] = mode
        else:
            raise UsageError(f"The launcher does not understand its option {flag}.", f"Usage: {USAGE}")

    server = Server(**fields)
    if not name or bool(server.url) == bool(server.command):
        raise UsageError("The launcher needs a name, and a URL or a command.", f"Usage: {USAGE}")
    return Invocation(name, realm, replace(server, transport=cast(Transport, transport)) if server.url else server)
