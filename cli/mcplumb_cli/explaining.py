"""Help pages and shell completion, both by typer. It is slow to import, so no command that does a job loads it."""

import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version as version_of
from inspect import Parameter as SignatureParameter
from inspect import Signature
from typing import Annotated, Any, NoReturn

import typer
from typer._click import Command, Context, HelpFormatter
from typer._click.exceptions import NoArgsIsHelpError
from typer._click.exceptions import UsageError as ParsingError
from typer.core import TyperCommand, TyperGroup

from mcplumb_cli.app import ALIASES, JOBS, PROGRAM, Group, Source, load
from mcplumb_cli.declaring import REQUIRED, Option, Parameter
from mcplumb_installer.errors import UsageError

# The commands that most people need, in the order in which they will.
FIRST = {
    "status": "See which servers each of your clients has.",
    "adopt": "Take over the servers that your clients already have.",
    "install": "Find a server, prove that it works, and add it.",
    "sync": "Copy your servers to a client, and keep the copies in step.",
    "undo": "Take back the last change.",
}


def explain(words: Sequence[str]) -> NoReturn:
    """Answer a command line that runs no command: with a help page, the version, completions or an error."""
    try:
        sys.exit(manual(words, standalone_mode=False))
    except NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except ParsingError as error:
        # It quotes what was typed, so it must be masked like our own errors, and with --json be JSON.
        command = error.ctx.command_path if error.ctx else "mcp"
        raise UsageError(error.format_message(), f"`{command} --help` shows the usage.") from None


class _Page(TyperCommand):
    def collect_usage_pieces(self, ctx: Context) -> list[str]:
        """`NAME`, where typer has `{NAME}`."""
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]


class _Pages(Mapping[str, Command]):
    """The program's commands by name. Each is imported when it is looked up."""

    def __getitem__(self, name: str) -> Command:
        holder = typer.Typer(rich_markup_mode=None, add_completion=False)
        _describe(holder, name, PROGRAM.members[name])
        return typer.main.get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(PROGRAM.members)

    def __len__(self) -> int:
        return len(PROGRAM.members)


def _describe(holder: typer.Typer, name: str, member: Source | Group) -> None:
    """Tell typer of a command, or of a group."""
    if isinstance(member, Group):
        inner = typer.Typer(help=member.help)
        for inner_name, inner_member in member.members.items():
            _describe(inner, inner_name, inner_member)
        holder.add_typer(inner, name=name, no_args_is_help=True)
        return

    def refuse(**values: Any) -> None:
        raise UsageError(f"Nothing may stand before `{name}`.")

    # Typer finds a command's parameters in a function's signature.
    command = load(member)
    parameters = [_for_typer(parameter) for parameter in command.parameters]
    refuse.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    refuse.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    holder.command(name, cls=_Page, help=command.help)(refuse)


def _for_typer(parameter: Parameter) -> SignatureParameter:
    name, hint, form, default = parameter
    settings: dict[str, Any] = {"metavar": form.metavar, "help": form.help, "min": form.min}
    if isinstance(form, Option):
        annotation = typer.Option(*parameter.flags, autocompletion=form.completer, **settings)
    else:
        annotation = typer.Argument(autocompletion=form.completer, **settings)
    if default is REQUIRED:
        default = SignatureParameter.empty
    keyword = SignatureParameter.KEYWORD_ONLY
    return SignatureParameter(name, keyword, default=default, annotation=Annotated[hint, annotation])


class _Program(TyperGroup):
    """`mcp` itself: the group of all commands, with their aliases and a help page of one screen."""

    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Pages()
        super().__init__(**settings)

    def list_commands(self, ctx: Context) -> list[str]:
        return list(PROGRAM.members)

    def get_command(self, ctx: Context, cmd_name: str) -> Command | None:
        return super().get_command(ctx, ALIASES.get(cmd_name, cmd_name))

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


manual = typer.Typer(cls=_Program, rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)


def _show_version(wanted: bool) -> None:
    if wanted:
        print("mcplumb", version_of("mcplumb"))
        raise typer.Exit


@manual.callback(help=PROGRAM.help, context_settings={"help_option_names": ["-h", "--help"]})
def _program(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """The options that stand without a command. Typer adds those for completion."""
