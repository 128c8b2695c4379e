"""The command that repeats an installation, fit to show and to share."""

from collections.abc import Iterable, Sequence
from itertools import chain

from mcplumb_installer.clients.client import Client
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.shells import POSIX, Shell
from mcplumb_installer.values import HOME, Ref, Value, references, variable_name
from mcplumb_registry.listing.listing import Answers, Listing
from mcplumb_registry.receipt import Receipt


def one_liner(
    id: str,
    listing: Listing,
    answers: Answers,
    *,
    scope: str,
    name: str,
    clients: Sequence[Client] = (),
    shell: Shell = POSIX,
) -> str:
    """The `mcp install` line for these answers.

    A reference to a variable stands in for each answer that was withheld from the entry, in whole or part.
    """
    recorded = Receipt.of(listing.configure(answers).server).answers
    words = ["mcp", "install", id]
    for setting in listing.settings_for(answers):
        given = answers.get(setting.key, ())
        if given and _was_withheld(given, setting.own(recorded)):
            given = [(Ref(variable_name(setting.key)),)]
        for answer in given:
            words += ["--set", f"{setting.key}={canonical_text(answer)}"]
    if name != listing.name:
        words += ["--name", name]
    words += ["--scope", scope]
    for client in clients:
        words += ["--client", client.id]
    return shell.join(words)


def _was_withheld(given: Sequence[Value], recorded: Answers) -> bool:
    """Whether the receipt has a reference that the user did not write, other than the one for `~`."""
    added = _references(chain.from_iterable(recorded.values())) - _references(given)
    return bool(added - {HOME})


def _references(answers: Iterable[Value]) -> set[Ref]:
    return {ref for answer in answers for ref in references(answer)}
