"""The ways to write a runner's command line that all ask for the same package, such as with or without `@latest`.

They are one server to the user. They are not quite the same to the runner, so each client goes on using its own.
"""

from mcplumb_installer.locking.runners import Run, run_of, with_version
from mcplumb_installer.server import Server
from mcplumb_installer.state.choices import LATEST, YES_FLAGS, Spelling
from mcplumb_installer.values import literal, value


def spelling_of(server: Server) -> Spelling | None:
    """The words that its command line could do without. None if that is no runner's."""
    run = run_of(server)
    if run is None:
        return None
    words = [flag for flag, text in run.options if flag in YES_FLAGS and not text]
    if run.package.version == LATEST:
        words.append(LATEST)
    return tuple(words)


def respelled(server: Server, spelling: Spelling) -> Server:
    """The same server with just these of the words that it could do without. A version that it names stays."""
    run = run_of(server)
    if run is None or spelling_of(server) == spelling:
        return server
    if run.package.version in ("", LATEST):
        server = with_version(server, LATEST if LATEST in spelling else "")
    if run.runner not in ("npx", "npm"):  # No other asks before it installs.
        return server
    return _with_yes_flags(server, run, [word for word in spelling if word in YES_FLAGS])


def spelled_like(model: Server, server: Server) -> Server:
    """`server` with the arguments of `model`, if only their spelling differs."""
    if respelled(server, ()).args == respelled(model, ()).args:
        return server._replace(args=model.args)
    return server


def _with_yes_flags(server: Server, run: Run, flags: list[str]) -> Server:
    """The server with just these flags for yes. They go before the runner's other options."""
    package_at = run.package_at - 1  # The run's words begin with the command.
    before = [word for word in server.args[:package_at] if literal(word) not in YES_FLAGS]
    is_option = [(literal(word) or "").startswith("-") for word in before]
    position = is_option.index(True) if any(is_option) else len(before)
    before[position:position] = map(value, flags)
    return server._replace(args=(*before, *server.args[package_at:]))
