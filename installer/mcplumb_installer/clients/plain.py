"""The clients that a declaration describes in full."""

from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, EVERYWHERE, STDIO, Dialect
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.files.documents import syntax_name
from mcplumb_installer.host import Host
from mcplumb_installer.notation import BRACES, ENV_PREFIX, Notation
from mcplumb_installer.values import Ref

DROID = Client(
    "droid",
    "DROID+",
    Dialect("droid", STDIO, {"stdio": ""}, notation=BRACES, expands=("env",), may_expand=EVERYWHERE),
    project=["droid.yaml"],
    container=("mcp", "servers"),
    signs=Signs(layout=lambda sample: syntax_name(sample.document.path) != "jsonc"),
)

_WINDSURF_NOTATION = Notation(
    rf"\$\{{file:(?P<path>[^${{}}]++)\}}|{ENV_PREFIX.pattern}",
    lambda match: Ref(match["path"], "file") if match["path"] else ENV_PREFIX.read(match),
    lambda ref: f"${{file:{ref.name}}}" if ref.kind == "file" and ref.name.startswith("/") else ENV_PREFIX.write(ref),
    hazard=ENV_PREFIX.hazard,
)


def _windsurf_file(host: Host) -> Path:
    channels = [host.home / ".codeium" / name for name in ("windsurf", "windsurf-next", "windsurf-insiders")]
    return next(filter(Path.is_dir, channels), channels[0]) / "mcp_config.json"


WINDSURF = Client(
    "windsurf",
    "Windsurf",
    Dialect(
        "windsurf",
        BASIC | {"url": "serverUrl", "deny": "disabledTools"},
        {"stdio": "", "http": ""},
        notation=_WINDSURF_NOTATION,
        unconfirmed=("deny",),  # Its files have `disabledTools`, but its manual does not.
    ),
    user=lambda host: [_windsurf_file(host)],
    program="windsurf",
    signs=Signs(spelling=r"\$\{file:", keys=("serverUrl",)),
    waivers=("alwaysAllow",),
)
