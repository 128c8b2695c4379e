"""The listings that ship with mcplumb, which need no account and no registry."""

import functools
import tomllib
from pathlib import Path
from typing import Any

from mcplumb_installer.server import Server
from mcplumb_installer.values import value
from mcplumb_registry.hit import Hit
from mcplumb_registry.listing import Config, Listing
from mcplumb_registry.setting import Setting
from mcplumb_registry.template import Template

_INDEXES = {"npx": "npm", "uvx": "pypi"}


def builtins() -> list[Listing]:
    return [_listing(name, table) for name, table in _tables().items()]


def hits() -> list[Hit]:
    return [
        Hit(
            f"builtin:{name}",
            table["title"],
            table["description"],
            remote="url" in table,
            homepage=table["homepage"],
            repository=table["homepage"] if table["homepage"].startswith("https://github.com/") else "",
            packages=(f"{_INDEXES[table['run'][0]]}:{_pin(table)[0]}",) if "run" in table else (),
            urls=(table["url"],) if "url" in table else (),
        )
        for name, table in _tables().items()
    ]


@functools.cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _pin(table: dict[str, Any]) -> tuple[str, str]:
    """The package and its version."""
    package, _, version = next((word for word in table.get("run", ()) if "@" in word), "").rpartition("@")
    return package, version


def _listing(name: str, table: dict[str, Any]) -> Listing:
    settings = tuple(
        Setting(
            key, **fields | {"choices": tuple(fields.get("choices", ())), "default": tuple(fields.get("default", ()))}
        )
        for key, fields in table.get("settings", {}).items()
    )

    def recipe(config: Config) -> Server:
        fill = Template(
            {setting.key: config.values.get(setting.key, ()) for setting in settings},
            lists=[setting.key for setting in settings if setting.multiple],
        )
        if "url" in table:
            return Server("http", url=value(table["url"]), headers=fill.mapping(table.get("headers", {})))
        command, *args = fill.args(table["run"])
        return Server(command=command, args=tuple(args), env=fill.mapping(table.get("env", {})))

    return Listing(
        id=f"builtin:{name}",
        name=name,
        kind="hosted" if "url" in table else "command",
        title=table["title"],
        description=table["description"],
        homepage=table["homepage"],
        version=_pin(table)[1],
        settings=settings,
        recipe=recipe,
    )
