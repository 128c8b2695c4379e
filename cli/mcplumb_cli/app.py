"""The table of commands. A run imports only the one that it needs."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import NamedTuple, NoReturn

from mcplumb_cli.account import attend_to_registries
from mcplumb_cli.declaring import Command, command_of
from mcplumb_cli.parsing import HelpWanted, parse
from mcplumb_installer.errors import UsageError

Source = str  # A command's module in `commands`, and its name there.


class Group(NamedTuple):
    """Commands under one word."""

    help: str
    members: Mapping[str, "Source | Group"]


_CATALOG = Group("Keep a local index, to search at once and offline.", {"update": "search:catalog_update"})
_SECRET = Group(
    "Set, list and remove stored secrets.",
    {
        "set": "secret:set_secret",
        "list": "secret:list_secrets",
        "remove": "secret:remove_secret",
        "carry": "secret:carry_secrets",
    },
)

# The commands by job.
JOBS: dict[str, dict[str, Source | Group]] = {
    "Find": {
        "search": "search:search",
        "smithery-search": "search:smithery_search",
        "info": "info:info",
        "catalog": _CATALOG,
    },
    "Install": {
        "install": "install:install",
        "add": "add:add",
        "setup": "setup:setup",
        "outdated": "update:outdated",
        "update": "update:update",
        "lock": "lock:lock",
        "unlock": "lock:unlock",
    },
    "Check": {
        "status": "status:status",
        "list": "inspect:list_servers",
        "get": "inspect:get",
        "test": "inspect:test",
        "doctor": "doctor:doctor",
    },
    "Manage": {
        "edit": "edit:edit",
        "rename": "edit:rename",
        "move": "edit:move",
        "remove": "manage:remove",
        "enable": "manage:enable",
        "disable": "manage:disable",
        "trust": "manage:trust",
        "history": "history:history",
        "undo": "history:undo",
    },
    "Clients": {
        "clients": "clients:clients",
        "adopt": "adopt:adopt",
        "import": "migrate:import_servers",
        "sync": "sync:sync",
        "migrate": "migrate:migrate",
        "convert": "convert:convert",
        "eject": "eject:eject",
    },
    "Sign in": {
        "login": "signin:login",
        "logout": "signin:logout",
        "reauth": "signin:reauth",
        "smithery-login": "signin:smithery_login",
        "smithery-logout": "signin:smithery_logout",
        "registry-login": "signin:registry_login",
        "registry-logout": "signin:registry_logout",
        "secret": _SECRET,
    },
    "Use": {
        "tools": "tools:tools",
        "call": "call:call",
        "serve": "serve:serve",
        "exec": "launch:launch",
    },
}

PROGRAM = Group(
    "Find an MCP server, prove that it works, and put it in every client.",
    {name: member for members in JOBS.values() for name, member in members.items()},
)
ALIASES = {"ls": "list", "rm": "remove", "uninstall": "remove"}


def run(words: Sequence[str]) -> None:
    """Run the command that these words give. If they give none, or ask for help, explain."""
    path, member = _looked_up(words)
    if isinstance(member, Group):
        _explain(words)
    command = load(member)
    try:
        values = parse(command, words[len(path) :])
    except HelpWanted:
        _explain(words)
    except UsageError as error:
        raise UsageError(error.message, error.hint or f"`mcp {' '.join(path)} --help` shows the usage.") from None
    attend_to_registries()
    command.run(**values)


def load(source: Source) -> Command:
    """Import a command."""
    module, _, name = source.partition(":")
    found = getattr(import_module(f"mcplumb_cli.commands.{module}"), name)
    return found if isinstance(found, Command) else command_of(found)


def _looked_up(words: Sequence[str]) -> tuple[list[str], Source | Group]:
    """The first words, as far as they name a group or a command, and what they name."""
    path: list[str] = []
    member: Source | Group = PROGRAM
    for word in words:
        name = ALIASES.get(word, word) if member is PROGRAM else word
        if not isinstance(member, Group) or name not in member.members:
            break
        path.append(name)
        member = member.members[name]
    return path, member


def _explain(words: Sequence[str]) -> NoReturn:
    from mcplumb_cli.explaining import explain

    explain(words)
