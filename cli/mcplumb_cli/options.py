"""The arguments and options that several commands share, and how all are parsed."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from typer import Argument, Option
from typer._click import Context
from typer._click.exceptions import NoArgsIsHelpError, NoSuchOption
from typer._click.exceptions import UsageError as ParsingError
from typer.core import TyperCommand

from mcplumb_cli.views.output import interactive
from mcplumb_installer.errors import Error, UsageError

if TYPE_CHECKING:
    from mcplumb_installer.workspace import Options


@contextlib.contextmanager
def plain_usage_errors() -> Iterator[None]:
    """Raise typer's errors as our own. They quote what was typed, so they must be masked, and with --json be JSON."""
    try:
        yield
    except NoArgsIsHelpError:
        raise
    except ParsingError as error:
        command = error.ctx.command_path if error.ctx else "mcp"
        raise UsageError(error.format_message(), f"`{command} --help` shows the usage.") from None


class PlainCommand(TyperCommand):
    """A command with a plainer usage line than typer's, and with errors for two common slips."""

    def collect_usage_pieces(self, ctx: Context) -> list[str]:
        """`NAME`, where typer has `{NAME}`."""
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]

    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        takes_a_command = any(parameter.name == "command" for parameter in self.params)
        lacks_dashes = takes_a_command and "--" not in args
        self._refuse_repeated_clients(args)
        try:
            return super().parse_args(ctx, args)
        except NoSuchOption as error:
            if not lacks_dashes:
                raise
            hint = "If it is the server's own option, put -- before the command."
            raise UsageError(f"{error.format_message()}.", hint) from None

    def _refuse_repeated_clients(self, args: list[str]) -> None:
        """An option that takes one client would silently keep only the last."""
        own = args[: args.index("--")] if "--" in args else args
        for parameter in self.params:
            takes_one_client = parameter.metavar == "CLIENT" and not parameter.multiple
            uses = [word for word in own if word.partition("=")[0] in parameter.opts]
            if takes_one_client and len(uses) > 1:
                raise UsageError(f"{parameter.opts[0]} takes one client here.", "Run the command once for each.")


def server_names() -> list[str]:
    """The servers' names, for completion."""
    from mcplumb_installer.host import Host
    from mcplumb_installer.selection import select

    with contextlib.suppress(Error):
        # Shells evaluate what completion offers, and a cloned project's names could be anything.
        return [entry.name for entry in select(Host()) if entry.name.replace("-", "_").isidentifier()]
    return []


def client_ids() -> list[str]:
    """The clients' ids, for completion."""
    from mcplumb_installer.clients.table import CLIENTS

    return list(CLIENTS)


def client_option(flag: str, help: str) -> Any:
    """An option whose value is a client's id."""
    return Option(flag, metavar="CLIENT", help=help, autocompletion=client_ids, show_default=False)


Name = Annotated[str, Argument(metavar="NAME", help="The server's name.", autocompletion=server_names)]
Names = Annotated[
    list[str] | None, Argument(metavar="[NAME]...", help="Only these servers.", autocompletion=server_names)
]
Targets = Annotated[list[str] | None, client_option("--to", "A client to write to. Repeat it for several.")]
Scope = Annotated[Literal["project", "user"] | None, Option("--scope", "-s", help="This project, or all of yours.")]
Local = Annotated[bool, Option("-l", help="Short for --scope project.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes; start and write nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Go ahead without asking.")]
NoVerify = Annotated[bool, Option("--no-verify", help="Write without a handshake.")]
NativeOnly = Annotated[bool, Option("--native-only", help="Never use the launcher; say what that loses.")]
Force = Annotated[bool, Option("--force", help="Replace an entry that is in the way.")]
AllowWider = Annotated[bool, Option("--allow-wider", help="Let a server go where a restriction cannot follow.")]
Lock = Annotated[
    bool | None, Option("--lock/--no-lock", help="Lock it, or not. By default it joins a lock that is there.")
]
Timeout = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", min=0.001, help="How long to wait for a server.")
]
SecretKeys = Annotated[list[str] | None, Option("--secret", metavar="KEY", help="Store this setting as a secret.")]
PlainKeys = Annotated[list[str] | None, Option("--plain", metavar="KEY", help="This setting is no secret.")]
Debug = Annotated[bool, Option("--debug", help="Show the JSON-RPC exchange, with secrets masked.")]


class Flags(NamedTuple):
    """The options that commands share. A command that does not offer one sees its default."""

    scope: Scope = None
    json: Json = False
    dry_run: DryRun = False
    yes: Yes = False
    no_verify: NoVerify = False
    native_only: NativeOnly = False
    force: Force = False
    allow_wider: AllowWider = False
    timeout: Timeout = None
    debug: Debug = False
    secret: SecretKeys = None
    plain: PlainKeys = None
    lock: Lock = None

    @property
    def may_ask(self) -> bool:
        """Whether there is a user at a terminal, who has neither agreed in advance nor asked only to look."""
        return interactive() and not (self.yes or self.dry_run)

    @property
    def planning(self) -> "Options":
        """The flags that bear on making a plan, as the keywords that a workspace's verbs take."""
        from mcplumb_cli.prompts.secrecy import choices_for

        return {
            "choices": choices_for(self),
            "force": self.force,
            "native_only": self.native_only,
            "allow_wider": self.allow_wider,
            "lock": self.lock,
        }


_FLAG_PARAMETERS = inspect.signature(Flags).parameters

CONNECTING = ("scope", "json", "timeout", "debug")
WRITING = ("scope", "json", "dry_run", "yes", "force")
SECRECY = ("secret", "plain")  # For the commands that take servers in.
EVERY_FLAG = tuple(name for name in Flags._fields if name not in (*SECRECY, "lock"))


def takes_flags(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Offer these fields of `Flags` as options, and pass them to the command as its `flags` argument."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    shared = [inspect.Parameter("local", keyword, default=False, annotation=Local)] if "scope" in names else []
    shared += [_FLAG_PARAMETERS[name] for name in names]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command, assigned=("__name__", "__doc__"))
        def run(*, local: bool = False, **given: Any) -> None:
            flags = Flags(**{name: given.pop(name) for name in names})
            if local and flags.scope == "user":
                raise UsageError("-l and --scope user contradict each other.")
            if local:
                flags = flags._replace(scope="project")
            command(flags=flags, **given)

        # Typer finds a command's options in its signature, so `run` gets one with the shared options in it.
        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "flags"]
        parameters = [parameter.replace(kind=keyword) for parameter in own + shared]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return run

    return decorate


def pairs(flag: str, items: Iterable[str] | None) -> list[tuple[str, str]]:
    """Each `KEY=VALUE` of a repeated option."""
    found = []
    for item in items or ():
        key, equals, text = item.partition("=")
        if not (key and equals):
            raise UsageError(f"{flag} takes KEY=VALUE.")  # What was typed instead may be a secret.
        found.append((key, text))
    return found
