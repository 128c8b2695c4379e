"""Kilo Code, a fork of OpenCode. As in 7.7.9, which ignores `cwd` and `disabled`."""

from pathlib import Path

from mcplumb_installer.clients.client import Place
from mcplumb_installer.clients.opencode import FIRST_SHAPE, LOADER, AnchoringClient
from mcplumb_installer.clients.opencode_rules import Permissions
from mcplumb_installer.host import Host

_FILES = ("kilo.json", "kilo.jsonc")
_PROJECT_FILES = (*_FILES, *(f".kilo/{name}" for name in _FILES))
_DIALECT = FIRST_SHAPE._replace(id="kilo", keys={name: key for name, key in FIRST_SHAPE.keys.items() if name != "cwd"})
# One reference makes it drop a project's whole file.
_IN_PROJECTS = _DIALECT._replace(notation=_DIALECT.notation._replace(write=lambda ref: None))


class Kilo(AnchoringClient):
    """Kilo Code, which takes no references in a project's file."""

    def find_places(self, host: Host) -> list[Place]:
        places = super().find_places(host)
        return [place._replace(dialect=_IN_PROJECTS) if place.scope == "project" else place for place in places]


class KiloPermissions(Permissions):
    """OpenCode's rules, under variables of Kilo Code's own."""

    variables = "KILO"


def _folder(host: Host) -> Path:
    return host.folder("KILO_CONFIG_DIR", host.xdg_config / "kilo")


KILO = Kilo(
    "kilo",
    "Kilo Code",
    _DIALECT,
    user=lambda host: [_folder(host) / name for name in _FILES],
    project=_PROJECT_FILES,
    container=("mcp",),
    program="kilo",
    checked="starts servers",
    names=".+",
    refuses=(),
    preamble={"$schema": "https://app.kilo.ai/config.json"},  # Kilo would edit the file to add it.
    merges=True,
    loader=LOADER,
    rulebook=KiloPermissions(
        lambda host: [*(_folder(host) / name for name in _FILES), *(host.root / name for name in _PROJECT_FILES)],
        folders=lambda host: [_folder(host), host.root / ".kilo"],
    ),
)
