"""References that will not be filled in."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PureWindowsPath

from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.doctor.loaded import LoadedEntry
from mcplumb_installer.notation import NAME, PLAIN
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.resolver import Resolver
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, literal, references

# Every client's way to spell a reference. `$NAME` counts only alone or after `Bearer`, as it may be part of a password.
_REFERENCE = re.compile(
    rf"\$?\{{env:(?P<prefixed>{NAME})[^{{}}]*\}}|\$\{{\{{ *secrets\.(?P<secret>{NAME}) *\}}\}}"
    rf"|\$\{{(?P<braced>{NAME})(?::-[^{{}}]*)?\}}|\$\{{(?:input|config|command):[\w.-]+\}}"
    r"|(?:^|(?<=^Bearer ))\$(?P<bare>[A-Z][A-Z0-9]*_[A-Z0-9_]+|HOME)(?:$|(?=/))"
)
_EDITOR_VARIABLES = ("workspaceFolder", "workspaceFolderBasename", "workspaceRoot", "userHome")
# Programs that expand references in their own arguments.
_EXPANDERS = r"(?i)(ba|z|da|fi|pw)?sh|powershell|wsl|mcp-remote(@.*)?"


def foreign_references(loaded: LoadedEntry) -> Iterator[Finding]:
    """References in a spelling, or a field, that the client passes on as text."""
    written = json.dumps(loaded.entry.raw, default=str)
    if "$" not in written and "{env:" not in written:
        return
    for field, label, text in _fields(loaded.outer):
        for match in _unexpanded(text):
            # One that is not there as such was escaped, and so is meant as text.
            if match[0] not in written.replace(f"${match[0]}", "") or _expands_itself(loaded.outer, field):
                continue
            name = next(filter(None, match.groups()), "")
            shown = match[0] if ":-" not in match[0] else f"${{{name}:-...}}"
            problem = f"{loaded.client.title} does not understand {shown} in {label}"
            yield Finding("foreign-reference", problem, _respelling(loaded, field, name, ":-" in match[0]))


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


def _respelling(loaded: LoadedEntry, field: str, name: str, has_default: bool = False) -> str:
    if not name or name in _EDITOR_VARIABLES:
        return "Only an editor can fill that in. Write the value itself, or refer to a variable."
    if not has_default and (own := loaded.dialect.spell(field, (Ref(name),))):
        return f"Write {own}."
    return f"It has no way to say that. {loaded.through_launcher}"


def withheld_references(loaded: LoadedEntry) -> Iterator[Finding]:
    """References in the client's own spelling that it declines to fill in."""
    dialect = loaded.dialect
    for field, label, text in _fields(loaded.outer):
        for ref in references(text):
            is_spelled = ref.kind == "env" and field in dialect.expands and dialect.notation is not PLAIN
            if is_spelled and dialect.spell(field, (Ref(ref.name),)) is None:
                problem = f"{loaded.client.title} refuses to fill in {ref.name} in {label}"
                yield Finding("foreign-reference", problem, loaded.through_launcher)


def unset_variables(loaded: LoadedEntry) -> Iterator[Finding]:
    """Variables that an entry refers to, and that nothing sets."""
    _, entry, client, server, _ = loaded
    written = json.dumps(entry.raw, default=str)
    required, optional = [], []
    for name in _unset(loaded):
        if name in _EDITOR_VARIABLES:
            problem = f"{client.title} does not understand ${{{name}}}"
            yield Finding("foreign-reference", problem, _respelling(loaded, "", name))
        elif re.search(rf"""(?<!["\s])\${name}\b""", written):  # To name it could give away part of a password.
            problem = f"{client.title} takes a `$` inside one of its values for a variable, which is not set"
            yield Finding("unset-variable", problem, "Put the whole value in a variable, and refer to that.")
        elif server.env.get(name) == (Ref(name),) and loaded.dialect.notation is PLAIN and not entry.launcher:
            optional.append(name)  # It is on a list of variables to pass on, where the unset ones are left out.
        else:
            required.append(name)

    if required:
        yield _not_set(loaded, required)
    if optional:
        yield _not_set(loaded, optional)._replace(severity="warning")


def _not_set(loaded: LoadedEntry, names: list[str]) -> Finding:
    verb, pronoun = ("is", "it") if len(names) == 1 else ("are", "them")
    if owner := loaded.entry.owner:
        command = f"mcp secret set {loaded.host.shell.quote(owner.name)} {names[0]}"
        fix = f"Set {pronoun} where mcplumb starts, or run `{command}`."
    else:
        fix = f"Set {pronoun} where {loaded.client.title} starts."
    return Finding("unset-variable", f"{', '.join(names)} {verb} not set", fix)


def _unset(loaded: LoadedEntry) -> list[str]:
    host, entry, _, server, _ = loaded
    if entry.owner:
        holders = entry.owner, store.saved_environment(entry.owner)
        stored = {name: "stored" for holder in holders for name in store.items_of(host, holder)}
    else:  # The client asks for its own inputs.
        stored = {ref.variable: "asked" for ref in server.references() if ref.asked}
    unset = Resolver(host, host.root, host.env, stored).unset(server)
    if not unset or entry.launcher:
        return unset
    defined = loaded.loader.variables(host) if loaded.loader.variables else unset
    return [name for name in unset if name not in defined]


def undefined_inputs(loaded: LoadedEntry) -> Iterator[Finding]:
    """Inputs that an entry refers to, and that its file does not define."""
    for ref in loaded.server.references():
        if ref.kind == "input" and not ref.question and not loaded.entry.owner:
            fix = f'Add {{"id": "{ref.name}", "type": "promptString", "description": "..."}} to it.'
            yield Finding("undefined-input", f'"inputs" does not define {ref.name}', fix)
