"""Start the server that a launcher entry describes."""

import os
import signal
from collections.abc import Collection, Sequence
from dataclasses import replace

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.launcher.arguments import Invocation, from_arguments
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.resolver import Resolver
from mcplumb_verifier.launch import Launch, Stdio


def run(arguments: Sequence[str]) -> int:
    name, _, server = invocation = from_arguments(arguments)
    try:
        host = Host()
        launch = _resolve(host, invocation)
    except Error as error:
        raise Error(f"{name}: {error.message.rstrip('.')}.", error.hint.replace(" NAME ", f" {name} ")) from None

    # Windows has no exec: its imitation would leave the client watching a process that has ended.
    if isinstance(launch, Stdio) and not server.hides_tools and host.platform != "win32":
        _become(name, launch)

    from mcplumb_verifier.relay import relay

    return relay(launch, tokens=store.Tokens(host), hides=server.hides if server.hides_tools else None, name=name)


def _resolve(host: Host, invocation: Invocation) -> Launch:
    name, realm, server = invocation
    referred = {ref.variable for ref in server.references()}
    env = _inherited(host, referred)
    empty = {variable: "" for variable in referred if host.env.get(variable) == ""}
    owner = Owner(realm or str(host.root), name)
    saved, secrets = store.secrets_of(host, store.saved_environment(owner)), store.secrets_of(host, owner)
    launch = Resolver(host, host.root_of(owner), empty | saved | env, secrets).launch(server, env)
    # A user's server belongs to no project, so it runs where the client would have run it.
    return replace(launch, cwd=None) if isinstance(launch, Stdio) and realm == "user" and not server.cwd else launch


def _inherited(host: Host, referred: Collection[str]) -> dict[str, str]:
    """A client that forwards an unset variable gives it as empty, or as the text of the reference."""
    return {
        name: text
        for name, text in host.env.items()
        if name not in referred or text not in ("", f"${{{name}}}", f"${{env:{name}}}")
    }


def _become(name: str, launch: Stdio) -> None:
    hint = f"`mcp test {name}` says more."
    try:
        os.chdir(launch.cwd or ".")
    except (OSError, ValueError):
        raise Error(f"{name}: cannot enter the folder {launch.cwd}.", hint) from None
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the server would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(launch.command, [launch.command, *launch.args], launch.env or {})
    except (OSError, ValueError) as error:
        raise Error(f"{name}: cannot start {launch.command}: {getattr(error, 'strerror', error)}.", hint) from None
