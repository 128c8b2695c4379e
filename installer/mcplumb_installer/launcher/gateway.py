"""What planning and `doctor` need to know of the gateway, `mcplumb serve`."""

from pathlib import Path, PureWindowsPath

from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.values import literal

NAME = "mcplumb"  # Of its entry in a client's file.


def log_path(host: Host) -> Path:
    """The file in which the gateway logs."""
    return host.state_folder / "gateway.log"


def is_gateway(server: Server) -> bool:
    """Whether an entry starts the gateway, under either name of the program or through a runner such as `uvx`."""
    words = [literal(word) or "" for word in (server.command, *server.args)]
    if "serve" not in words[1:]:
        return False
    position = words.index("serve", 1) - 1
    program = PureWindowsPath(words[position]).stem.partition("@")[0]
    if program == "mcp" and position == 0:  # Unlike `claude mcp serve`, or another maker's `/opt/acme/mcp serve`.
        return words[0] == "mcp" or any(Path(words[0]).parent.glob("mcplumb*"))
    return program == "mcplumb"
