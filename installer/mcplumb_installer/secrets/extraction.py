"""Take the literal secrets out of a server and leave references in their place.

The same server always gives the same references, and resolving them gives back every byte.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from mcplumb_installer.errors import Error
from mcplumb_installer.secrets.detection import Found, find_in_prose, find_secrets, label_after, secrets_in
from mcplumb_installer.secrets.resolver import URL_ENCODED
from mcplumb_installer.secrets.structure import URL_PASSWORD, URL_PATH, URL_USER
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, literal, value, variable_name

# Stands for a reference while the text around it is searched. No argument, variable or header can hold a NUL.
_REFERENCE = "${\0}"


class Setting(NamedTuple):
    """A place in a server that may hold a secret."""

    key: str  # As --secret and --plain name it: a variable, a header, a flag, `url`, `command` or `arg2`.
    label: str = ""  # The name that the server knows it by, if it has one.
    is_variable: bool = False


class Doubt(NamedTuple):
    """A value that may or may not be a secret. Unless the user says otherwise, it is treated as one."""

    key: str
    text: str


def extract_secrets(name: str, server: Server, stored: Mapping[str, str] = {}) -> tuple[Server, dict[str, str]]:
    """The server without its secrets, and those by variable. None of them displaces a different `stored` one."""
    extraction = _Extraction(name, server, stored)
    return extraction.bare_server(), extraction.secrets


def doubts_about(server: Server) -> list[Doubt]:
    extraction = _Extraction("", server, {})
    extraction.bare_server()
    return extraction.doubts


def refuse_secrets_in_commands(server: Server) -> None:
    """Those cannot be lifted, since how a reference would have to be quoted depends on the rest of the command."""
    commands = [server.headers_helper, *(ref.name for ref in server.references() if ref.kind == "command")]
    if any(map(find_in_prose, commands)):
        raise Error("a shell command in it holds a secret", "Make that command read it from a variable or a file.")


class _Extraction:
    """One pass over one server."""

    def __init__(self, name: str, server: Server, stored: Mapping[str, str]) -> None:
        self.name = name
        self.server = server
        self.stored = stored
        self.in_use = {ref.variable for ref in server.references()}
        self.secrets: dict[str, str] = {}
        self.doubts: list[Doubt] = []

    def bare_server(self) -> Server:
        server = self.server
        return replace(
            server,
            command=self._lift(server.command, Setting("command")),
            args=tuple(map(self._lift, server.args, _argument_settings(server))),
            env={key: self._lift(text, Setting(key, key, is_variable=True)) for key, text in server.env.items()},
            url=self._lift(server.url, Setting("url")),
            headers={key: self._lift(text, Setting(key, key)) for key, text in server.headers.items()},
            client_secret=self._lift(server.client_secret, Setting("client-secret", "client secret")),
            extras=_without_secrets(server.extras),
        )

    def _lift(self, text: Value, setting: Setting) -> Value:
        # Searched as one text, so that `postgres://${USER}:password@db` is still a URL.
        flat = "".join(part if isinstance(part, str) else _REFERENCE for part in text)
        references = (self._lift_default(part) for part in text if isinstance(part, Ref))

        def restored(stretch: str) -> Iterator[str | Ref]:
            first, *others = stretch.split(_REFERENCE)
            yield first
            for other in others:
                yield next(references, _REFERENCE)
                yield other

        parts: list[str | Ref] = []
        position = 0
        for found in self._find(flat, setting):
            secret = flat[found.start : found.end]
            if _cuts_a_reference(flat, found):
                continue
            parts += restored(flat[position : found.start])
            if setting.is_variable and secret == flat:
                variable = variable_name(setting.key)
            else:
                variable = _variable(self.name, setting.label, found.label)
            if setting == Setting("url"):
                variable, secret = _as_stored_for_url(variable, secret, value(*parts))
            parts.append(self._refer(variable, secret))
            position = found.end
        parts += restored(flat[position:])
        return value(*parts)

    def _find(self, text: str, setting: Setting) -> list[Found]:
        found = find_secrets(text, setting.label)
        for each in found:
            if not each.sure:
                self.doubts.append(Doubt(each.label or setting.key, text[each.start : each.end]))
        return found

    def _lift_default(self, ref: Ref) -> Ref:
        suggestion = ref.question.get("default")
        label = "password" if ref.question.get("password") else ""
        if isinstance(suggestion, str) and find_secrets(suggestion, label):
            self.secrets[ref.variable] = suggestion
            return replace(ref, question={key: part for key, part in ref.question.items() if key != "default"})
        if ref.default:
            return replace(ref, default=self._lift(ref.default, Setting(ref.name, ref.name)))
        return ref

    def _refer(self, wanted: str, secret: str) -> Ref:
        """Keep a secret under the first name like `wanted` that stands for nothing else."""
        variable = wanted
        numbers = count(2)
        while variable in self.in_use or self.secrets.get(variable, self.stored.get(variable, secret)) != secret:
            variable = f"{wanted}_{next(numbers)}"
        self.secrets[variable] = secret
        return Ref(variable)


def _cuts_a_reference(text: str, found: Found) -> bool:
    margin = len(_REFERENCE) - 1
    return _REFERENCE in text[max(found.start - margin, 0) : found.end + margin]


def _argument_settings(server: Server) -> Iterator[Setting]:
    words = [literal(argument) for argument in server.args]
    for number, (previous, word) in enumerate(zip([None, *words], words, strict=False), start=1):
        flag = label_after(previous, word)
        yield Setting(flag or f"arg{number}", flag)


def _as_stored_for_url(variable: str, secret: str, before: Value) -> tuple[str, str]:
    """The variable and the value that the resolver, which encodes what it puts in a query, turns back into `secret`."""
    is_in_query = any(isinstance(part, str) and "?" in part for part in before)
    if is_in_query and quote(unquote(secret), safe="", errors="replace") == secret:
        return variable, unquote(secret)
    may_be_in_query = is_in_query or literal(before) is None
    if may_be_in_query and quote(secret, safe="", errors="replace") != secret:
        return variable + URL_ENCODED, secret
    return variable, secret


def _without_secrets(extras: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """No client expands a reference in a field that we do not know, so one that holds a secret stays behind."""
    cleaned = {}
    for client, fields in extras.items():
        kept = {key: field for key, field in fields.items() if not any(secrets_in(field, key))}
        if kept:
            cleaned[client] = kept
    return cleaned


def _variable(server: str, outer: str, inner: str) -> str:
    """A name for a secret in the field `inner` of the setting `outer`, such as `NOTES_DATABASE_URL_PASSWORD`."""
    names = {
        URL_PASSWORD: f"{outer} password",
        URL_USER: f"{outer} key",
        URL_PATH: f"{outer} key",
        "authorization": "token",
        "": "token",
        "-u": "password",
        "-p": "password",
    }
    label = names.get(inner.lower(), inner).removeprefix("X-").removeprefix("x-")
    prefix, suffix = variable_name(server), variable_name(label)
    return suffix if suffix.startswith(prefix + "_") else f"{prefix}_{suffix}"
