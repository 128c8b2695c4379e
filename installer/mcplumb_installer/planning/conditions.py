"""The conditions under which a client starts a server, where they differ from a terminal in the project."""

import os
from collections.abc import Collection
from pathlib import Path, PurePath

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.environment import read_by_commands
from mcplumb_installer.clients.translation import Translation
from mcplumb_installer.host import Host, Owner, per_host
from mcplumb_installer.launcher.program import goes_with_mcplumb
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, PROJECT, PROJECT_NAME, Value, filled, literal, value
from mcplumb_verifier.processes.finding import find_program, is_path, search_path

_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_USUAL_PATH = f"/usr/local/bin:{_SYSTEM_PATH}"


def desktop_path(host: Host) -> str:
    """The PATH of an app that is started from the Dock or a menu. Windows gives every program the same."""
    if host.platform == "win32":
        return host.env.get("PATH", "")
    return _SYSTEM_PATH if host.platform == "darwin" else _USUAL_PATH


def inherited(host: Host, client: Client, forwarded: Collection[str] = ()) -> dict[str, str]:
    """The environment that a client gives a server, if its entry has it hand on the `forwarded` variables."""
    named = host.variables(dict.fromkeys(forwarded, ""))
    env = {key: text for key, text in host.env.items() if key in named or client.inherits(key, host.platform)}
    if not client.has_shell_variables and host.platform != "win32":  # There a desktop app has the user's PATH too.
        env["PATH"] = desktop_path(host)
    return env


def out_of_reach(host: Host, client: Client, translation: Translation, stored: Collection[str]) -> dict[str, str]:
    """The variables that are set here and that the client will not hand to the launcher."""
    reachable = host.variables(inherited(host, client, translation.forwarded))
    names = [ref.name for ref in translation.runs.references() if ref.kind == "env"]
    names += read_by_commands(translation.runs, host.root)
    return {name: host.env[name] for name in names if name in host.env and name not in reachable and name not in stored}


def depends_on(root: Path, server: Server) -> bool:
    """Whether it would be another server, or none, if it started in another project."""
    words = (literal(text) or "" for text in (server.command, *server.args, *server.env.values()))
    relative = (word for word in words if word and not PurePath(word).is_absolute())
    names_a_file = any(os.path.lexists(root / word) for word in relative)
    return names_a_file or bool(server.cwd or server.env_file) or PROJECT in server.references()


def pinned_to(root: Path, server: Server) -> Server:
    """A project's server with its paths in full, for a client that knows nothing of projects."""

    def absolute(path: Value) -> Value:
        if not path:
            return value(str(root))
        start = path[0]
        if start == HOME or (isinstance(start, str) and PurePath(start).is_absolute()):
            return path
        return value(f"{root}{os.sep}", *path)

    server = server.map_values(lambda text: value(*(str(root) if part == PROJECT else part for part in text)))
    if server.remote:
        return server
    env_file = absolute(server.env_file) if server.env_file else ()
    return server._replace(cwd=absolute(server.cwd), env_file=env_file)


def with_folders(host: Host, owner: Owner, server: Server) -> Server:
    """The server with this machine's home folder written out, and its project's if it belongs to one."""
    folders = {HOME.variable: str(host.home)}
    if owner.realm != "user":
        folders |= {PROJECT.variable: owner.realm, PROJECT_NAME.variable: Path(owner.realm).name}
    return server.map_values(lambda text: filled(text, folders))


@per_host
def _lasting_variables(host: Host) -> dict[str, str]:
    """The shell's, with a PATH that leaves out mcplumb's own environment. `uvx mcplumb` puts that first."""
    folders = [str(folder) for folder in search_path(host.env, host.cwd) if not goes_with_mcplumb(folder)]
    return {**host.env, "PATH": os.pathsep.join(folders)}


def without_shell_path(host: Host, server: Server) -> Server:
    """Name in full a program that a desktop app would not find, or would take for another."""
    command = literal(server.command) or ""
    if not command or is_path(command) or "PATH" in server.env:
        return server
    found = find_program(command, _lasting_variables(host), host.cwd)
    if found is None or found == find_program(command, {"PATH": desktop_path(host)}, host.cwd):
        return server
    with found.open("rb") as program:
        interpreter_beside_it = program.read(14) == b"#!/usr/bin/env"  # As with npx and node.
    path = {"PATH": value(f"{found.parent}:{_USUAL_PATH}")} if interpreter_beside_it else {}
    return server._replace(command=value(str(found)), env={**server.env, **path})
