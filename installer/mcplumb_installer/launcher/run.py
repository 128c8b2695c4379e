"""The launcher's entrance. Clients wait for it at every start, so it loads no more than an entry needs."""

from collections.abc import Sequence

from mcplumb_installer.launcher import shortcut


def run(arguments: Sequence[str]) -> int:
    shortcut.attempt(arguments)

    from mcplumb_installer.launcher.start import start

    return start(arguments)
