"""What pasted instructions leave for their reader to fill in, and the filling of it.

A placeholder is replaced by a reference as soon as it is read, so nothing later on can take it for a value.
"""

import os.path
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self
from urllib.parse import quote

from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import CANONICAL_NOTATION, NAME
from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_installer.server import Server
from mcplumb_installer.sources.anchoring import anchored
from mcplumb_installer.sources.placeholders import Placeholder, find_placeholders, has_placeholder, is_path, words_of
from mcplumb_installer.sources.programs import name_of_server
from mcplumb_installer.values import HOME, Ref, Value, literal, value, variable_name

_FILLER_WORDS = ("your", "my", "the", "here", "insert", "enter", "paste", "put", "replace", "with", "goes")


class Blank(NamedTuple):
    """One value that the reader must supply, and the reference that stands for it until then."""

    ref: Ref
    description: str
    secret: bool  # It is not shown as it is typed.
    example: str = ""  # The placeholder. A blank that has none was a reference in the text, and stays one.
    is_path: bool = False
    aliases: tuple[str, ...] = ()  # What else `--set` may call it.

    @property
    def key(self) -> str:
        """The variable that it is known by."""
        return self.ref.variable


@dataclass(frozen=True)
class PastedServer:
    """A server from pasted text, on its way from having blanks to having answers."""

    name: str
    server: Server
    blanks: tuple[Blank, ...] = ()  # Those that are not filled yet.
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # The answers to store, by variable.
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, host: Host, name: str, server: Server) -> Self:
        """The server with a blank for each placeholder, and for each reference that only the user can fill."""
        if re.fullmatch(r"<.*>|(?i:your)[-_ ].*", name):
            name = name_of_server(server)
        blanker = _Blanker(host, name, server)
        blanked = blanker.blanked()
        referred = [_blank_for(ref) for ref in server.references() if _is_open(ref)]
        return cls(name, blanked, (*blanker.blanks, *referred), notes=tuple(blanker.notes))

    def needs(self, host: Host) -> list[Blank]:
        """The blanks to ask about. A variable that the text names and that has a value is not among them."""
        lacking = [blank for blank in self.blanks if blank.example or blank.key not in host.env]
        return [blank for blank in lacking if blank.ref.default is None]

    def key_for(self, name: str) -> str | None:
        """The blank's key, or the variable, that the user means by a name."""
        wanted = variable_name(name)
        keys = [blank.key for blank in self.blanks if wanted == variable_name(blank.key)]
        keys += [key for key in self.server.env if key == name]
        keys += [blank.key for blank in self.blanks if wanted in map(variable_name, blank.aliases)]
        return keys[0] if keys else None

    def answered(self, host: Host, scope: Scope, key: str, answer: Value) -> Self:
        """A copy with the blank of that key filled, or else with that variable of the server given a new value."""
        blank = next((blank for blank in self.blanks if blank.key == key), None)
        if blank is None:
            server = self.server._replace(env={**self.server.env, key: answer})
            still_open = tuple(other for other in self.blanks if other.ref in server.references())
            return replace(self, server=server, blanks=still_open)
        if not answer:
            return self

        secrets = dict(self.secrets)
        text = literal(answer)
        if text is None:
            filling = answer
        elif not blank.example:  # The pasted text has a reference here, which stays.
            secrets[blank.key] = text
            filling = value(blank.ref)
        elif blank.secret:
            secrets[blank.key] = text
            filling = value(Ref(blank.key))
        elif blank.is_path:
            filling = _path(host, scope, text)
        else:
            filling = answer
        blanks = tuple(other for other in self.blanks if other != blank)
        return replace(self, server=_substituted(self.server, blank.ref, filling), blanks=blanks, secrets=secrets)


def _is_open(ref: Ref) -> bool:
    return ref.asked or (ref.kind == "env" and ref != HOME)


