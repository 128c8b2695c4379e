"""References that will not be filled in, and secrets that should have been references."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PureWindowsPath

from mcplumb_installer import vault
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.doctor.reading import Reading
from mcplumb_installer.files import is_private
from mcplumb_installer.host import Owner
from mcplumb_installer.notation import NAME
from mcplumb_installer.resolve import Resolver
from mcplumb_installer.secrecy import secrets_in
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, literal

# Every client's way to spell a reference. `$NAME` counts only alone or after `Bearer`, as it may be part of a password.
_REFERENCE = re.compile(
    rf"\$?\{{env:(?P<prefixed>{NAME})[^{{}}]*\}}|\$\{{\{{ *secrets\.(?P<secret>{NAME}) *\}}\}}"
    rf"|\$\{{(?P<braced>{NAME})(?::-[^{{}}]*)?\}}|\$\{{(?:input|config|command):[\w.-]+\}}"
    r"|(?:^|(?<=^Bearer ))\$(?P<bare>[A-Z][A-Z0-9]*_[A-Z0-9_]+|HOME)(?:$|(?=/))"
)
_EDITOR_VARIABLES = ("workspaceFolder", "workspaceFolderBasename", "workspaceRoot", "userHome")
# Programs that expand references in their own arguments.
_EXPANDERS = r"(?i)(ba|z|da|fi|pw)?sh|powershell|wsl|mcp-remote(@.*)?"


def foreign_references(reading: Reading) -> Iterator[Finding]:
    """References in a spelling, or a field, that the client passes on as text."""
    written = json.dumps(reading.entry.raw, default=str)
    for field, label, text in _fields(reading.outer):
        for match in _unexpanded(text):
            # One that is not there as such was escaped, and so is meant as text.
            if match[0] not in written.replace(f"${match[0]}", "") or _expands_itself(reading.outer, field):
                continue
            name = next(filter(None, match.groups()), "")
            shown = match[0] if ":-" not in match[0] else f"${{{name}:-...}}"
            problem = f"{reading.client.title} does not understand {shown} in {label}"
            yield Finding("foreign-reference", problem, _respelling(reading, field, name, ":-" in match[0]))


def _fields(server: Server) -> Iterator[tuple[str, str, Value]]:
    yield from (("command", "the command", server.command), ("cwd", "cwd", server.cwd), ("url", "the URL", server.url))
    yield from (("args", "its arguments", word) for word in server.args)
    yield from (("env", f"the value of {key}", text) for key, text in server.env.items())
    yield from (("headers", f"the header {key}", text) for key, text in server.headers.items())


def _unexpanded(text: Value) -> Iterator[re.Match[str]]:
    for part, following in pairwise([*text, ""]):
        if isinstance(part, str):
            yield from _REFERENCE.finditer(part)
            if part.endswith("$") and isinstance(following, Ref):  # What is left of `${env:X}` by `{env:X}`.
                yield from _REFERENCE.finditer(f"${{env:{following.name}}}")


def _expands_itself(server: Server, field: str) -> bool:
    words = (PureWindowsPath(literal(word) or "").name.removesuffix(".exe") for word in (server.command, *server.args))
    return field == "args" and any(re.fullmatch(_EXPANDERS, word) for word in words)


def _respelling(reading: Reading, field: str, name: str, has_default: bool) -> str:
    if not name or name in _EDITOR_VARIABLES:
        return "Only an editor can fill that in. Write the value itself, or refer to a variable."
    if not has_default and (own := reading.dialect.spell(field, (Ref(name),))):
        return f"Write {own}."
    return f"It has no way to say that. `mcp add NAME --client {reading.client.id} --force ...` writes one that works."


def unset_variables(reading: Reading) -> Iterator[Finding]:
    host, entry, client, server, _ = reading
    if entry.owner is None:  # The client fills in the references, and asks for its own inputs.
        for ref in server.references():
            if ref.kind == "input" and not ref.question:
                problem = f'"inputs" does not define {ref.name}'
                fix = f'Add {{"id": "{ref.name}", "type": "promptString", "description": "..."}} to it.'
                yield Finding("unset-variable", problem, fix)
        server = server.map_references(lambda ref: Ref("", "project") if ref.asked else ref)

    owners = (entry.owner, Owner(vault.SAVED_ENVIRONMENT, entry.owner.name)) if entry.owner else ()
    stored = {name: "stored" for owner in owners for name in vault.items_of(host, owner)}
    unset = Resolver(host.root, host.env, stored).unset(server)
    if not unset or (reading.loader.variables is None and not entry.launcher):
        return
    defined = reading.loader.variables(host) if reading.loader.variables else ()
    written = json.dumps(entry.raw, default=str)
    for name in (name for name in unset if name not in defined):
        if name in _EDITOR_VARIABLES:
            problem = f"{client.title} does not understand ${{{name}}}"
            yield Finding("foreign-reference", problem, _respelling(reading, "", name, False))
        elif re.search(rf"""(?<!["\s])\${name}\b""", written):  # Naming it could give away part of a password.
            problem = f"{client.title} takes a `$` inside one of its values for a variable, which is not set"
            yield Finding(
                "unset-variable", problem, "Move that value to a variable, or store it with `mcp secret set`."
            )
        elif entry.owner:
            fix = f"Export it, or run `mcp secret set {entry.owner.name} {name}`."
            yield Finding("unset-variable", f"{name} is not set", fix)
        else:
            yield Finding("unset-variable", f"{name} is not set", f"Export it where {client.title} starts.")


def secrets(entry: Entry) -> Iterator[Finding]:
    if not isinstance(entry.raw, dict) or not (holders := list(_holders(entry.raw))):
        return
    problem = f"{', '.join(holders)} {'holds a secret' if len(holders) == 1 else 'hold secrets'}"
    if entry.scope == "project":
        fix = "Refer to a variable instead, and replace the secret if this file was ever shared."
        yield Finding("secret", f"{problem}, in a project file", fix)
    elif not is_private(entry.place.path):
        fix = "Make the file private with `chmod 600`."
        yield Finding("secret", f"{problem}, and other users can read the file", fix, "warning")


def _holders(raw: dict[str, object]) -> Iterator[str]:
    """The keys whose values hold a secret."""
    for key, content in raw.items():
        if isinstance(content, dict):
            yield from (f"{key}.{inner}" for inner in _holders(content))
        elif any(secrets_in(content, str(key))):
            yield str(key)
