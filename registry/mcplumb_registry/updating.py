"""Which entries lag behind their listings, and the plan that brings them up to date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.locking.lockfile import lock_of
from mcplumb_installer.locking.runners import Package, package_of, with_version
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.planning.adding import update_step
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Note, Plan, Step
from mcplumb_installer.selection import named_servers, trusts_all_of
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust, written
from mcplumb_installer.state.desired import ServerId
from mcplumb_installer.values import Value, literal, value
from mcplumb_installer.wording import in_words
from mcplumb_registry import lookup
from mcplumb_registry.installing import from_listing
from mcplumb_registry.listing.listing import Configured, Listing
from mcplumb_registry.merging import inferred_marks, merge
from mcplumb_registry.net import background
from mcplumb_registry.providers import table as registries
from mcplumb_registry.providers.provider import Key
from mcplumb_registry.receipt import Marks, Receipt, mark
from mcplumb_registry.versions import is_older

Settings = Sequence[tuple[str, Value]]

_NOTHING_TO_DO = ("current", "unpinned")  # With no exact version, the runner itself takes the newest.
_OWN_INDEX = r"(?i)--registry|--(default-|extra-)?index|--find-links|^-[if]$|^(npm_config_|uv_|pip_)\w*(registry|index)"


@dataclass(frozen=True)
class Standing:
    """An entry beside its listing as it is today."""

    entry: Entry
    server: Server
    status: Literal["current", "outdated", "unpinned", "locked", "untrusted", "failed"]
    installed: str  # A version, where the listing has one.
    listing: Listing | None = None
    configured: Configured | None = None  # What the listing makes of the user's settings now.
    problem: Error | None = None  # Why it cannot be updated.
    is_lock_version: bool = False  # The entry names no exact version, so an update moves its lock alone.

    @property
    def source(self) -> str:
        """The id of its listing, or for an entry that was written by hand, of its package."""
        package = _package_by_hand(self.server)
        return f"{package.ecosystem}:{package.name}" if package else self.server.origin

    @property
    def latest(self) -> str:
        """The listing's version, if it was found."""
        return self.listing.version if self.listing else ""


class _Pin(NamedTuple):
    package: str  # With its `@`, `==` or `:`.
    version: str


def installed(host: Host, names: Sequence[str], scope: Scope | None) -> list[Entry]:
    """The entries that came from a listing or run a package, even those that another of their name hides here."""
    entries = named_servers(host, CANONICAL.entries(host, scope), names, scope)
    found = [entry for entry in entries if entry.server and (entry.server.origin or _package_by_hand(entry.server))]
    if names:
        found_names = {entry.name for entry in found}
        for entry in entries:
            is_locked = lock_of(host, host.owner(entry.scope, entry.name)) is not None  # Its lock can move even so.
            if not is_locked and entry.name not in found_names:
                raise _nothing_to_follow(host, entry)
    return found


def _nothing_to_follow(host: Host, entry: Entry) -> Error:
    hint = f"Change it in {host.show(entry.place.path)}."
    if entry.problem:
        return Error(f"{entry.name} is not a usable entry: {entry.problem}.", hint)
    return Error(f"{entry.name} was not installed from a listing, and runs no package.", hint)


def survey(
    host: Host, entries: Sequence[Entry], *, key: Key, settings: Settings = (), switch_registry: bool = False
) -> list[Standing]:
    """How each entry stands beside its listing. No server is started.

    `settings` are new answers, and `switch_registry` lets an entry follow MCP_REGISTRY_URL.
    """

    def look_up(entry: Entry) -> Standing:
        assert entry.server
        server = written.with_marks(host, ServerId(entry.scope, entry.name), entry.server)
        unknown = Standing(entry, server, "failed", Receipt.of(server).version)
        if not trusts_all_of(host, entry):
            return replace(unknown, status="untrusted", problem=trust.untrusted())
        try:
            if package := _package_by_hand(server):
                unknown = _with_version_in_use(host, unknown, package)
                return _compare_package(host, unknown, package)
            if not switch_registry:
                _require_same_registry(host, unknown)
            return _compare(host, unknown, key, settings)
        except Error as error:
            if settings and isinstance(error, UsageError):
                raise
            return replace(unknown, problem=error)

    return background.each(look_up, entries)


