"""The commands of other installers. Taken for a server's own, they would be run, and would write to clients' files."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.locking.runners import read_run
from mcplumb_installer.shell import program_name
from mcplumb_installer.sources.add_lines import Arguments
from mcplumb_installer.sources.documents import lone_entry
from mcplumb_installer.sources.reading import Reading


class Installer(NamedTuple):
    """Another tool that installs servers, as its command line is recognised."""

    title: str
    programs: tuple[str, ...]  # Its package's names, and its command's.
    verbs: tuple[tuple[str, ...], ...]
    registry: str  # Whose id it is, when it is given neither an address nor a command.


_INSTALLERS = (
    Installer(
        "Smithery", ("@smithery/cli", "smithery"), (("install",), ("mcp", "add"), ("mcp", "install")), "smithery"
    ),
    Installer("add-mcp", ("add-mcp",), ((),), "npm"),
    Installer("install-mcp", ("install-mcp",), ((),), "npm"),
)
# These say where the entry goes, or are for the installer's own account.
_PASSED_OPTIONS = ("-c", "--client", "-a", "--agent", "--key", "--profile", "--oauth", "--id", "--namespace")
_PASSED_FLAGS = ("-y", "--yes", "--all", "--local", "--verbose", "--force")


def installer_of(words: Sequence[str]) -> tuple[Installer, Sequence[str]] | None:
    """The installer that a command runs, and what follows its verb."""
    run = read_run(words)
    if run:
        program, rest = run.package.name, words[run.arguments_at :]
    else:
        program, rest = program_name(words[0]), words[1:]
    for installer in _INSTALLERS:
        for verb in installer.verbs:
            if program in installer.programs and tuple(rest[: len(verb)]) == verb and rest:
                return installer, rest[len(verb) :]
    return None


def read(host: Host, installer: Installer, words: Sequence[str]) -> Reading:
    """The entry or the listing that an installer's command would install. `words` are those after the verb."""
    form = f"{installer.title}'s install line"
    try:
        own, others = _take_own_options(words)
        arguments = Arguments(others)
        if len(arguments.operands) != 1:
            raise Error("it does not name one server", "Paste the whole command.")
        settings = _settings(own.get("--config", "{}"))
    except Error as error:
        raise Error(f"That looks like {form}, but {error.message}.", error.hint) from None

    (target,) = arguments.operands
    name = own.get("--name") or own.get("-n", "")
    if re.match(r"https?://", target):
        return Reading(form, lone_entry(host, name, arguments.fields | {"url": target}))
    if installer.registry == "smithery":
        return Reading(form, listing=f"smithery:{target.removeprefix('@')}", settings=settings)
    command = target if " " in target else f"npx -y {target}"
    return Reading(form, lone_entry(host, name, arguments.fields | {"command": command}))


def _take_own_options(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    own: dict[str, str] = {}
    others = []
    remaining = iter(words)
    for word in remaining:
        option, equals, attached = word.partition("=")
        if option in (*_PASSED_OPTIONS, "--config", "--name", "-n"):
            own[option] = attached if equals else next(remaining, "")
        elif option not in _PASSED_FLAGS:
            others.append(word)
    return own, others


def _settings(text: str) -> dict[str, str]:
    try:
        config: Any = json.loads(text)
        if isinstance(config, str):  # Smithery's site once encoded it twice.
            config = json.loads(config)
        return {key: item if isinstance(item, str) else json.dumps(item) for key, item in config.items()}
    except (ValueError, AttributeError, RecursionError):
        raise Error("its --config is not a JSON object", "Take that out, and mcplumb asks for the settings.") from None
