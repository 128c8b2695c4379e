"""The launcher's part for a locked server: start what the lock says, and leave a shortcut for the next time."""

from collections.abc import Sequence
from pathlib import Path

from mcplumb_installer.host import PROJECT_FILE, Host, Owner
from mcplumb_installer.launcher import shortcut
from mcplumb_installer.launcher.arguments import Invocation
from mcplumb_installer.locking import approval
from mcplumb_installer.locking.starting import Start, approved_lock, locked_start
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.detection import secrets_in
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, Ref, references
from mcplumb_verifier.launch import Launch, Stdio


def locked_launch(host: Host, invocation: Invocation, launch: Launch, arguments: Sequence[str]) -> Stdio:
    """The launch that the lock calls for in place of `launch`, which the launcher's `arguments` led to."""
    owner = Owner(invocation.realm or str(host.root), invocation.name)
    start = locked_start(host, owner, approved_lock(host, owner), launch)
    if host.platform != "win32" and invocation.gets_secrets:
        _leave_shortcut(host, owner, invocation.server, start, list(arguments))
    return start.launch


def _leave_shortcut(host: Host, owner: Owner, server: Server, start: Start, arguments: list[str]) -> None:
    """Record a start, if it follows from files alone and nothing secret is written out in it."""
    passed_on = [name for name, text in server.env.items() if text == (Ref(name),)]
    stored = store.items_of(host, owner) or store.items_of(host, store.saved_environment(owner))
    if start.rests_on is None or stored or server.env_file or server.hides_tools:
        return
    own = {name: text for name, text in server.env.items() if name not in passed_on}
    needed = [ref for text in (server.command, *server.args, server.cwd, *own.values()) for ref in references(text)]
    if any(ref != HOME and ref.kind != "project" for ref in needed):
        return

    launch = start.launch
    assert launch.env
    words = [launch.command, *launch.args]
    if any(secrets_in([arguments, list(launch.args), {name: launch.env[name] for name in own}])):
        return
    files = [*host.documents, *start.rests_on, approval.folder(host), *_project_marks(host)]
    shortcut.keep(
        arguments,
        words=words,
        additions={name: launch.env[name] for name in (*own, *start.variables)},
        cwd=launch.cwd,
        files=list(map(str, files)),
        passed_on=passed_on,
    )


def _project_marks(host: Host) -> list[Path]:
    """The files whose coming would make another folder the project."""
    folders = [host.cwd, *host.cwd.parents]
    if host.project:
        folders = folders[: folders.index(host.project) + 1]
    marks = [folder / name for folder in folders for name in (PROJECT_FILE, ".git")]
    return [mark for mark in marks if not mark.is_dir()]
