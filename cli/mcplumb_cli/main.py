"""The program's one entrance and one exit."""

import gc
import sys

from mcplumb_verifier.errors import Error


def main() -> None:
    # Start-up makes many objects and little garbage, so looking for garbage that often only costs time.
    gc.set_threshold(100_000)
    # Where rich and click are installed, httpx loads its own command line, and them with it.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        if sys.argv[1:2] == ["exec"] and sys.argv[2:3] != ["--help"]:
            # Clients wait for the launcher at every start, so it does without the command framework.
            from mcplumb_installer.launcher.run import run

            sys.exit(run(sys.argv[2:]))

        from mcplumb_cli.app import app

        app()
    except (Error, OSError) as error:
        from mcplumb_cli.output import fail

        fail(error)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Spares the exit a last search through every module.
