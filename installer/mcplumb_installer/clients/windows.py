"""What keeps a client from starting an entry on Windows that it starts well elsewhere. The launcher has no trouble."""

import re
from pathlib import PurePath

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import Dialect
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, literal

HOME_ADVICE = "Windows does not set HOME. Set it to your profile folder in your account's environment variables."


def gaps(host: Host, client: Client, dialect: Dialect, server: Server) -> list[str]:
    """What the client would miss on this machine, if it read the server's native entry in this dialect."""
    if host.platform != "win32":
        return []
    missed = []
    # Even if Git Bash has set it for us, since the client may be started from anywhere.
    if needs_home_variable(dialect, server):
        missed.append("the home folder")
    if not client.starts_batch_files and _is_started_by_a_batch_file(host, server):
        missed.append("a way to start a batch file")
    return missed


def lacks_home(host: Host, dialect: Dialect, server: Server) -> bool:
    """Whether the server's native entry refers to a variable HOME that this machine does not have."""
    return host.platform == "win32" and HOME.name not in host.env and needs_home_variable(dialect, server)


def needs_home_variable(dialect: Dialect, server: Server) -> bool:
    """Whether the server's native entry says `HOME`. Some dialects have another way, such as `~` or `${userHome}`."""
    return HOME in server.references() and bool(re.search(r"\bHOME\b", str(dialect.write(server))))


def _is_started_by_a_batch_file(host: Host, server: Server) -> bool:
    from mcplumb_verifier.processes.batch import is_batch_file  # Only Windows need wait for it.

    command = literal(server.command)
    return bool(command and is_batch_file(host.which(command) or PurePath(command)))
