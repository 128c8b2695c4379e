"""The table of commands. A run imports only the one that it needs."""

import textwrap
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Annotated, Any

import typer
from typer._click import Command, Context, HelpFormatter
from typer.core import TyperGroup

from mcplumb_cli.account import attend_to_registries
from mcplumb_cli.options import PlainCommand, plain_usage_errors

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

# The commands that most people need, in the order in which they will.
FIRST = {
    "status": "See which servers each of your clients has.",
    "adopt": "Take over the servers that your clients already have.",
    "install": "Find a server, prove that it works, and add it.",
    "sync": "Copy your servers to a client, and keep the copies in step.",
    "undo": "Take back the last change.",
}
ALIASES = {"ls": "list", "rm": "remove"}


class _Commands(Mapping[str, Command]):
    """The commands by name. Each is imported and built when it is looked up."""

    def __getitem__(self, name: str) -> Command:
        module, _, attribute = _SOURCES[name].partition(":")
        found = getattr(import_module(f"mcplumb_cli.commands.{module}"), attribute)
        holder = typer.Typer(rich_markup_mode=None, add_completion=False)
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
    """`mcp` itself: the group of all commands, with their aliases and a help page of one screen."""

    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def list_commands(self, ctx: Context) -> list[str]:
        return list(_SOURCES)

    def get_command(self, ctx: Context, cmd_name: str) -> Command | None:
        return super().get_command(ctx, ALIASES.get(cmd_name, cmd_name))

    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        with plain_usage_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Context) -> Any:
        with plain_usage_errors():
            return super().invoke(ctx)

    def format_options(self, ctx: Context, formatter: HelpFormatter) -> None:
        """All of it fits one screen, so the other commands are only named."""
        with formatter.section("Start here"):
            formatter.write_dl(list(FIRST.items()))
        with formatter.section("All commands (`mcp COMMAND --help` explains one)"):
            for job, names in JOBS.items():
                formatter.write(_row(job, ", ".join(names), formatter.width))
        with formatter.section("Options"):
            options = [flag for parameter in self.get_params(ctx) for flag in parameter.opts if flag.startswith("--")]
            formatter.write_text(", ".join(options))


def _row(job: str, names: str, width: int) -> str:
    """A job and its commands, for the help page. The formatter's own tables would break a name at its hyphen."""
    lead = f"  {job:<9}"
    rows = textwrap.fill(names, width, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
    return rows + "\n"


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
    """Find an MCP server, prove that it works, and put it in every client."""
    attend_to_registries()
