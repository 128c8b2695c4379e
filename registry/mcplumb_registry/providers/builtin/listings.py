"""A built-in listing, from its table in listings.toml."""

from typing import Any

from mcplumb_installer.server import Server
from mcplumb_installer.values import value
from mcplumb_registry.listing.listing import Config, Listing
from mcplumb_registry.listing.setting import Setting
from mcplumb_registry.listing.template import Template
from mcplumb_registry.providers.builtin.provider import pin, tables

UNCONFIRMED = "Its address is unconfirmed: it comes from the maker's documentation, and we have not contacted it."


def listing(name: str) -> Listing:
    """The built-in listing of this name, which must exist."""
    table = tables()[name]
    settings = tuple(_setting(key, fields) for key, fields in table.get("settings", {}).items())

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
        version=pin(table).version,
        settings=settings,
        notes=(UNCONFIRMED,) if "url" in table else (),
        recipe=recipe,
    )


def _setting(key: str, fields: dict[str, Any]) -> Setting:
    """A setting from its table, whose keys are the names of its fields."""
    sequences: dict[str, Any] = {
        "choices": tuple(fields.get("choices", ())),
        "default": tuple(fields.get("default", ())),
    }
    return Setting(key, **(fields | sequences))
