"""A local server's entry, from a literal command or a `stdioFunction`."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from mcplumb_installer.errors import Error
from mcplumb_installer.server import Server
from mcplumb_installer.sources.placeholders import has_placeholder
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry.listing.listing import Config
from mcplumb_registry.listing.setting import Setting, as_text
from mcplumb_registry.providers.smithery import arrow
from mcplumb_registry.providers.smithery.body import Connection
from mcplumb_registry.providers.smithery.function import launch

_AUTHORS_HOME = re.compile(r"(/Users|/home|\w:\\Users)[/\\]", re.IGNORECASE)
_INTERPRETER = re.compile(r"node|bun|deno|tsx|ts-node|python[\d.]*|java|ruby|php|sh|bash")
_SCRIPT = re.compile(r"[^-].*\.([cm]?[jt]s|py|jar|rb|php|sh)")
_PROJECT_TOOLS = ("uv", "npm", "pnpm", "yarn", "bun", "cargo", "poetry")
_FOLDER_OPTIONS = ("--directory", "--project", "--prefix", "--cwd")
_ANSWER = "…"  # Stands for what the user will supply.


def recipe(connection: Connection, settings: Sequence[Setting]) -> Callable[[Config], Server]:
    """What makes a local server's entry from the answers. Raises if its command could not work here."""
    if connection.command:
        server = Server(
            command=value(connection.command),
            args=tuple(value(as_text(arg)) for arg in connection.args),
            env={name: value(as_text(text)) for name, text in connection.env.items()},
        )
        _require_self_contained(server)
        return lambda _: server

    build = partial(launch, arrow.parse(connection.stdio_function), settings)
    # A trial shows what is wrong before the user is asked for anything.
    trial = Config({setting.key: [_stand_in(setting)] for setting in settings})
    _require_self_contained(build(trial))
    return build


def _stand_in(setting: Setting) -> Value:
    if setting.kind == "boolean":
        return value("true")
    return value(setting.choices[0] if setting.choices else _ANSWER)


def _require_self_contained(server: Server) -> None:
    """Refuse a command that can only work on its author's machine."""
    folder = literal(server.cwd) or ""
    words = [literal(word) or "" for word in (server.command, *server.args)]
    for word in (folder, *words):
        is_path = ("/" in word or "\\" in word) and "://" not in word
        if is_path and (_AUTHORS_HOME.match(word) or has_placeholder(word.replace(_ANSWER, "a"))):
            raise Error(f"its command has the placeholder path {word}.")
    if _ANSWER not in folder and _needs_checkout(*words):
        raise Error(f"its command, `{' '.join(words)}`, only works in a checkout of its source.")


def _needs_checkout(program: str, *args: str) -> bool:
    """Whether a command runs files of the server's source, and does not ask the user where those are."""
    if program in _PROJECT_TOOLS:
        folders = [after for arg, after in pairwise(args) if arg in _FOLDER_OPTIONS]
        if folders and folders[0]:
            return _ANSWER not in folders[0]
        if args and args[0] in ("run", "start"):
            target = args[1] if len(args) > 1 else ""
            return "--with" not in args and _ANSWER not in target
    if _INTERPRETER.fullmatch(program):
        return any(_SCRIPT.fullmatch(arg) and _ANSWER not in arg and ":" not in arg for arg in args)
    is_relative_path = "/" in program and not program.startswith("/")
    return is_relative_path and _ANSWER not in program
