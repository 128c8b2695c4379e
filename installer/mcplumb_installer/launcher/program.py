"""How a client's file should name the `mcplumb` program."""

from pathlib import Path

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_verifier.processes.finding import find_program

# Where `uvx` and `pipx run` build environments that they later delete.
_THROWAWAY = ("/archive-v0/", "/environments-v", "/.cache/", "/caches/", "/cache/")
_TOOL_RECEIPTS = ("pipx_metadata.json", "uv-receipt.toml")


def launcher_program(host: Host, *, shared: bool) -> str:
    """The bare name in a file that team-mates share, else a lasting path, since desktop apps lack the shell's PATH."""
    import sysconfig  # Here and below, since most changes need no launcher.

    on_path = host.which("mcplumb")
    beside_python = find_program(str(Path(sysconfig.get_path("scripts"), "mcplumb")))
    for candidate in (on_path, beside_python):
        if candidate and _lasts(host, candidate):
            return "mcplumb" if shared and on_path else str(candidate)
    raise Error(
        "this needs the launcher, but mcplumb is running from a temporary environment",
        "Install mcplumb with pipx or `uv tool install`, or pass --native-only.",
    )


def environment_of(program: Path) -> Path | None:
    """The virtual environment that a program is in, if mcplumb is installed in the same one."""
    environment = program.parent.parent
    is_shared_with_us = (environment / "pyvenv.cfg").is_file() and find_program(str(program.with_name("mcplumb")))
    return environment if is_shared_with_us else None


def goes_with_mcplumb(folder: Path) -> bool:
    """Whether a folder in PATH is that of an environment which pipx or uv made for mcplumb, and will delete with it."""
    environment = environment_of(folder / "mcplumb")
    if environment is None:
        return False
    return _is_throwaway(environment) or any((environment / receipt).exists() for receipt in _TOOL_RECEIPTS)


def _is_throwaway(path: Path) -> bool:
    return any(marker in path.resolve().as_posix().lower() for marker in _THROWAWAY)


def _lasts(host: Host, program: Path) -> bool:
    import tempfile

    temporary = Path(tempfile.gettempdir()).resolve()
    # In a home folder that is temporary itself, the entry will not outlive the program.
    if program.resolve().is_relative_to(temporary) and not host.home.resolve().is_relative_to(temporary):
        return False
    return not _is_throwaway(program)