def plan_update(planner: Planner, standings: Sequence[Standing], *, verified: bool = True) -> Plan:
    """The plan that brings the outdated entries up to date.

    A disabled server cannot be started, so it stays as it is unless the plan is not to be `verified` anyway.
    """
    due = [each for each in standings if each.status not in _NOTHING_TO_DO and not each.is_lock_version]
    steps = [_step(planner, standing, verified) for standing in due]
    names = [step.name for step in steps if step.effects and not step.problem]
    return planner.plan(f"update {' '.join(names)}", steps, needs_consent=True)


def _package_by_hand(server: Server) -> Package | None:
    """The npm or PyPI package that an entry runs, if the entry came from no listing."""
    if server.origin:
        return None
    package = package_of(server)
    return package if package and package.ecosystem in ("npm", "pypi") else None


def _with_version_in_use(host: Host, standing: Standing, package: Package) -> Standing:
    lock = lock_of(host, host.owner(standing.entry.scope, standing.entry.name))
    if lock and lock.holds_code and not package.is_exact:
        return replace(standing, installed=lock.version, is_lock_version=True)
    return replace(standing, installed=package.version)


def _compare_package(host: Host, standing: Standing, package: Package) -> Standing:
    if not (package.is_exact or standing.is_lock_version):
        return replace(standing, status="unpinned")
    words = [*(literal(word) or "" for word in standing.server.args), *standing.server.env]
    if any(re.search(_OWN_INDEX, word) for word in words):  # Elsewhere, the same name may be a stranger's.
        raise Error("it takes its package from an index of its own", f"Use `mcp edit {standing.entry.name}`.")
    listing = lookup.find(standing.source, host=host)
    standing = replace(standing, listing=listing)
    if not is_older(standing.installed, listing.version):
        return replace(standing, status="current")
    if standing.is_lock_version and package.version not in ("", "latest"):
        return replace(standing, status="locked")  # Only its package manager knows what a range or a tag allows.
    return replace(standing, status="outdated")


def _require_same_registry(host: Host, standing: Standing) -> None:
    """In another registry the same name may be a stranger's, and merely asking would give a private name away."""
    then = Receipt.of(standing.server).registry_url
    now = registries.address("official", host)
    if standing.server.origin.startswith("official:") and then != now:
        usual = "the public registry"
        back = "Set MCP_REGISTRY_URL to the former" if then else "Unset MCP_REGISTRY_URL"
        raise Error(
            f"it came from {then or usual}, and the registry in use is {now or usual}",
            f"{back}. If the listing has moved, run `mcp update {standing.entry.name} --force`.",
        )


def _compare(host: Host, standing: Standing, key: Key, settings: Settings) -> Standing:
    """The standing of an entry that came from a listing."""
    entry, server = standing.entry, standing.server
    receipt = Receipt.of(server)
    listing = _listing_of(host, standing, key)
    must_rewrite = bool(settings) or listing.registry_url != receipt.registry_url

    # A team-mate's newer mcplumb may have written the entry, or the user chose a package's preview. Only a registry
    # can mean to go back, by withdrawing a version.
    is_from_registry = listing.id.partition(":")[0] in registries.REGISTRIES
    is_ahead = not is_from_registry and is_older(listing.version, receipt.version)
    if is_ahead and settings:
        raise Error(f"its version is newer than its listing's, {listing.version}", f"Use `mcp edit {entry.name}`.")
    is_same_bundle = listing.bundle and listing.version and listing.version == receipt.version
    if is_ahead or (is_same_bundle and not must_rewrite):  # Nothing need be downloaded.
        return replace(standing, status="current", listing=listing)

    listing = lookup.fetch(listing, key=key, on_progress=lambda done, total: None, host=host)
    standing = replace(standing, status="outdated", listing=listing)
    project = host.root if entry.scope == "project" else None
    try:
        configured = listing.configure(listing.assign([], settings), project, kept=receipt.answers, host=host)
    except UsageError as error:
        if settings:
            raise
        hint = error.hint.replace("Pass", f"Run `mcp update {entry.name}` with", 1)
        return replace(standing, problem=Error(error.message, hint))
    if configured.server.remote != server.remote:
        now = "hosted" if configured.server.remote else "a program on this machine"
        return replace(standing, problem=Error(f"its listing is {now}, and the entry is not", _afresh(standing)))

    standing = _beside(standing, configured)
    return replace(standing, status="outdated") if must_rewrite else standing


