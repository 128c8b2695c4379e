"""The arguments and options that several commands share."""

import contextlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from mcplumb_cli.declaring import Argument, Command, Option, command_of, declared
from mcplumb_cli.views.output import interactive
from mcplumb_installer.errors import Error, UsageError

if TYPE_CHECKING:
    from mcplumb_installer.workspace import Options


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


def client_option(flag: str, help: str) -> Option:
    """An option whose value is a client's id."""
    return Option(flag, metavar="CLIENT", help=help, completer=client_ids)


Name = Annotated[str, Argument("NAME", help="The server's name.", completer=server_names)]
Names = Annotated[list[str] | None, Argument("[NAME]...", help="Only these servers.", completer=server_names)]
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


CONNECTING = ("scope", "json", "timeout", "debug")
WRITING = ("scope", "json", "dry_run", "yes", "force")
SECRECY = ("secret", "plain")  # For the commands that take servers in.
EVERY_FLAG = tuple(name for name in Flags._fields if name not in (*SECRECY, "lock"))


def takes_flags(*names: str) -> Callable[[Callable[..., None]], Command]:
    """Offer these fields of `Flags` as options, and pass them to the command as its `flags` argument."""
    shared = [declared("local", Local, False)] if "scope" in names else []
    shared += [declared(name, Flags.__annotations__[name], Flags._field_defaults[name]) for name in names]

    def decorate(function: Callable[..., None]) -> Command:
        def run(*, local: bool = False, **given: Any) -> None:
            flags = Flags(**{name: given.pop(name) for name in names})
            if local and flags.scope == "user":
                raise UsageError("-l and --scope user contradict each other.")
            if local:
                flags = flags._replace(scope="project")
            function(flags=flags, **given)

        own = command_of(function)
        return Command(own.help, own.parameters + shared, run)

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
