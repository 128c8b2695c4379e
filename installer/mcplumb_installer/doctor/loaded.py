"""One entry as the client that loads it sees it."""

from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.dialect import Dialect
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server


class LoadedEntry(NamedTuple):
    """What every check of one entry is given."""

    host: Host
    entry: Entry
    client: Client  # For a project's canonical file this is the client whose format it is.
    server: Server  # What runs in the end.
    outer: Server  # What the client starts: the launcher, or else the same.

    @property
    def is_canonical(self) -> bool:
        """Whether the entry is in one of our own files."""
        return self.entry.client is CANONICAL

    @property
    def dialect(self) -> Dialect:
        """The spelling that the client expects."""
        return self.client.dialect if self.is_canonical else self.entry.place.dialect

    @property
    def loader(self) -> Loader:
        """How strictly the client reads, or the default where we do not know."""
        return self.client.loader or Loader()

    @property
    def is_known(self) -> bool:
        """Whether we know what the client does with a key or a spelling that is not its own."""
        return self.client.loader is not None

    @property
    def name(self) -> str:
        """As it would be typed in a command."""
        return self.host.shell.quote(self.entry.name)

    @property
    def through_launcher(self) -> str:
        """The way to give a client what it cannot express."""
        command = f"mcp sync {self.name} --to {self.client.id} --force"
        return f"Take it over with `mcp adopt {self.name}`. Then `{command}` writes an entry that works."

    @property
    def rewrite(self) -> str:
        """The commands that write the entry afresh, through the launcher if need be."""
        source = f"mcp import --from {self.client.id} --only {self.name}"
        return f"`{source}`, then `mcp sync {self.name} --to {self.client.id} --force`"
