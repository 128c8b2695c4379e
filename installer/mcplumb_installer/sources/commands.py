"""Lines for a shell: a server's own command, or another tool's command that would install one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mcplumb_installer.errors import BadSyntax, Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.locking.runners import read_run
from mcplumb_installer.notation import NAME
from mcplumb_installer.shell import commands_in, program_name, take_variables, without_prompt
from mcplumb_installer.sources import add_lines, installers
from mcplumb_installer.sources.documents import lone_entry
from mcplumb_installer.sources.programs import starts_a_server
from mcplumb_installer.sources.reading import Reading

MAX_LINES = 10_000  # In which a command is looked for.

_SETS_VARIABLE = rf"(?:(?:env|export|set) +\"?)?{NAME}=|(?i:\$env:)|cd +\S"
# These fetch or build a program, and start no server.
_PREPARATION = (
    r"(?:sudo +)?(?:(?:npm|pnpm|yarn|bun|pip3?|pipx|uv(?: +pip| +tool)?|python3? +-m +pip|brew|cargo|go|dotnet +tool)"
    r" +(?:install|i|add|sync|venv|build)|python3? +-m +venv|git +clone|docker +(?:pull|build)|curl +-\S+|wget)(?: |$)"
)


class _Command(NamedTuple):
    """One command, with what the lines before it have set up."""

    words: list[str]
    variables: dict[str, str]
    folder: str


def has_installing_line(text: str) -> bool:
    """Whether any command in the text `installs_a_server`."""
    return any(installs_a_server(words) for words in _rough_commands(text))


def has_server_command(text: str) -> bool:
    """Whether any command in the text starts a server, or its only command might."""
    commands = list(_rough_commands(text))
    if any(map(_is_server_command, commands)):
        return True
    return len(commands) == 1 and _is_some_command(commands[0], text.strip())


def is_command(words: Sequence[str]) -> bool:
    """Whether words that a shell has already taken apart are a server's command or an add line."""
    words = take_variables(words)[1]
    return bool(words) and (installs_a_server(words) or _is_server_command(words))


def installs_a_server(words: Sequence[str]) -> bool:
    """Whether a command is a client's add line or another installer's."""
    return bool(add_lines.add_line_of(words) or installers.installer_of(words))


def refuse_preparation(text: str, source: str) -> None:
    """Raise if text that has no server's command has one that fetches or builds a program."""
    if any(re.match(_PREPARATION, " ".join(words)) for words in _rough_commands(text)):
        raise UsageError(
            f"{source} looks like a command that fetches or builds a program, and starts no server.",
            "Paste the part that configures a client, or name the package: npm:NAME, pypi:NAME or oci:IMAGE.",
        )


def read(host: Host, text: str, source: str) -> Reading:
    """The servers that the text's commands would install or start. The prose before them is skipped."""
    lines = text.split("\n")
    start = next((number for number, line in enumerate(lines) if _begins_instructions(line)), 0)
    try:
        commands = commands_in("\n".join(lines[start:]))
    except BadSyntax as fault:
        raise Error(
            f"{source} looks like a command, but {fault.message} (line {start + fault.line}).", fault.hint
        ) from None

    readings, unused = _read_commands(host, commands)
    if not readings:
        raise Error(f"{source} looks like a command, but names no program.", "Paste the whole command.")
    reading = _joined(readings)._replace(was_typed=True)
    if unused or any(re.match(_PREPARATION, without_prompt(line)) for line in lines[:start]):
        return reading._replace(notes=[*reading.notes, "The other commands in it are not run."])
    return reading


def _read_commands(host: Host, script: Sequence[list[str]]) -> tuple[list[Reading], bool]:
    """What a script's commands would install or start, and whether any of them does something else."""
    commands = list(_commands_of(script))
    if not commands:
        return [], False

    installing = [command for command in commands if installs_a_server(command.words)]
    if installing:
        return [_read_installing(host, command) for command in installing], len(commands) > len(installing)

    # Several commands are variants of one, and a README gives the plainest first.
    chosen = next((command for command in commands if _is_server_command(command.words)), commands[-1])
    return [_read_server_command(host, chosen)], len(commands) > 1


def _commands_of(script: Sequence[list[str]]) -> Iterator[_Command]:
    """The commands that run a program. The others set a variable or the folder for those that follow."""
    variables: dict[str, str] = {}
    folder = ""
    for line in script:
        own_variables, words = take_variables(line)
        if not words:
            variables |= own_variables
        elif words[0] == "cd" and len(words) == 2:
            folder = words[1]
        else:
            yield _Command(words, variables | own_variables, folder)


