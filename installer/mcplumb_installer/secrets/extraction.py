"""Take the literal secrets out of a server and leave references in their place."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from urllib.parse import unquote

from mcplumb_installer.errors import Error
from mcplumb_installer.secrets.detection import find_secrets, flag_of, secrets_in
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, literal, value, variable_name


def extract_secrets(name: str, server: Server, stored: Mapping[str, str] = {}) -> tuple[Server, dict[str, str]]:
    """The server without its secrets, and those by variable. None of them displaces a different `stored` one."""
    secrets: dict[str, str] = {}
    in_use = {ref.variable for ref in server.references()}

    def reference(secret: str, wanted: str) -> Ref:
        candidates = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
        free = (v for v in candidates if v not in in_use and secrets.get(v, stored.get(v, secret)) == secret)
        secrets[variable := next(free)] = secret
        return Ref(variable)

    def lift(text: Value, label: str = "", *, variable: str = "", is_url: bool = False) -> Value:
        parts: list[str | Ref] = []
        for part in text:
            if isinstance(part, Ref):
                parts.append(lift_default(part))
                continue
            position = 0
            for start, end, found_label in find_secrets(part, label if len(text) == 1 else ""):
                in_query = is_url and "?" in "".join(p for p in (*parts, part[position:start]) if isinstance(p, str))
                secret = unquote(part[start:end]) if in_query else part[start:end]
                whole = variable if end - start == len(part) else ""
                parts += part[position:start], reference(secret, whole or _variable(name, found_label))
                position = end
            parts.append(part[position:])
        return value(*parts)

    def lift_default(ref: Ref) -> Ref:
        suggestion = ref.question.get("default")
        if isinstance(suggestion, str) and find_secrets(suggestion, "password" if ref.question.get("password") else ""):
            secrets[ref.variable] = suggestion
            return replace(ref, question={key: part for key, part in ref.question.items() if key != "default"})
        return replace(ref, default=lift(ref.default, ref.name)) if ref.default else ref

    def lift_argument(previous: Value, argument: Value) -> Value:
        return lift(argument, "" if flag_of(literal(argument)) else flag_of(literal(previous)))

    lifted = replace(
        server,
        args=tuple(map(lift_argument, ((), *server.args), server.args)),
        env={key: lift(text, key, variable=variable_name(key)) for key, text in server.env.items()},
        url=lift(server.url, is_url=True),
        headers={key: lift(text, key) for key, text in server.headers.items()},
        client_secret=lift(server.client_secret, "client secret"),
        # No client expands a reference in a field that we do not know, so these stay behind.
        extras={
            client: kept
            for client, fields in server.extras.items()
            if (kept := {key: field for key, field in fields.items() if not any(secrets_in(field, key))})
        },
    )
    return lifted, secrets


def refuse_secrets_in_commands(server: Server) -> None:
    """Those cannot be lifted, since how a reference would have to be quoted depends on the rest of the command."""
    commands = [server.headers_helper, *(ref.name for ref in server.references() if ref.kind == "command")]
    if any(map(find_secrets, commands)):
        raise Error("a shell command in it holds a secret", "Make that command read it from a variable or a file.")


def _variable(server: str, label: str) -> str:
    label = {"authorization": "token"}.get(label.lower(), label).removeprefix("X-").removeprefix("x-")
    prefix, suffix = variable_name(server), variable_name(label)
    return suffix if suffix.startswith(prefix + "_") else f"{prefix}_{suffix}"
