"""Finding the program that a launch names, or the reason why it cannot start."""

import errno
import sys
from contextlib import suppress
from pathlib import Path

from mcplumb_verifier import limits
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Launch, Stdio
from mcplumb_verifier.processes.finding import find_program, is_path, search_path

_RUNTIMES = {
    "bun": "Bun",
    "bunx": "Bun",
    "deno": "Deno",
    "dnx": "the .NET SDK",
    "docker": "Docker",
    "dotnet": "the .NET SDK",
    "go": "Go",
    "java": "a Java runtime",
    "node": "Node.js",
    "npm": "Node.js",
    "npx": "Node.js",
    "pipx": "pipx",
    "pnpm": "pnpm",
    "podman": "Podman",
    "python3": "Python",
    "uv": "uv",
    "uvx": "uv",
    "yarn": "Yarn",
}
_DOWNLOADERS = {
    "bun",
    "bunx",
    "deno",
    "dnx",
    "docker",
    "go",
    "npm",
    "npx",
    "pipx",
    "pnpm",
    "podman",
    "uv",
    "uvx",
    "yarn",
}


def downloader(launch: Launch) -> str | None:
    """The program in `launch`, if any, that fetches the server on its first run."""
    if not isinstance(launch, Stdio):
        return None
    words = [launch.command]
    for wrapper_end in ("/c", "--"):  # As in `cmd /c npx` and `mcplumb exec -- npx`.
        if wrapper_end in launch.args[:-1]:
            words.append(launch.args[launch.args.index(wrapper_end) + 1])
    for word in words:
        program = Path(word).stem.lower()
        if program in _DOWNLOADERS:
            return program
    return None


def default_timeout(launch: Launch) -> float:
    """The seconds that a server gets to start. One that may first be downloaded gets more."""
    return limits.DOWNLOAD_SECONDS if downloader(launch) else limits.START_SECONDS


def locate(launch: Stdio) -> Path:
    """The program, by the launch's own PATH and directory. Raises a `Failure` that says why there is none."""
    cwd = Path(launch.cwd or "").absolute()
    if not cwd.is_dir():
        raise Failure(
            "missing-cwd",
            f"the working directory {launch.cwd} does not exist",
            "Create it, or correct the entry's cwd.",
        )
    if program := find_program(launch.command, launch.env, cwd):
        return program
    if is_path(launch.command):
        raise _nothing_to_run_at(cwd / launch.command)
    advice = _advice(launch.command, cwd, search_path(launch.env, cwd))
    raise Failure("command-not-found", f"command not found: {launch.command}", advice)


def cannot_start(launch: Stdio, error: OSError | ValueError) -> Failure:
    """Why the system would not start a program that exists."""
    if isinstance(error, ValueError):
        return Failure(
            "invalid-launch",
            "the command, an argument or a variable holds a character that no process can be given",
            "Remove any NUL character, and any `=` from the name of a variable.",
        )
    if error.errno in (errno.ENOENT, errno.ENOEXEC):
        return Failure(
            "cannot-start",
            f"{launch.command} exists, but its interpreter is missing or it was built for another system",
            "Check its `#!` line, or name the interpreter as the command.",
        )
    return Failure(
        "cannot-start", f"cannot start {launch.command}: {error.strerror}", "Run the command in a terminal to see more."
    )


def _nothing_to_run_at(path: Path) -> Failure:
    if not path.exists():
        hint = _near_miss(path.name, [path.parent]) or "Correct the path."
        return Failure("command-not-found", f"command not found: {path}", hint)
    hint = "Make it one with `chmod +x`, or name its interpreter as the command."
    if sys.platform == "win32":
        hint = "Name its interpreter, such as `node` or `python`, as the command."
    return Failure("not-executable", f"{path} is not an executable file", hint)


def _advice(command: str, cwd: Path, folders: list[Path]) -> str:
    if runtime := _RUNTIMES.get(command):
        return f"Install {runtime}, which provides `{command}`, or add its folder to PATH."
    if " " in command.strip():
        return "Give the program alone as the command, and the rest as its arguments."
    if (cwd / command).is_file() or find_program(f"./{command}", cwd=cwd):
        return f"Did you mean `./{command}`?"
    return _near_miss(command, folders, *_RUNTIMES) or "Install it, or give its full path."


def _near_miss(command: str, folders: list[Path], *known: str) -> str:
    import difflib  # Here, as a check that succeeds has no use for it.

    names = set(known)
    for folder in folders:
        with suppress(OSError):
            # On Windows, `python.exe` is typed without its ending.
            names.update(path.stem if sys.platform == "win32" else path.name for path in folder.iterdir())
    # Swapped letters leave a short name with too little in common for difflib.
    swapped = [name for name in sorted(names) if sorted(name) == sorted(command) and name != command]
    matches = swapped or difflib.get_close_matches(command, names - {command}, n=1, cutoff=0.75)
    return f"Did you mean `{matches[0]}`?" if matches else ""
