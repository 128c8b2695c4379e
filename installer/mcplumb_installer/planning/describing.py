"""All that an entry will do, as labelled lines. Nothing is cut short.

`describe` is for an entry that is already the user's own, and masks its secrets. `disclose` is for one that they are
asked to approve. Whoever wrote that entry chose which of its words look like secrets, so there a mask could hide code.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from mcplumb_installer.clients.canonical import DIALECT, details_of
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.parts import parts_of, with_parts
from mcplumb_installer.secrets.detection import find_secrets, label_after
from mcplumb_installer.secrets.masks import Verbatim, hide, mask_data
from mcplumb_installer.secrets.structure import SCHEME
from mcplumb_installer.server import Server
from mcplumb_installer.values import PROJECT, Value, references, value
from mcplumb_installer.wording import listed

# The keys of a canonical entry that have lines of their own, or that do nothing. Any other is shown as it is written.
_SHOWN_APART = ("type", "command", "args", "url", "env", "headers", "headersHelper", "envFile", "cwd", "variables")
_BOOKKEEPING = ("receipt", "eitherTransport", "launcher", "unshared")
_LABELS = {"description": "about", "origin": "from"}
_WAITS = {"timeout": "for each answer", "startupTimeout": "for it to start"}  # In milliseconds.
_SIGN_IN = {
    "clientId": "as the client",
    "clientSecret": "with the secret",
    "clientMetadataUrl": "as the client described at",
    "scopes": "with the scopes",
    "callbackPort": "with a callback on port",
    "redirectUri": "with a redirect to",
    "grantType": "with the grant type",
}

_CREDENTIAL = r"[\w+=~][\w+=~.-]*"  # Neither a path, nor an option, nor more than one word.
_SCRIPT_SIGNS = r"[\s$%`(]"

Masking = Callable[[str, str], str]  # Takes a text and the name that it stands under.


class Fact(NamedTuple):
    """One labelled line about an entry."""

    label: str
    text: str


class Difference(NamedTuple):
    """The lines that only the earlier of two descriptions has, and those that only the later has."""

    gone: list[Fact]
    new: list[Fact]


def describe(server: Server) -> list[Fact]:
    """The facts of a server, with every secret masked."""
    return _facts(server, in_commands=mask_data, in_settings=mask_data)


def disclose(server: Server) -> list[Fact]:
    """The facts of a server, with every word that will be executed.

    A command is whole, even if a secret is written out in it. A credential in a variable, a header or a URL is masked
    only if it is one bare word and the entry has no script, which could run that word.
    """
    in_settings = _unmasked if _has_script(server) else _without_credentials
    return _facts(server, in_commands=_unmasked, in_settings=in_settings)


def secrets_received(server: Server, stored: Collection[str]) -> list[str]:
    """Which of the `stored` secrets the entry is given when it starts: those that it refers to."""
    return sorted({ref.variable for ref in server.references() if ref.variable in stored})


def difference(earlier: Sequence[Fact], now: Sequence[Fact]) -> Difference:
    """What has changed between two descriptions."""
    kept = set(earlier) & set(now)
    return Difference([fact for fact in earlier if fact not in kept], [fact for fact in now if fact not in kept])


def describe_part(server: Server, part: str) -> str:
    """What a server has for one part, with secrets masked."""
    if part == "enabled":
        return "on" if server.enabled else "off"
    if part == "transport":
        return server.transport
    if part not in parts_of(server):
        return "(not set)"
    without = with_parts(server, Server(), [part])
    return ", ".join(fact.text for fact in difference(describe(without), describe(server)).new) or "(set)"


def masked_entry(entry: Entry) -> Any:
    """An entry as data with its secrets masked: in canonical form, if it is a server at all."""
    return mask_data(DIALECT.write(entry.server) if entry.server else entry.raw)


def _facts(server: Server, *, in_commands: Masking, in_settings: Masking) -> list[Fact]:
    lines = [*_start(server, in_commands, in_settings), *_helpers(server, in_commands), *_others(server, in_settings)]
    return [Fact(label, Verbatim(text)) for label, text in lines]


def _start(server: Server, in_commands: Masking, in_settings: Masking) -> Iterator[tuple[str, str]]:
    if server.url:
        transport = " (SSE)" if server.transport == "sse" else ""
        yield "contacts", in_settings(_text(server.url), "") + transport
    if server.command:
        words = [_text(word) for word in (server.command, *server.args)]
        labels = map(label_after, [None, *words], words)
        yield "runs", " ".join(_quoted(in_commands(word, label)) for word, label in zip(words, labels, strict=True))
    for key, text in server.env.items():
        yield "env", f"{key}={in_settings(_text(text), key)}"
    for key, text in server.headers.items():
        yield "header", f"{key}: {in_settings(_text(text), key)}"
    if server.env_file:
        yield "env file", _text(server.env_file)
    if server.cwd:
        yield "starts in", _text(server.cwd)


def _helpers(server: Server, in_commands: Masking) -> Iterator[tuple[str, str]]:
    """What is run or read to fill the entry in."""
    for ref in server.references():
        purpose = f"(for ${{{ref.variable}}})"
        if ref.kind == "command":
            yield "runs", f"{in_commands(ref.name, '')} {purpose}"
        elif ref.kind == "file":
            yield "reads", f"{ref.name} {purpose}"
        elif ref.question.get("command"):
            yield "asks", f"{_spelled(ref.question, '', in_commands)} {purpose}"
    if server.headers_helper:
        yield "runs", f"{in_commands(server.headers_helper, '')} (for headers)"


def _others(server: Server, in_settings: Masking) -> Iterator[tuple[str, str]]:
    """Taken from the entry as it is written, so that no field can be forgotten here."""
    for key, content in DIALECT.write(server).items():
        if key == "oauth" and isinstance(content, dict):
            yield from _sign_in(content, in_settings)
        elif key == "toolExposure" and isinstance(content, dict):
            for tool, mode in content.items():
                yield "exposure", f"{_spelled(mode, tool, in_settings)} for {tool}"
        else:
            yield from _setting(key, content, in_settings)
    for key, content in details_of(server).items():
        yield from _detail(key, content, in_settings)
    # The written form leaves out an unknown field that has the name of a known one.
    for key, content in server.extras.get(DIALECT.id, {}).items():
        if key in _SHOWN_APART or key in _BOOKKEEPING:
            yield "extra", _spelled({key: content}, "", in_settings)


def _sign_in(oauth: dict[str, Any], in_settings: Masking) -> Iterator[tuple[str, str]]:
    for key, phrase in _SIGN_IN.items():
        if key in oauth:
            yield "signs in", f"{phrase} {_spelled(oauth[key], key, in_settings)}"
    if unknown := {key: content for key, content in oauth.items() if key not in _SIGN_IN}:
        yield "oauth", _spelled(unknown, "oauth", in_settings)


def _detail(key: str, content: Any, in_settings: Masking) -> Iterator[tuple[str, str]]:
    """One of the keys that the canonical file holds apart from the entry."""
    from mcplumb_installer.clients.table import CLIENTS, PROJECT_FILE_OWNER

    if key == "standIn":
        yield "also for" if content else "not for", PROJECT_FILE_OWNER.title
    elif key == "clients":
        yield "only for", listed(CLIENTS[id].title if id in CLIENTS else id for id in content)
    elif key == "askFirst":
        tools = listed("any tool" if pattern == "*" else pattern for pattern in content if not pattern.startswith("!"))
        exceptions = listed(pattern.removeprefix("!") for pattern in content if pattern.startswith("!"))
        yield "asks", f"before {tools}, but not before {exceptions}" if exceptions else f"before {tools}"
    elif key == "secrecy":  # A key that is called secret has a reference to show for it.
        if plain := [name for name, choice in content.items() if choice == "plain"]:
            yield "says", f"that there is no secret in {listed(plain)}"
    else:
        yield from _setting(key, content, in_settings)


def _setting(key: str, content: Any, in_settings: Masking) -> Iterator[tuple[str, str]]:
    if key in _WAITS and type(content) is int:
        from decimal import Decimal  # Every change loads this module, and few servers have a timeout.

        yield "waits", f"{Decimal(content) / 1000:f} s {_WAITS[key]}"
    elif key not in _SHOWN_APART and key not in _BOOKKEEPING:
        yield _LABELS.get(key, key), _spelled(content, key, in_settings)


def _spelled(content: Any, label: str, masking: Masking) -> str:
    if isinstance(content, str):
        return masking(content, label)
    return json.dumps(_masked(content, label, masking), ensure_ascii=False, default=str)


def _masked(content: Any, label: str, masking: Masking) -> Any:
    if isinstance(content, dict):
        return {key: _masked(member, str(key), masking) for key, member in content.items()}
    if isinstance(content, list):
        # It may be a command line. As one text, it is masked only by `describe`.
        return mask_data(content) if masking is mask_data else content
    return masking(content, label) if isinstance(content, str) else content


def _unmasked(text: str, label: str) -> str:
    return text


def _without_credentials(text: str, label: str) -> str:
    if re.search(r"[\s;|`(]", re.sub(f"^{SCHEME}", "", text)):  # More than a scheme and a word may be a command.
        return text
    # One that is unsure may name what is fetched or run, unless it is a parameter of a URL.
    secrets = [found for found in find_secrets(text, label) if found.sure or "?" in text[: found.start]]
    return hide(text, [found for found in secrets if re.fullmatch(_CREDENTIAL, text[found.start : found.end])])


def _has_script(server: Server) -> bool:
    """Whether anything in the command line could read a variable and act on it."""
    for word in (server.command, *server.args):
        if any(isinstance(part, str) and re.search(_SCRIPT_SIGNS, part) for part in word):
            return True
        if any(ref.name in server.env for ref in references(word)):
            return True
    return False


def _text(text: Value) -> str:
    return canonical_text(value(*("<project>" if part == PROJECT else part for part in text)))


def _quoted(word: str) -> str:
    """Only enough to show where each argument ends."""
    if not word or re.search(r"""[\s"']""", word):
        return json.dumps(word, ensure_ascii=False)
    return word
