"""The program's one entrance and one exit."""

import gc
import os
import sys
from contextlib import suppress

from mcplumb_verifier.errors import Error


def main() -> None:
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

        from mcplumb_cli.app import app

        # On Windows, Typer would fill in `${NAME}`, `%NAME%` and `*` itself, and so write a secret into a shared file.
        app(windows_expand_args=False)
    except (Error, OSError) as error:
        from mcplumb_cli.views.output import fail

        fail(error)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        if "--json" in sys.argv:
            _owe_no_json(sys.exception())
        gc.freeze()  # Spares the exit a last search through every module.


def launch(arguments: list[str]) -> int:
    """Clients wait for the launcher at every start, so it does without the command framework."""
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
