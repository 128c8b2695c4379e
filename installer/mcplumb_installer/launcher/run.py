"""Start the server that a launcher entry describes."""

import os
from collections.abc import Sequence
from pathlib import Path

from mcplumb_installer import vault
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.launcher.arguments import from_arguments
from mcplumb_installer.resolve import Resolver
from mcplumb_verifier.launch import Stdio


def run(arguments: Sequence[str]) -> int:
    name, realm, server = from_arguments(arguments)
    host = Host()
    owner = Owner(realm or str(host.root), name)
    root = host.root if realm in ("", "user") else Path(realm)

    # A client that forwards an unset variable gives it as empty, or as the text of the reference.
    forwarded = {ref.variable for ref in server.references()}
    inherited = {
        key: text
        for key, text in host.env.items()
        if key not in forwarded or text not in ("", f"${{{key}}}", f"${{env:{key}}}")
    }
    saved = vault.secrets_of(host, Owner(vault.SAVED_ENVIRONMENT, name))
    empty = {key: "" for key in forwarded if host.env.get(key) == ""}
    resolver = Resolver(root, empty | saved | inherited, vault.secrets_of(host, owner))
    try:
        launch = resolver.launch(server, inherited)
    except Error as error:
        raise Error(f"{name}: {error.message}.", error.hint.replace(" NAME ", f" {name} ")) from None

    # Windows has no exec: its imitation would leave the client watching a process that has ended.
    if isinstance(launch, Stdio) and not server.hides_tools and os.name != "nt":
        try:
            os.chdir(launch.cwd or root)
            os.execvpe(launch.command, [launch.command, *launch.args], launch.env or {})
        except (OSError, ValueError) as error:
            raise Error(f"{name}: cannot start {launch.command}: {error}", f"`mcp test {name}` says more.") from None

    from mcplumb_verifier.relay import relay

    return relay(launch, tokens=vault.Tokens(), hides=server.hides if server.hides_tools else None, name=name)
