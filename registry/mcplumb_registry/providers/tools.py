"""Run one of the user's package tools, such as npm, uv, docker or cargo."""

import subprocess
from pathlib import Path

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.secrets.masks import mask
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.processes.command import command_for

LOOKUP_SECONDS = 120

_SOURCES = {
    "npm": "Node.js, from https://nodejs.org",
    "uv": "uv, from https://docs.astral.sh/uv",
    "docker": "Docker, from https://docs.docker.com/get-docker",
    "cargo": "Rust, from https://rustup.rs",
}


def run(
    program: str, *args: str, host: Host, cwd: Path, stdin: str = "", seconds: float | None = LOOKUP_SECONDS
) -> subprocess.CompletedProcess[str]:
    """The finished process, whatever its exit status."""
    path = host.which(program)
    if path is None:
        raise Error(f"This needs `{program}`, which is not on PATH.", f"Install {_SOURCES[program]}.")
    command = command_for(Stdio(str(path), args, host.env, str(cwd)))
    try:
        return subprocess.run(
            command.line,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=command.cwd,
            env=command.env,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        hint = f"Check your connection, and the registry and proxy that {program} is set to use."
        raise Error(f"`{program}` gave no answer in {seconds} seconds.", hint) from None
    except OSError as error:
        raise Error(f"Could not run {path}: {error.strerror}.") from None


def complaint(output: str) -> str:
    """The end of what a tool said, on one line and without secrets."""
    line = mask(" ".join(output.split()))
    return line[-400:].rstrip(".") or "it gave no reason"