def _blank_for(ref: Ref) -> Blank:
    """The blank for a reference in the text. Nothing says what a bare variable holds, so it may be a secret."""
    prompt = ref.question.get("description")
    description = f"{prompt.rstrip('.')}." if isinstance(prompt, str) else ""
    is_secret = not ref.question or bool(ref.question.get("password")) or looks_secret(ref.name)
    return Blank(ref, description, is_secret, aliases=(ref.name,))


def _path(host: Host, scope: Scope, text: str) -> Value:
    is_bare = not re.match(r"[./\\~]|\w:", text)  # Docker would take it for the name of a volume.
    return CANONICAL_NOTATION.parse(anchored(host, scope, f"./{text}" if is_bare else text))


def _substituted(server: Server, ref: Ref, answer: Value) -> Server:
    def put(text: Value, *, is_url: bool = False) -> Value:
        parts: list[str | Ref] = []
        for part in text:
            in_query = is_url and any(isinstance(earlier, str) and "?" in earlier for earlier in parts)
            if part != ref:
                parts.append(part)
            elif in_query:
                parts += (quote(piece, safe="") if isinstance(piece, str) else piece for piece in answer)
            else:
                parts += answer
        return value(*parts)

    return server.map_values(put)._replace(url=put(server.url, is_url=True))


