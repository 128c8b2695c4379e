"""The listings that ship with mcplumb, which need no account and no registry."""

import tomllib
from pathlib import Path
from typing import Any

from mcplumb_installer.server import Server
from mcplumb_installer.values import value
from mcplumb_registry.listing import Config, Listing, Setting
from mcplumb_registry.template import Template


def builtins() -> list[Listing]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [_listing(name, table) for name, table in tables.items()]


def _version(table: dict[str, Any]) -> str:
    return next((word.rpartition("@")[2] for word in table.get("run", ()) if "@" in word), "")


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
        version=_version(table),
        settings=settings,
        recipe=recipe,
    )
