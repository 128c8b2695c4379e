"""The program's one entrance and one exit."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from mcplumb_verifier.errors import Error


def main() -> None:
    """Run the command that the process was given, and end with its status."""
    status: int | None = None

    @atexit.register  # The first to be registered is the last to run.
    def skip_teardown() -> None:
        """Python would now take every module apart, which is a twentieth of a quick command's time."""
        if status is not None:
            os._exit(status)

    try:
        _run()
    except SystemExit as ending:
        with suppress(OSError, ValueError):  # A stream that fails is left to Python's own exit.
            sys.stdout.flush()
            sys.stderr.flush()
            status = int(ending.code or 0)
        raise


def _run() -> None:
    # Start-up and parsing make many objects and little garbage. Only what may run for days need look for it often.
    gc.set_threshold(100_000 if sys.argv[1:2] in (["serve"], ["exec"]) else 1_000_000)
    # Where rich and click are installed, httpx loads its own command line, and them with it.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    _open_closed_streams()
    if sys.platform == "win32":
        from mcplumb_cli.views.console import prepare_output

        prepare_output()
    try:
        if sys.argv[1:2] == ["exec"] and sys.argv[2:3] != ["--help"]:
            sys.exit(launch(sys.argv[2:]))

        from mcplumb_cli.app import run

        run(sys.argv[1:])
        sys.exit(0)
    except (Error, OSError) as error:
        from mcplumb_cli.views.output import fail

        fail(error)
    except (KeyboardInterrupt, EOFError):  # Ctrl-C, or Ctrl-D at a prompt.
        sys.exit(130)
    finally:
        if "--json" in sys.argv:
            _owe_no_json(sys.exception())


def launch(arguments: list[str]) -> int:
    """Clients wait for the launcher at every start, so it does without the table of commands."""
    if sys.platform != "win32":
        from mcplumb_installer.launcher import shortcut

        shortcut.take(arguments)
    match arguments:
        case ["--name", name, "--stand-in-for", client]:
            from mcplumb_installer.state import stand_ins

            return stand_ins.run(name, client)
        case _:
            from mcplumb_installer.launcher.run import run

            return run(arguments)


def _owe_no_json(ending: BaseException | None) -> None:
    """A program that reads our output gets its document even if the command ended before it could print one."""
    from mcplumb_cli.views.output import print_json_error

    status = ending.code if isinstance(ending, SystemExit) else ending
    if status and not sys.stdout.closed:
        message = "The command was interrupted." if status == 130 else "The command did not finish."
        with suppress(OSError):
            print_json_error(Error(message))


def _open_closed_streams() -> None:
    """After `>&-` Python leaves the stream None, and the next file to be opened would take its descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
