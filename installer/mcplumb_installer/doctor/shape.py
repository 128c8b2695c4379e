"""Entries that their client will skip, read only in part, or start against the user's intent."""

from collections.abc import Iterator

from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.dialect import Raw
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.doctor.loaded import LoadedEntry
from mcplumb_installer.errors import BadEntry, NotAServer
from mcplumb_installer.server import Transport

_MEANINGS = {
    "env": "variables",
    "env_file": "variables",
    "cwd": "working directory",
    "headers": "headers",
    "allow": "tool filter",
    "deny": "tool filter",
}
# What each key means in the client that it comes from.
_FIELDS = {
    key: field for client in CLIENTS.values() for field, key in client.dialect.keys.items() if field in _MEANINGS
}


def unusable(client: Client, entry: Entry, problem: BadEntry) -> Iterator[Finding]:
    """The finding on an entry that is no server, unless its client is content with it."""
    is_fatal = (client.loader or Loader()).is_fatal(entry.raw if isinstance(entry.raw, dict) else {})
    if is_fatal or not isinstance(problem, NotAServer):
        verdict = f"{client.title} rejects the whole file" if is_fatal else "it is not a usable server"
        yield Finding("skipped", f"{verdict}: {problem.message}", problem.hint or "Correct the entry, or remove it.")


def skipped(loaded: LoadedEntry) -> Iterator[Finding]:
    """Findings on an entry that we can read and that its client will not load."""
    verdict = "rejects the whole file" if loaded.loader.is_fatal(loaded.entry.raw) else "skips it"
    for cause, fix in _refusals(loaded, loaded.entry.raw):
        problem = f"{loaded.client.title} {verdict if loaded.is_known else 'may skip it'}: {cause}"
        yield Finding("skipped", problem, fix).warning_unless(loaded.is_known)


def _refusals(loaded: LoadedEntry, raw: Raw) -> Iterator[tuple[str, str]]:
    dialect, loader = loaded.dialect, loaded.loader
    transport: Transport = loaded.outer.transport
    if transport == "auto" and "auto" not in dialect.types:
        transport = "http"
    if transport not in dialect.types:
        cause = "it does not speak SSE" if "http" in dialect.types else "it takes no remote servers in this file"
        yield cause, f"Bridge it with {loaded.rewrite}."
        return

    type_key, url_key = dialect.keys.get("type", "type"), dialect.keys.get("url", "url")
    declared, wanted = raw.get(type_key), f'"{type_key}": "{dialect.types[transport]}"'
    if declared is None and not raw.keys().isdisjoint(loader.needs_type) and not _adjusts_another(loaded):
        yield f"it has no {type_key}", f"Add {wanted}."
    if declared and loader.types is not None and declared not in (*dialect.types.values(), *loader.types):
        yield f'"{declared}" is another client\'s {type_key}', f"Write {wanted}."
    for alias in ("url", "serverUrl", "httpUrl"):
        if alias in raw and url_key not in raw and alias not in loader.honours and loaded.is_known:
            yield f'"{alias}" is another client\'s key', f'Rename it to "{url_key}".'

    env = raw.get(dialect.keys["env"])
    if loader.strings_only and isinstance(env, dict):
        for name, text in env.items():
            if not isinstance(text, str):
                yield f"the value of {name} is not a string", "Put it in quotes."
    if loader.checks_names and not loaded.client.accepts(loaded.entry.name):
        yield "it does not take that name", "Rename it with letters, digits and hyphens."
    yield from loader.refusals(raw)


def _adjusts_another(loaded: LoadedEntry) -> bool:
    host, entry, client, *_ = loaded
    return client.merges and entry.scope == "project" and client.find(host, "user", entry.name) is not None


def ignored_keys(loaded: LoadedEntry) -> Iterator[Finding]:
    """Another client's key for something that changes what runs."""
    own = loaded.dialect.keys
    for key, content in loaded.entry.raw.items():
        field = _FIELDS.get(key)
        is_idle = not content or content in (["*"], ".") or (field in ("allow", "deny") and isinstance(content, dict))
        if field is None or is_idle or key in (*own.values(), *loaded.loader.honours):
            continue
        if field in own:
            fix = f'Rename it to "{own[field]}".'
        elif loaded.is_known and field != "headers":
            fix = loaded.through_launcher
        else:
            continue
        problem = f'{loaded.client.title} ignores "{key}", so the server runs without its {_MEANINGS[field]}'
        yield Finding("ignored-key", problem, fix).warning_unless(loaded.is_known)


def starts_anyway(loaded: LoadedEntry) -> Iterator[Finding]:
    """An entry that is turned off by a key which its client ignores."""
    host, entry, client, *_ = loaded
    switches = {"enabled": False, "disabled": True}
    used = [key for key, off in switches.items() if entry.raw.get(key) is off]
    honoured = [key for key in switches if key in (*loaded.dialect.keys, *loaded.loader.honours)]
    if not used or any(key in honoured for key in used) or client.switched_off(host, entry.place, entry.name):
        return
    if loaded.is_canonical:
        fix = f"Run `mcp disable {loaded.name}`, which moves it out of sight."
    elif honoured:
        fix = f'Write "{honoured[0]}": {str(switches[honoured[0]]).lower()}.'
    else:
        fix = f"Turn it off in {client.title} itself, or run `mcp remove {loaded.name} --client {client.id}`."
    verb = "starts" if loaded.is_known else "may start"
    problem = f'{client.title} {verb} it in spite of "{used[0]}": {str(switches[used[0]]).lower()}'
    yield Finding("starts-anyway", problem, fix).warning_unless(loaded.is_known)
