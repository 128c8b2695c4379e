"""Amp. Its settings are flat, so the container is one key with a dot in it."""

from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, Dialect
from mcplumb_installer.host import Host
from mcplumb_installer.notation import BRACES

_FILES = ("settings.json", "settings.jsonc")


def _user_files(host: Host) -> list[Path]:
    named = host.env.get("AMP_SETTINGS_FILE")
    return [host.cwd / named] if named else [host.xdg_config / "amp" / name for name in _FILES]


AMP = Client(
    "amp",
    "Amp",
    Dialect(
        "amp",
        BASIC | {"allow": "includeTools"},
        {"stdio": "", "http": "", "sse": "", "auto": ""},
        notation=BRACES,
        unconfirmed=("allow",),
    ),
    user=_user_files,
    project=[f".amp/{name}" for name in _FILES],
    container=("amp.mcpServers",),
    program="amp",
    refuses=(),
)
