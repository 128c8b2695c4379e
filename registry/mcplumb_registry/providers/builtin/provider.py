"""The built-in listings as a provider."""

import functools
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.providers.provider import Context, Provider, Unknown

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Listing

_INDEXES = {"npx": "npm", "uvx": "pypi"}


class Builtin(Provider):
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

    return "".join(f"Did you mean builtin:{near}? " for near in get_close_matches(name.lower(), tables(), n=1))


def hits() -> list[Hit]:
    return [
        Hit(
            f"builtin:{name}",
            table["title"],
            table["description"],
            remote="url" in table,
            homepage=table["homepage"],
            repository=table["homepage"] if table["homepage"].startswith("https://github.com/") else "",
            packages=(f"{_INDEXES[table['run'][0]]}:{pin(table)[0]}",) if "run" in table else (),
            urls=(table["url"],) if "url" in table else (),
        )
        for name, table in tables().items()
    ]


@functools.cache
def tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("listings.toml").read_text(encoding="utf-8"))


def pin(table: dict[str, Any]) -> tuple[str, str]:
    """The package and its version."""
    package, _, version = next((word for word in table.get("run", ()) if "@" in word), "").rpartition("@")
    return package, version
