"""Kilo Code, a fork of OpenCode. As in 7.7.9, which ignores `cwd` and `disabled`."""

from dataclasses import replace

from mcplumb_installer.clients.client import Place
from mcplumb_installer.clients.opencode import FIRST_SHAPE, AnchoringClient
from mcplumb_installer.host import Host

_FILES = ("kilo.json", "kilo.jsonc")
_DIALECT = replace(FIRST_SHAPE, id="kilo", keys={name: key for name, key in FIRST_SHAPE.keys.items() if name != "cwd"})
# One reference makes it drop a project's whole file.
_IN_PROJECTS = replace(_DIALECT, notation=_DIALECT.notation._replace(write=lambda ref: None))


class Kilo(AnchoringClient):
    def places(self, host: Host) -> list[Place]:
        places = super().places(host)
        return [place._replace(dialect=_IN_PROJECTS) if place.scope == "project" else place for place in places]


KILO = Kilo(
    "kilo",
    "Kilo Code",
    _DIALECT,
    user=lambda host: [host.folder("KILO_CONFIG_DIR", host.xdg_config / "kilo") / name for name in _FILES],
    project=[*_FILES, *(f".kilo/{name}" for name in _FILES)],
    container=("mcp",),
    program="kilo",
    checked="starts servers",
    names=".+",
    refuses=(),
    preamble={"$schema": "https://app.kilo.ai/config.json"},  # Kilo would edit the file to add it.
    merges=True,
)