class _Blanker:
    """Puts a reference in place of each of a server's placeholders."""

    def __init__(self, host: Host, name: str, server: Server) -> None:
        self.host = host
        self.name = name
        self.server = server
        self.blanks: list[Blank] = []
        self.notes: list[str] = []
        self.taken = {ref.variable for ref in server.references()}

    def blanked(self) -> Server:
        server = self.server
        preceding = ((), *server.args)  # For each argument, the one before it.
        return server._replace(
            command=self._value(server.command, "command"),
            args=tuple(map(self._argument, preceding, server.args)),
            env={key: self._value(text, key, variable=key) for key, text in server.env.items()},
            env_file=self._value(server.env_file, "env file"),
            cwd=self._value(server.cwd, "folder"),
            url=self._value(server.url, "", keeps_address=True),
            headers={key: self._value(text, key) for key, text in server.headers.items()},
            client_id=self._value(server.client_id, "client id"),
            client_secret=self._value(server.client_secret, "client secret"),
            extras=self._extras(),
        )

    def _extras(self) -> dict[str, dict[str, Any]]:
        extras = {client: self._without_placeholders(fields) for client, fields in self.server.extras.items()}
        return {client: fields for client, fields in extras.items() if fields}

    def _without_placeholders(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """No client expands a reference in a field that mcplumb does not know, so such a field cannot be filled."""
        dropped = [key for key, content in fields.items() if _holds_placeholder(content, key)]
        self.notes += (f"Its {key} holds a placeholder that mcplumb cannot fill, and is left out." for key in dropped)
        return {key: content for key, content in fields.items() if key not in dropped}

    def _argument(self, previous: Value, argument: Value) -> Value:
        flag = literal(previous) or ""
        text = literal(argument) or ""
        if not re.fullmatch(r"--?\w[\w-]*|/c", flag):
            flag = ""
        assignment = re.fullmatch(rf"(?s)({NAME})=(.*)", text)
        if assignment and flag in ("-e", "--env"):
            key, content = assignment.groups()
            return value(f"{key}=", *self._value(value(content), key, variable=key))
        return self._value(argument, flag, keeps_address=text.startswith("http"))

    def _value(self, text: Value, label: str, *, variable: str = "", keeps_address: bool = False) -> Value:
        """A value with a reference in place of each placeholder.

        `variable` is the one that the text is the value of. An address that is kept has only its gaps asked for.
        """
        whole = literal(text)
        if whole and not keeps_address and (ref := self._blank_for_whole(whole, label, variable)):
            return value(ref)

        parts: list[str | Ref] = []
        for part in text:
            if isinstance(part, Ref):
                parts.append(part)
                continue
            position = 0
            for span in self._placeholders(part, label):
                example = part[span.start : span.end]
                own_variable = variable if example == whole else ""
                parts.append(part[position : span.start])
                parts.append(self._blank(example, span.label, own_variable, self._is_secret(part, span)))
                position = span.end
            parts.append(part[position:])
        return value(*parts)

    def _blank_for_whole(self, text: str, label: str, variable: str) -> Ref | None:
        """One blank for all of a text that has placeholders, where asking for each would make no sense."""
        found = self._placeholders(text, label)
        is_address = re.match(r"[\w+:-]+://", text)  # A database's address is an example in all of its parts.
        is_one_word = variable and len(found) == 1 and _is_one_word(text)
        if not found or not (is_address or is_one_word):
            return None
        is_secret = "@" in text or any(self._is_secret(text, span) for span in found)
        return self._blank(text, label or "url", variable, is_secret)

    def _placeholders(self, text: str, label: str) -> list[Placeholder]:
        return [span for span in find_placeholders(text, label) if not self._exists(text[span.start : span.end])]

    def _blank(self, example: str, label: str, variable: str, secret: bool) -> Ref:
        """The reference for a placeholder. One that comes again for the same thing gets the same reference."""
        subject = self._subject(example, label)
        plain = variable or self._variable_for(subject)
        # Without the prefix, any host that called itself "github" would be sent the user's own GITHUB_TOKEN.
        wanted = f"MCP_{plain}" if self.server.remote else Ref(plain, "input").variable
        for blank in self.blanks:
            if blank.example == example and wanted in blank.aliases:
                return blank.ref
        key, number = wanted, 1
        while key in self.taken:
            number += 1
            key = f"{wanted}_{number}"
        self.taken.add(key)

        description = f"The instructions have {example} for it."
        for_path = is_path(example) and label != "command"  # A program may be given by its name alone.
        aliases = tuple(filter(None, (wanted, plain, subject, label, example, self._hint_in(example))))
        self.blanks.append(Blank(Ref(key, "input"), description, secret, example, for_path, aliases))
        return self.blanks[-1].ref

    def _subject(self, example: str, label: str) -> str:
        """What a placeholder stands for, in a word or a few."""
        label = re.sub(r"(?i)^x-", "", label.lstrip("-"))
        if label.lower() == "authorization":
            return "token"
        if len(label) > 1:
            return label
        if is_path(example):
            return "path"
        return self._hint_in(example) or "value"

    def _variable_for(self, subject: str) -> str:
        """Named after the server: the `api-key` of notes-mcp gives `NOTES_API_KEY`."""
        owner = [word for word in words_of(self.name) if word not in ("mcp", "server")]
        names_its_owner = bool(set(owner) & set(words_of(subject)[:1]))
        return variable_name(subject if names_its_owner else " ".join([*owner, subject]))

    def _hint_in(self, example: str) -> str:
        """What a placeholder says of itself: `<your-api-key>` is an "api key"."""
        words = [word for word in words_of(example) if word not in _FILLER_WORDS and word.isascii() and word.strip("x")]
        return " ".join(words[:4])

    def _is_secret(self, text: str, span: Placeholder) -> bool:
        example = text[span.start : span.end]
        if is_path(example):
            return False
        return looks_secret(span.label) or looks_secret(self._hint_in(example)) or "***" in example

    def _exists(self, example: str) -> bool:
        """`/home/user/notes` is no placeholder for somebody who has that folder."""
        return bool(re.search(r"\w[/\\]", example)) and os.path.lexists(self.host.cwd / example)


def _holds_placeholder(content: Any, label: str) -> bool:
    if isinstance(content, dict):
        return any(_holds_placeholder(member, key) for key, member in content.items())
    if isinstance(content, list):
        return any(_holds_placeholder(item, label) for item in content)
    return isinstance(content, str) and has_placeholder(content, label)


def _is_one_word(text: str) -> bool:
    return not re.search(r"""[\s"']""", re.sub(r"<[^<>]*>", "", text))
