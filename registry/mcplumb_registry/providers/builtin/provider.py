"""The built-in listings as a provider."""

import functools
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.providers.provider import Context, Provider, Unknown

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Listing

_INDEXES = {"npx": "npm", "uvx": "pypi"}


class Pin(NamedTuple):
    """The package that a listing runs, at its exact version."""

    package: str
    version: str


class Builtin(Provider):
    """The listings in listings.toml."""

    prefix = "builtin"
    title = "the built-in listings"

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.builtin.listings import listing

        if name.lower() not in tables():
            hint = f"{suggestion(name)}`mcp search` with no words lists them."
            raise Unknown(f"No built-in listing is called {name}.", hint)
        return listing(name.lower())

    def search(self, query: str, limit: int, context: Context) -> list[Hit]:
        return hits()


def suggestion(name: str) -> str:
    """The start of a hint, if the name is nearly that of a built-in listing."""
    from difflib import get_close_matches

    near = get_close_matches(name.lower(), tables(), n=1)
    return f"Did you mean builtin:{near[0]}? " if near else ""


def hits() -> list[Hit]:
    """Every built-in listing, as a search shows it."""
    return [_hit(name, table) for name, table in tables().items()]


def _hit(name: str, table: dict[str, Any]) -> Hit:
    homepage = table["homepage"]
    packages: tuple[str, ...] = ()
    if "run" in table:
        runner = table["run"][0]
        packages = (f"{_INDEXES[runner]}:{pin(table).package}",)
    return Hit(
        f"builtin:{name}",
        table["title"],
        table["description"],
        remote="url" in table,
        homepage=homepage,
        repository=homepage if homepage.startswith("https://github.com/") else "",
        packages=packages,
        urls=(table["url"],) if "url" in table else (),
    )


@functools.cache
def tables() -> dict[str, Any]:
    """Each built-in listing's table, by name."""
    return tomllib.loads(Path(__file__).with_name("listings.toml").read_text(encoding="utf-8"))


def pin(table: dict[str, Any]) -> Pin:
    """The package in a listing's command. Both its parts are empty for a hosted one."""
    for word in table.get("run", ()):
        package, at, version = word.rpartition("@")
        if at:
            return Pin(package, version)
    return Pin("", "")
