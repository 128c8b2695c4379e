"""Take the literal secrets out of a server and leave references in their place.

The same server always gives the same references, and resolving them gives back every byte.
"""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any
from urllib.parse import quote, unquote

from mcplumb_installer.errors import Error
from mcplumb_installer.secrets.choices import (
    CLIENT_SECRET,
    COMMAND,
    REFERENCE,
    URL,
    Setting,
    argument_settings,
    flattened,
    secrets_in_setting,
)
from mcplumb_installer.secrets.detection import find_in_command, find_secrets, secrets_in
from mcplumb_installer.secrets.structure import URL_PASSWORD, URL_PATH, URL_USER
from mcplumb_installer.server import Server
from mcplumb_installer.values import URL_ENCODED, Ref, Value, literal, value, variable_name


def extract_secrets(name: str, server: Server, stored: Mapping[str, str] = {}) -> tuple[Server, dict[str, str]]:
    """The server without its secrets, and those by variable. None of them displaces a different `stored` one."""
    extraction = _Extraction(name, server, stored)
    return extraction.bare_server(), extraction.secrets


def refuse_secrets_in_commands(server: Server) -> None:
    """Raise if a shell command in the server holds a secret.

    It cannot be lifted out, since how a reference would have to be quoted depends on the rest of the command.
    """
    commands = [server.headers_helper, *(ref.name for ref in server.references() if ref.kind == "command")]
    if any(map(find_in_command, commands)):
        raise Error("a shell command in it holds a secret", "Make that command read it from a variable or a file.")


class _Extraction:
    """One pass over one server."""

    def __init__(self, name: str, server: Server, stored: Mapping[str, str]) -> None:
        self.name = name
        self.server = server
        self.stored = stored
        self.in_use = {ref.variable for ref in server.references()}
        self.secrets: dict[str, str] = {}

    def bare_server(self) -> Server:
        server = self.server
        return server._replace(
            command=self._lift(server.command, COMMAND),
            args=tuple(map(self._lift, server.args, argument_settings(server))),
            env={key: self._lift(text, Setting(key, key, is_variable=True)) for key, text in server.env.items()},
            url=self._lift(server.url, URL),
            headers={key: self._lift(text, Setting(key, key)) for key, text in server.headers.items()},
            client_secret=self._lift(server.client_secret, CLIENT_SECRET),
            extras=_without_secrets(server.extras),
        )

    def _lift(self, text: Value, setting: Setting) -> Value:
        """A setting's value with a reference in place of each secret."""
        flat = flattened(text)
        references = (self._lift_default(part) for part in text if isinstance(part, Ref))

        def restored(stretch: str) -> Iterator[str | Ref]:
            """A stretch of the flat text, with the references that it had back in their places."""
            first, *others = stretch.split(REFERENCE)
            yield first
            for other in others:
                yield next(references, REFERENCE)
                yield other

        parts: list[str | Ref] = []
        position = 0
        for found in secrets_in_setting(flat, setting, self.server.secrecy):
            secret = flat[found.start : found.end]
            parts += restored(flat[position : found.start])
            if setting.is_variable and secret == flat:
                variable = variable_name(setting.key)
            else:
                variable = _variable(self.name, setting.label, found.label)
            if setting == URL:
                variable, secret = _as_stored_for_url(variable, secret, value(*parts))
            parts.append(self._refer(variable, secret))
            position = found.end
        parts += restored(flat[position:])
        return value(*parts)

    def _lift_default(self, ref: Ref) -> Ref:
        suggestion = ref.question.get("default")
        label = "password" if ref.question.get("password") else ""
        if isinstance(suggestion, str) and find_secrets(suggestion, label):
            self.secrets[ref.variable] = suggestion
            question = {key: part for key, part in ref.question.items() if key != "default"}
            return Ref(ref.name, ref.kind, ref.default, question)
        if ref.default:
            default = self._lift(ref.default, Setting(ref.name, ref.name))
            return Ref(ref.name, ref.kind, default, ref.question)
        return ref

    def _refer(self, wanted: str, secret: str) -> Ref:
        """Keep a secret under the first name like `wanted` that stands for nothing else."""
        variable = wanted
        numbers = count(2)
        held = {**self.stored, **self.secrets}
        while variable in self.in_use or held.get(variable, secret) != secret:
            variable = f"{wanted}_{next(numbers)}"
        self.secrets[variable] = secret
        return Ref(variable)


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
