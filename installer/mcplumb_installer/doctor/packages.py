"""Packages that a runner fetches: with no version, past a lock, or with a name that is nearly a well-known one."""

import functools
from collections.abc import Iterator
from pathlib import Path

from mcplumb_installer.clients.translation import THE_LOCK
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.doctor.loaded import LoadedEntry
from mcplumb_installer.locking.lockfile import lock_of, lock_path, members_of, read_lock
from mcplumb_installer.locking.request import is_installed_in, request_of
from mcplumb_installer.locking.runners import Package, package_of


def on_package(loaded: LoadedEntry) -> Iterator[Finding]:
    """What is wrong with the package that an entry runs, if it runs one."""
    if package := package_of(loaded.server):
        yield from _look_alike(package)
        yield from _no_version(loaded, package)
        yield from _past_the_lock(loaded, package)


def _past_the_lock(loaded: LoadedEntry, package: Package) -> Iterator[Finding]:
    """A client's own entry that has a runner start what the lock holds."""
    host, entry = loaded.host, loaded.entry
    if loaded.is_canonical or entry.launcher:
        return
    locks = host.read(lock_path(host, host.owner(entry.scope, entry.name)))
    members = members_of(locks)
    for name in [entry.name] if entry.name in members else members:  # The client may have another name for it.
        lock = read_lock(locks, name)
        if lock is None or not lock.holds_code:
            continue
        is_its_namesake = name == entry.name and lock.request.startswith(f"{package.ecosystem}:{package.name}")
        if is_its_namesake or lock.request == request_of(loaded.server):
            fix = f"Run `mcp sync {host.shell.quote(name)} --launcher --to {loaded.client.id}`."
            yield Finding("unlocked", f"{loaded.client.title} starts it without {THE_LOCK}", fix, "warning")
            return


def _no_version(loaded: LoadedEntry, package: Package) -> Iterator[Finding]:
    """A package that may be other code at the next start."""
    host, entry = loaded.host, loaded.entry
    if package.is_exact:
        return
    if entry.owner and lock_of(host, entry.owner):
        return
    if is_installed_in(host.root, package):
        return
    example = package._replace(version="1.2.3")
    fix = f"Name a version, as in `{example}`."
    if loaded.is_canonical:
        fix = f"Run `mcp lock {loaded.name}`, or name a version, as in `{example}`."
    yield Finding("no-version", f"it runs whichever release of {package.name} is newest", fix, "warning")


def _look_alike(package: Package) -> Iterator[Finding]:
    """A package whose name is one slip away from a well-known one. Such names are registered in the hope of a slip."""
    if meant := nearly(package):
        problem = f"its package {package.name} is one slip away from the well-known {meant}"
        yield Finding("look-alike", problem, f"If you meant {meant}, correct the name before it runs.", "warning")


@functools.cache  # Each copy of a server has the same package.
def nearly(package: Package) -> str | None:
    """The well-known package that this one resembles, unless it is well known itself."""
    name = package.name.lower()
    if package.ecosystem == "pypi":
        name = name.replace("_", "-").replace(".", "-")  # The index takes these for one.
    known = _well_known().get(package.ecosystem, [])
    if name in known:
        return None
    return next((other for other in known if _one_slip_apart(name, other) or name == _without_scope_marks(other)), None)


def _one_slip_apart(typed: str, meant: str) -> bool:
    """By a letter that is added, dropped or replaced, or by two that are swapped."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    at = next((at for at, (ours, theirs) in enumerate(zip(typed, meant, strict=False)) if ours != theirs), None)
    if at is None:
        return typed != meant
    typed, meant = typed[at:], meant[at:]
    swapped = typed[1::-1] + typed[2:]
    added, dropped, replaced = typed[1:] == meant, typed == meant[1:], typed[1:] == meant[1:]
    return added or dropped or replaced or swapped == meant


def _without_scope_marks(name: str) -> str:
    """Anyone can publish `acme-notes`, though only its owner can publish `@acme/notes`."""
    return name.removeprefix("@").replace("/", "-") if name.startswith("@") else name


@functools.cache
def _well_known() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("well_known.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            ecosystem, _, name = line.partition(":")
            names.setdefault(ecosystem, []).append(name)
    return names
