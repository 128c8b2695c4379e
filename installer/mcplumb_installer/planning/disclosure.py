"""What the user must be shown before they approve an entry or a step."""

import contextlib
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.planning.describing import Fact, describe, secrets_received
from mcplumb_installer.planning.step import Approval, Pin, Plan, Step
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.choices import reinstated
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.secrets.masks import MASK
from mcplumb_installer.secrets.shapes import shape_of
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust
from mcplumb_installer.values import Ref, Value

_HERE = "\0"  # Where the value in question stands in a command line.
# These run their first operand, whatever flags that they do not know stand before it.
_RUNNERS = r"(?:npx|bunx|uvx|dlx|run|exec|eval|env|node|deno|bun|python[\d.]*|ruby|perl|\w{0,3}sh)(?:\.\w+)?"
_AS_OPERAND = rf"(?:^|[\s/\\;&|]){_RUNNERS}(?:\s++-\S++)*+\s++{_HERE}"
_BEFORE_A_SCRIPT = r"(?i)-[a-z]{0,3}c|-e|--eval|--call|/c|/k|-command"


class Disclosure(NamedTuple):
    """A server as it is put to the user."""

    server: Server
    secrets: Sequence[str] = ()  # The names of the stored ones that it would be given.
    earlier: Sequence[Fact] = ()  # The entry that it takes the place of, as `describe` has it.


def of_entry(host: Host, entry: Entry) -> Disclosure:
    """The disclosure of an entry in a project's file, which anybody may have written."""
    assert entry.server
    return Disclosure(entry.server, _received(host, entry.owner, entry.server), _last_approved(host, entry.name))


def is_new_to_the_user(step: Step) -> bool:
    """Whether it has a server to show whole. A sync copies only what the user has written or approved already."""
    return step.server is not None and step.subject is None


def to_be_shown(steps: Sequence[Step]) -> list[list[Step]]:
    """The steps whose servers are new to the user. Those that would show the very same stand together."""
    by_name: dict[str, list[list[Step]]] = {}
    for step in filter(is_new_to_the_user, steps):
        groups = by_name.setdefault(step.name, [])
        for group in groups:
            if (group[0].server, _owner(group[0])) == (step.server, _owner(step)):
                group.append(step)
                break
        else:
            groups.append([step])
    return [group for name in sorted(by_name) for group in by_name[name]]


def of_step(host: Host, step: Step) -> Disclosure:
    """The disclosure of the server that a step writes."""
    assert step.server
    owner = _owner(step)

    # A server from the user's own files may have their secrets written out in it.
    bare, secrets = extract_secrets(step.name, step.server)
    shown = with_code_shown(bare, secrets)
    shown = reinstated(shown, dict.fromkeys(secrets, MASK))

    earlier: Sequence[Fact] = ()
    if owner and step.action in ("replace", "update"):
        scope: Scope = "user" if owner == host.owner("user", owner.name) else "project"
        installed = CANONICAL.find(host, scope, owner.name)
        if installed and installed.server:
            earlier = describe(installed.server)
    return Disclosure(shown, _received(host, owner, step.server), earlier)


def with_code_shown(bare: Server, extracted: Mapping[str, str]) -> Server:
    """A server with those of its extracted secrets put back that might be run. Storing one must not hide it."""
    code = {variable: text for variable, text in extracted.items() if _might_be_run(bare, Ref(variable), text)}
    return reinstated(bare, code)


def note_approvals(host: Host, plan: Plan, marks: Collection[str]) -> None:
    """Write in each of these new approvals what it is for, so that a later change to the entry can be shown."""
    for step in plan.ready:
        own = [each.fingerprint for each in step.effects_of(Approval) if each.fingerprint in marks]
        if own and step.server:
            note = [str(host.root), step.name, describe(step.server)]
            (trust.folder(host) / own[0]).write_text(json.dumps(note), encoding="utf-8")


def _owner(step: Step) -> Owner | None:
    owners = [*(pin.owner for pin in step.effects_of(Pin)), *(trial.owner for trial in step.trials)]
    return owners[0] if owners else None


def _last_approved(host: Host, name: str) -> list[Fact]:
    for path in sorted(trust.folder(host).glob("*"), key=lambda path: path.stat().st_mtime_ns, reverse=True):
        with contextlib.suppress(ValueError):  # Many approvals are empty files.
            root, approved_name, facts = json.loads(path.read_bytes())
            if (root, approved_name) == (str(host.root), name):
                return [Fact(*fact) for fact in facts]
    return []


def _received(host: Host, owner: Owner | None, server: Server) -> list[str]:
    if owner is None:
        return []
    stored = {*store.items_of(host, owner), *store.items_of(host, store.saved_environment(owner))}
    return secrets_received(server, stored)


def _might_be_run(server: Server, ref: Ref, text: str) -> bool:
    """Whether the text that `ref` stands for could be code: a runner's operand, or part of a script."""
    words = [_marked(word, ref) for word in (server.command, *server.args)]
    is_in_command = any(_HERE in word for word in words)
    if is_in_command and server.origin:  # The user's answers are references already, so a registry wrote this.
        return True
    if re.search(_AS_OPERAND, " ".join(words)):
        return True

    is_one_word = re.fullmatch(r"[\w+/=.~@:!#%^*-]+", text) is not None
    for script in _scripts(words):
        reuses_values = re.search("[$%`]", script) is not None
        if _HERE in script and (reuses_values or not is_one_word):
            return True
        names = [name for name, content in server.env.items() if ref in content]
        if any(name in script for name in names) and shape_of(text) not in ("hex", "random"):
            return True
    return False


def _scripts(words: Sequence[str]) -> Iterator[str]:
    for flag, word in pairwise(words):
        is_variable = flag == "-e" and re.match(r"\w+(?:=|$)", word)  # Docker's -e, and not Node's.
        if re.fullmatch(_BEFORE_A_SCRIPT, flag) and not is_variable:
            yield word


def _marked(text: Value, ref: Ref) -> str:
    pieces = []
    for part in text:
        if part == ref:
            pieces.append(_HERE)
        else:
            pieces.append(part if isinstance(part, str) else part.variable)
    return "".join(pieces)
