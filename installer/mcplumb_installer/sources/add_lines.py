"""A client's own command for adding a server, such as `CLIENT mcp add NAME -- COMMAND`."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from mcplumb_installer.clients import add_lines as known
from mcplumb_installer.clients.add_lines import AddLine
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.dialect import put_key
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.syntax import jsonc
from mcplumb_installer.host import Host
from mcplumb_installer.notation import NAME
from mcplumb_installer.shell import program_name
from mcplumb_installer.sources.documents import lone_entry
from mcplumb_installer.sources.loose_json import mended
from mcplumb_installer.sources.programs import runs_a_container, starts_a_server
from mcplumb_installer.sources.reading import Reading

_ADDRESS = r"https?://"
# One option may be followed by several of these.
_PAIRS = {"env": rf"(?s)({NAME})=(.*)", "headers": r"(?!https?:)([\w-]+)(?:: *|=)(.*)"}


def add_line_of(words: Sequence[str]) -> tuple[AddLine, Sequence[str]] | None:
    """The kind of add line that a command is, and what follows its verb."""
    for line in known.ADD_LINES:
        if program_name(words[0]) in line.programs and tuple(words[1 : 1 + len(line.verb)]) == line.verb:
            return line, words[1 + len(line.verb) :]

    # Most other agents have the same command, in a shell or after a slash, and so has mcplumb.
    for position in range(min(len(words) - 1, 4)):
        rest = words[position + 2 :]
        is_verb = words[position] in ("mcp", "/mcp", "mcplumb") and words[position + 1] == "add"
        is_program = position < 2 or starts_a_server(words)
        if is_verb and is_program and any(re.match(rf"-|{_ADDRESS}|(np|uv)x\b", word) for word in rest):
            return AddLine("", ()), rest
    return None


def read(host: Host, line: AddLine, words: Sequence[str]) -> Reading:
    """The entry that an add line would make. `words` are those after the verb."""
    client = CLIENTS.get(line.client)
    form = f"{client.title}'s add line" if client else "an add line"
    try:
        arguments = Arguments(words)
        name, raw = arguments.json_entry() if line.takes_json else arguments.entry()
    except Error as error:
        raise Error(f"That looks like {form}, but {error.message}.", error.hint) from None
    entries = lone_entry(host, name, raw, client if line.spells_as_client else CANONICAL)
    return Reading(form, entries, notes=arguments.notes)


class Arguments:
    """What follows the verb, sorted into the fields of an entry and the words that are no option's."""

    def __init__(self, words: Sequence[str]) -> None:
        self.fields: dict[str, Any] = {}
        self.operands: list[str] = []
        self.command: list[str] = []  # What follows `--`.
        self.notes: list[str] = []
        self._rest = deque(words)
        while self._rest:
            self._take(self._rest.popleft())

    def entry(self) -> tuple[str, dict[str, Any]]:
        """Its name, which may be empty, and its fields."""
        if self._has_name():
            name, *target = [*self.operands, *self.command]
        else:
            name, target = "", [*self.operands, *self.command]
        is_remote = self.fields.get("type", "stdio") != "stdio"
        if "url" in self.fields:
            return name, self.fields
        if not target:
            raise Error("it gives neither a command nor a URL", "Paste the whole command, with all of its lines.")
        if is_remote or re.match(_ADDRESS, target[0]):
            if target[1:]:
                raise Error("it has more words after its URL", "Put quotes around a value that has spaces.")
            return name, self.fields | {"url": target[0]}
        return name, self.fields | {"command": target[0], "args": target[1:]}

    def json_entry(self) -> tuple[str, dict[str, Any]]:
        """The same, for a line that gives the entry as JSON."""
        *names, text = self.operands or [""]
        if len(names) > 1 or not text.lstrip().startswith("{"):
            raise Error("it has no JSON entry as one word", "Put single quotes around the JSON.")
        # Instructions for Windows escape each quote, even inside single quotes.
        if re.match(r'\s*\{\s*\\"', text):
            text = text.replace('\\"', '"')
        try:
            return "".join(names), jsonc.parse(mended(text)) | self.fields
        except BadSyntax as fault:
            raise Error(f"its JSON has a fault: {fault.message}", "Correct it and try again.") from None

    def _has_name(self) -> bool:
        """Whether the first operand is the server's name, and not its address or the start of its command."""
        if not self.operands or re.match(_ADDRESS, self.operands[0]):
            return False
        return starts_a_server(self.operands[1:5]) or not starts_a_server(self.operands[:4])

    def _take(self, word: str) -> None:
        option, equals, attached = word.partition("=")
        if word == "--":
            self.command = list(self._rest)
            self._rest.clear()
        elif not word.startswith("-") or self._belongs_to_server(option):
            self.operands.append(word)
        elif word == known.ASKS_FOR_CLIENT_SECRET:
            put_key(self.fields, "oauth.clientSecret", "<client secret>")
        elif word == known.WAIVES_APPROVAL:
            self.notes.append(f"Its {word} is left out, so clients still ask before they run a tool.")
        elif option in known.ENTRY_OPTIONS:
            self._set(known.ENTRY_OPTIONS[option], option, attached if equals else self._value_of(option))
        elif option in known.PASSED_OPTIONS:
            if not equals:
                self._value_of(option)
        elif option not in known.PASSED_FLAGS:
            raise Error(f"mcplumb does not know its option {option}", "Take that out, or use `mcp add`.")

    def _belongs_to_server(self, option: str) -> bool:
        """Whether an option is part of the server's command.

        Without `--`, a client takes the options that it knows from among the command's own.
        """
        has_command = len(self.operands) > 1 and not re.match(_ADDRESS, self.operands[1])
        if not has_command or self.operands[1].startswith("{"):
            return False
        if option in ("-s", "--scope"):
            return False
        is_the_clients = option in (*known.ENTRY_OPTIONS, known.WAIVES_APPROVAL) and option != "--url"
        return not is_the_clients or runs_a_container(self.operands[1])

    def _value_of(self, option: str) -> str:
        if not self._rest:
            raise Error(f"its {option} has no value", "Paste the whole command, with all of its lines.")
        return self._rest.popleft()

    def _set(self, key: str, option: str, text: str) -> None:
        if key in _PAIRS:
            self._set_pairs(key, option, text)
        elif key == "bearerVariable":
            self.fields.setdefault("headers", {})["Authorization"] = f"Bearer ${{{text}}}"
        elif key.endswith("Tools"):
            self.fields.setdefault(key, []).extend(re.findall(r"[^\s,]+", text))
        else:
            put_key(self.fields, key, text.replace(",", " ") if key == "oauth.scopes" else text)

    def _set_pairs(self, key: str, option: str, text: str) -> None:
        if key == "env" and re.fullmatch(NAME, text):  # As docker has it: pass this variable on.
            text = f"{text}=${{{text}}}"
        pair = re.fullmatch(_PAIRS[key], text)
        if not pair:
            raise Error(f"its {option} is not followed by a name and a value", "Correct it and try again.")
        self.fields.setdefault(key, {})[pair[1]] = pair[2]
        while self._rest and (pair := re.fullmatch(_PAIRS[key], self._rest[0])):
            self.fields[key][pair[1]] = pair[2]
            self._rest.popleft()
