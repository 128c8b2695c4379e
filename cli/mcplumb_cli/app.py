"""The table of commands. A run imports only the one that it needs."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Annotated, Any

import typer
from typer._click import Command, Context, HelpFormatter
from typer.core import TyperGroup

from mcplumb_cli.account import attend_to_registries
from mcplumb_cli.options import PlainCommand

# By job: each command's module in `commands`, and the function or group of commands there.
JOBS = {
    "Find": {
        "search": "search:search",
        "smithery-search": "search:smithery_search",
        "info": "info:info",
        "catalog": "search:catalog",
    },
    "Install": {
        "install": "install:install",
        "add": "add:add",
        "outdated": "update:outdated",
        "update": "update:update",
        "lock": "lock:lock",
        "unlock": "lock:unlock",
    },
    "Check": {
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
    "Move between clients": {
        "clients": "clients:clients",
        "adopt": "adopt:adopt",
        "import": "migrate:import_servers",
        "sync": "sync:sync",
        "migrate": "migrate:migrate",
        "convert": "convert:convert",
    },
    "Sign in": {
        "login": "signin:login",
        "logout": "signin:logout",
        "reauth": "signin:reauth",
        "smithery-login": "signin:smithery_login",
        "smithery-logout": "signin:smithery_logout",
        "registry-login": "signin:registry_login",
        "registry-logout": "signin:registry_logout",
        "secret": "secret:secret",
    },
    "Use": {
        "tools": "tools:tools",
        "call": "call:call",
        "serve": "serve:serve",
        "exec": "launch:launch",
    },
}
_SOURCES = {name: source for commands in JOBS.values() for name, source in commands.items()}


class _Commands(Mapping[str, Command]):
    def __getitem__(self, name: str) -> Command:
        module, _, attribute = _SOURCES[name].partition(":")
        found = getattr(import_module(f"mcplumb_cli.commands.{module}"), attribute)
        holder = typer.Typer(rich_markup_mode=None)
        if isinstance(found, typer.Typer):
            holder.add_typer(found, name=name, no_args_is_help=True)
        else:
            holder.command(name, cls=PlainCommand)(found)
        return typer.main.get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_SOURCES)

    def __len__(self) -> int:
        return len(_SOURCES)


class _Program(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def list_commands(self, ctx: Context) -> list[str]:
        return list(_SOURCES)

    def format_commands(self, ctx: Context, formatter: HelpFormatter) -> None:
        width = max(map(len, _SOURCES))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(80)) for name in names])


app = typer.Typer(cls=_Program, rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("mcplumb", version("mcplumb"))
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def program(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Find an MCP server, prove that it works, and put it in every client.

    \b
    Examples:
      mcp install                            find and set up a server, guided
      mcp install filesystem ~/projects      install a known one
      mcp migrate --from vscode --to codex   take your servers along
      mcp list                               see which of them answer
    """
    attend_to_registries()