def _read_installing(host: Host, command: _Command) -> Reading:
    words = _with_values(command.words, command.variables)
    if found := installers.installer_of(words):
        return installers.read(host, *found)
    line = add_lines.add_line_of(words)
    assert line
    return add_lines.read(host, *line)


def _read_server_command(host: Host, command: _Command) -> Reading:
    words, variables, folder = command
    is_quoted_for_cmd = len(words) == 3 and program_name(words[0]) == "cmd" and words[1] == "/c"
    if is_quoted_for_cmd and has_server_command(words[2]):
        return read(host, words[2], "what cmd is given")
    run = read_run(words)
    if run and run.package.name == "@modelcontextprotocol/inspector":
        raise UsageError("That command opens the MCP Inspector, which is no server.", "Paste what follows its name.")
    arguments = words[run.arguments_at :] if run else words[1:]
    if arguments and arguments[0] in ("install", "init", "setup"):
        raise UsageError(
            f"That looks like a command that sets a server up, and not one that starts it: it says {arguments[0]}.",
            "Paste the README's config snippet instead. If it does start a server, use `mcp add NAME -- COMMAND...`.",
        )
    args = _without_optional(words[1:])
    if starts_a_server(words) and all(arg.startswith("-") for arg in args):
        raise UsageError(f"That looks like a command, but it gives {words[0]} nothing to run.", "Paste all of it.")
    notes = ["What it has in square brackets is optional, and is left out."] if args != words[1:] else []
    raw: dict[str, Any] = {"command": words[0], "args": args, "env": dict(variables), "cwd": folder}
    return Reading("a command", lone_entry(host, "", raw), notes=notes)


def _without_optional(words: Sequence[str]) -> list[str]:
    """The words of a usage line without its `[options]` and `[--port PORT]`."""
    kept = []
    in_brackets = False
    for word in words:
        if re.match(r"(?i)\[(-|(options|flags|args)\b)", word):
            in_brackets = True
        if not in_brackets:
            kept.append(word)
        if word.endswith("]"):
            in_brackets = False
    return kept


def _joined(readings: Sequence[Reading]) -> Reading:
    """Lines that add one name are the same server for different clients. Those that add others are more servers."""
    first = readings[0]
    if first.listing:
        if all(reading.listing == first.listing for reading in readings):
            return first
        return first._replace(notes=[*first.notes, "Only its first command was read."])
    entries = {entry.name: entry for entry in first.entries}
    for reading in readings[1:]:
        for entry in reading.entries:
            entries.setdefault(entry.name, entry)
    notes = dict.fromkeys(note for reading in readings for note in reading.notes)
    return first._replace(entries=list(entries.values()), notes=list(notes))


def _with_values(words: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """A variable that the text itself sets will not be set when a client starts the server."""
    return [re.sub(rf"\$\{{({NAME})\}}", lambda ref: variables.get(ref[1], ref[0]), word) for word in words]


def _rough_commands(text: str) -> Iterator[list[str]]:
    """The first words of each command. This is enough to know a command by, and prose cannot make it fail."""
    joined = re.sub(r"[\\`^][ \t\r]*+\n", " ", text)
    for line in joined.split("\n", MAX_LINES)[:MAX_LINES]:
        for command in re.split(r"&&|; ", without_prompt(line[:4000])):
            words = re.findall(r"""(?:"[^"]*+"|'[^']*+'|<[^<>]*+>|\S)++""", command.replace("$env:", ""))
            words = take_variables([word.strip("\"'") for word in words])[1]
            if words and not words[0].startswith("#") and words[0] != "cd":
                yield words


def _begins_instructions(line: str) -> bool:
    if re.match(_SETS_VARIABLE, without_prompt(line)):
        return True
    # A line that is continued may end before the words that it would be known by.
    completed = re.sub(r"[\\`^]\s*$", "-", line)
    return any(installs_a_server(words) or _is_server_command(words) for words in _rough_commands(completed))


def _is_server_command(words: Sequence[str]) -> bool:
    return starts_a_server(words) and not re.match(_PREPARATION, " ".join(words[:5]))


def _is_some_command(words: Sequence[str], text: str) -> bool:
    """A program that we do not know is told from a sentence by what only a command has."""
    if re.match(_PREPARATION, " ".join(words[:5])) or not re.fullmatch(r"[\w~$./\\:{} <>-]+", words[0]):
        return False
    if "://" in words[0] or re.fullmatch(r"[A-Z][a-z]*:?", words[0]):
        return False
    if without_prompt(text) != text or re.match(_SETS_VARIABLE, text):
        return True
    has_option = any(re.match(r"--?[A-Za-z]", word) for word in words[1:])
    is_program = re.match(r"[~.]*[/\\]|\w:\\|[\w-]+-mcp\b|mcp-", words[0])
    return has_option or bool(is_program and words[1:])
