"""Repeat a locked server's last start, while nothing that decided it has changed.

Working a start out takes Python about 80 ms, nearly all of it in imports, which is a third of what a small server needs
for itself. So this module imports only what the interpreter has loaded already. For that reason it reads the process's
own variables and does without `Host` and `pathlib`. A shortcut holds no secret, and any doubt leads to the usual way.
"""

# ruff: noqa: PTH109, PTH111, PTH116, PTH117, PTH118, PTH123

import marshal
import os
import sys
import time
import zlib

# These decide which files a start reads, and which Node it finds.
_LOCATING = ("HOME", "PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "NODE_COMPILE_CACHE")
_SETTLED_NS = 10**9  # A file this fresh could change again within one tick of its file system's clock.
_BEGAN_NS = time.time_ns()
_GIVEN = dict(os.environ)  # Before the usual way drops the variables that a client forwarded though they were not set.


def take(arguments: list[str]) -> None:
    """Become the server. Returns only if there is no shortcut that still holds."""
    try:
        with open(_path(arguments), "rb") as file:
            situation, stamps, passed_on, (words, additions, dropped, cwd) = marshal.load(file)
        if situation != _situation(arguments) or not all(map(_is_set, passed_on)):
            return
        if any(_stamp(path) != stamp for path, stamp in stamps.items()):
            return
        inherited = {name: text for name, text in _GIVEN.items() if dropped.get(name) != text}
        _become(words, inherited | additions, cwd)
    except (OSError, EOFError, ValueError, TypeError):
        return


def keep(
    arguments: list[str],
    *,
    words: list[str],
    additions: dict[str, str],
    cwd: str | None,
    files: list[str],
    passed_on: list[str],
) -> None:
    """Record what these arguments led to, given these `files`, and given that the variables `passed_on` are set."""
    from pathlib import Path

    stamps = {path: _stamp(path) for path in (__file__, *files)}
    if any(stamp and stamp[0] > _BEGAN_NS - _SETTLED_NS for stamp in stamps.values()):
        return
    dropped = {name: text for name, text in _GIVEN.items() if name not in os.environ}
    record = _situation(arguments), stamps, passed_on, (words, additions, dropped, cwd)
    try:
        path = Path(_path(arguments))
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(marshal.dumps(record))
        draft.replace(path)
    except OSError:
        pass  # The next start is only slower.


def _path(arguments: list[str]) -> str:
    cache = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    key = zlib.crc32(os.fsencode("\0".join([os.getcwd(), *arguments])))
    return os.path.join(cache, "mcplumb", "shortcuts", f"{key:08x}")


def _situation(arguments: list[str]) -> list[str | None]:
    return [os.getcwd(), *map(_GIVEN.get, _LOCATING), *arguments]


def _is_set(variable: str) -> bool:
    """A client that forwards an unset variable gives it as empty, or as the text of the reference."""
    text = _GIVEN.get(variable, "")
    return bool(text) and not text.startswith("${")


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_ino, status.st_size


def _become(words: list[str], env: dict[str, str], cwd: str | None) -> None:
    import _signal  # type: ignore[import-not-found]  # `signal` adds only enums, and takes 5 ms to make them.

    here = os.getcwd()
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and the server would inherit that.
        _signal.signal(number, _signal.SIG_DFL)
    try:
        os.chdir(cwd or here)
        os.execvpe(words[0], words, env)
    finally:
        os.chdir(here)