def _listing_of(host: Host, standing: Standing, key: Key) -> Listing:
    """An entry's listing as it is today, by the way that the entry runs it."""
    server = standing.server
    if not server.receipt:
        raise Error("it has no receipt, so your edits cannot be told from its listing's part", _afresh(standing))
    way = Receipt.of(server).way
    listing = lookup.find(f"{server.origin}#{way}" if way else server.origin, key=key, host=host)
    if listing.problem:
        hint = f"Consider `mcp remove {standing.entry.name}`."
        raise Error(f"{listing.id} can no longer be installed: {listing.problem}", hint)
    return listing


def _afresh(standing: Standing) -> str:
    entry = standing.entry
    return f"`mcp install {standing.server.origin} --name {entry.name} --scope {entry.scope} --force` starts afresh."


def _beside(standing: Standing, configured: Configured) -> Standing:
    """A standing that is current or outdated, by what the listing now makes of the user's settings."""
    server = standing.server
    receipt = Receipt.of(server)
    is_current = receipt.version == standing.latest
    if receipt.listed.fields:
        is_current = is_current and receipt.listed == Marks.of(configured.server)
    else:  # A team-mate installed it, and the marks are on their machine.
        marks = inferred_marks(server, configured.server, receipt.version)
        server = server._replace(receipt=receipt._replace(listed=marks).as_json())

    if pin := _own_pin(server, configured.server, standing.latest):  # It counts in place of the receipt's version.
        standing = replace(standing, installed=pin.version)
        is_current = not is_older(pin.version, standing.latest)
    return replace(standing, server=server, configured=configured, status="current" if is_current else "outdated")


def _step(planner: Planner, standing: Standing, verified: bool) -> Step:
    entry, server = standing.entry, standing.server
    listing, configured = standing.listing, standing.configured
    step = Step(entry.name, target=f"{entry.scope} scope", problem=standing.problem)
    if listing is None or standing.problem:
        return step
    if verified and not server.enabled:
        note = Note("It is disabled, so its new version cannot be tried. Enable it first, or pass --no-verify.")
        return step.plus(notes=[note])

    if configured is None:  # It was written by hand, and every other word of it stays.
        note = Note(f"From version {standing.installed} to {standing.latest}.")
        return update_step(planner, entry, with_version(server, listing.version), {}).plus(notes=[note])

    pin = _own_pin(server, configured.server, listing.version)
    if pin and is_older(pin.version, listing.version):
        old = value(pin.package, pin.version)
        new = value(pin.package, listing.version)
        server = server._replace(args=tuple(new if word == old else word for word in server.args))
    merged, overruled = merge(Receipt.of(server).listed, server, configured.server)

    notes = []
    if standing.installed != standing.latest:
        notes.append(Note(f"From version {standing.installed} to {standing.latest}."))
    if gone := sorted(Receipt.of(server).answers.keys() - Receipt.of(merged).answers.keys()):
        notes.append(
            Note(f"The listing no longer takes {', '.join(gone)}, so what you gave for that is dropped.", "loss")
        )
    for part, listed in overruled:
        theirs = "drops it" if listed is None else f"has {canonical_text(listed)}"
        notes.append(Note(f"Your edit to {in_words(part)} stays, although the listing now {theirs}.", "loss"))
    return from_listing(update_step(planner, entry, merged, configured.secrets).plus(notes=notes), listing)


def _own_pin(entry: Server, listed: Server, version: str) -> _Pin | None:
    """The version that the user has typed in place of the listing's."""
    if not version:
        return None
    unedited = Receipt.of(entry).listed.args
    edited = [literal(word) or "" for word in entry.args if mark(word) not in unedited and word not in listed.args]
    pinned = re.compile(rf"(?P<package>.+(?:@|==|:)v?){re.escape(version)}")
    for listed_word in listed.args:
        if match := pinned.fullmatch(literal(listed_word) or ""):
            for word in edited:
                if word.startswith(match["package"]):
                    return _Pin(match["package"], word.removeprefix(match["package"]))
    return None
