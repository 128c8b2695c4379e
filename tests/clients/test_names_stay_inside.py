"""All that is known of a client lives in the installer's `clients/`. Elsewhere a name may stand only in a sentence."""

import ast
from pathlib import Path

import pytest

from mcplumb_installer.clients.table import CLIENTS

ROOT = Path(__file__).parents[2]
INSIDE = ROOT / "installer/mcplumb_installer/clients"
PACKAGES = ("cli", "gateway", "registry", "installer", "verifier")

SHARED = ("add_lines", "canonical", "table")  # These mention clients and declare none.
PAGING = ("crawl.py", "query.py", "session.py")  # There, "cursor" is where the next page of a list begins.


def declaring_modules():
    """The modules that declare a client."""
    ids = {f'"{id}"' for id in CLIENTS}
    declaring = (path for path in INSIDE.glob("*.py") if any(id in path.read_text() for id in ids))
    return {f"mcplumb_installer.clients.{path.stem}" for path in declaring if path.stem not in SHARED}


DECLARING = declaring_modules()
NAMES = {*CLIENTS, *(client.title for client in CLIENTS.values())}


def namings(source):
    """Each import of a client's own module, and each text that is a client's id or title and nothing more."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            modules = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            yield from (module for module in modules if module in DECLARING)
        elif isinstance(node, ast.Constant) and node.value in NAMES:
            yield node.value


def test_no_logic_outside_names_a_client():
    found = {}
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        names = set(namings(path.read_text(encoding="utf-8"))) - ({"cursor"} if path.name in PAGING else set())
        if names and not path.is_relative_to(INSIDE):
            found[path.relative_to(ROOT).as_posix()] = names
    assert found == {}


@pytest.mark.parametrize(
    "source",
    [
        "from mcplumb_installer.clients.claude import CLAUDE_CODE",
        "from mcplumb_installer.clients import codex",
        'if client.id == "cursor": pass',
        'is_editor = client.title in ("VS Code", "Zed")',
    ],
)
def test_the_search_finds_one(source):
    assert list(namings(source))
