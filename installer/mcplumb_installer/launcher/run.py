"""Start the server that a launcher entry describes."""

import os
from collections.abc import Collection, Sequence

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.launcher.arguments import Invocation, from_arguments
from mcplumb_installer.launcher.entry import LOCK_VARIABLES, NETWORK_VARIABLES, STORE_VARIABLES
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.resolver import Resolver
from mcplumb_installer.secrets.signins import signed_in_as
from mcplumb_verifier.errors import with_name
from mcplumb_verifier.launch import Launch, Stdio
from mcplumb_verifier.processes.becoming import become


def run(arguments: Sequence[str]) -> int:
    """Start what a launcher entry's arguments describe, and give the exit status."""
    return start(Host(), from_arguments(arguments), arguments)


def start(host: Host, invocation: Invocation, arguments: Sequence[str]) -> int:
    """Serve on our own streams, and give the exit status. Where nothing need stand between, the server replaces us."""
    name, server = invocation.name, invocation.server
    _forget_unset_variables(host, (*STORE_VARIABLES, *NETWORK_VARIABLES, *LOCK_VARIABLES))
    try:
        launch = _resolve(host, invocation)
        if server.locked:
            from mcplumb_installer.launcher.locked import locked_launch

            launch = locked_launch(host, invocation, launch, arguments)
        if isinstance(launch, Stdio) and not server.hides_tools:
            become(launch)
    except Error as error:
        raise Error(f"{name}: {error.message.rstrip('.')}.", with_name(error.hint, name)) from None

    from mcplumb_verifier.relay import relay

    tokens = store.Tokens(host) if invocation.gets_secrets else None
    return relay(launch, tokens=tokens, hides=server.hides if server.hides_tools else None, name=name)


def _resolve(host: Host, invocation: Invocation) -> Launch:
    name, realm, server, gets_secrets = invocation
    referred = {ref.variable for ref in server.references()}
    env = _inherited(host, referred)
    empty = {variable: "" for variable in referred if host.env.get(variable) == ""}
    owner = Owner(realm or str(host.root), name)
    saved: dict[str, str] = {}
    secrets: dict[str, str] = {}
    if gets_secrets:
        saved = store.secrets_of(host, store.saved_environment(owner))
        secrets = store.secrets_of(host, owner)
    launch = Resolver(host, host.root_of(owner), empty | saved | env, secrets).launch(server, env)
    launch = signed_in_as(launch, owner)
    # A user's server belongs to no project, so it runs where the client would have run it.
    if isinstance(launch, Stdio) and realm == "user" and not server.cwd:
        return launch._replace(cwd=None)
    return launch


def _forget_unset_variables(host: Host, names: Collection[str]) -> None:
    """Drop those of our own variables that a shared entry forwards and this machine does not set.

    The keyring and the HTTP client read them from the process.
    """
    for name in host.env.keys() - _inherited(host, names).keys():
        os.environ.pop(name, None)


def _inherited(host: Host, referred: Collection[str]) -> dict[str, str]:
    """Our variables, without those `referred` to that a client forwarded although they were not set.

    Such a one arrives empty, or as the text of the reference.
    """
    return {
        name: text
        for name, text in host.env.items()
        if name not in referred or text not in ("", f"${{{name}}}", f"${{env:{name}}}")
    }
