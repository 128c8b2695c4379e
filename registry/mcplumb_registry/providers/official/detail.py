"""One server's listing, from its row in the official registry."""

import shutil
from collections import Counter
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry import loose
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.net import transfer
from mcplumb_registry.providers.official import LOCATION, api, names
from mcplumb_registry.providers.official.api import official_meta, speaks_stdio
from mcplumb_registry.providers.official.bundles import fits_this_machine, with_bundle
from mcplumb_registry.providers.official.packages import KINDS, with_package
from mcplumb_registry.providers.official.remotes import TRANSPORTS, with_remote
from mcplumb_registry.providers.provider import Unknown

_PREFERRED = ("npm", "pypi", "mcpb", "nuget", "oci", "http", "sse")


class _Way(NamedTuple):
    kind: str
    listing: Listing


def detail(text: str, host: Host) -> Listing:
    """The listing for `NAME[@VERSION][#WAY]`."""
    rest, _, way = text.partition("#")
    name, _, version = rest.partition("@")
    if not names.is_name(name):
        raise UsageError(f"{name!r} is not a server's name.", "One looks like io.github.acme/notes; see `mcp search`.")
    route = f"/{quote(name, safe='')}/versions/{quote(version or 'latest', safe='')}"
    try:
        with transfer.new_client() as client:
            # A deleted server is asked for too, so that the user learns why it is gone.
            return read(name, api.get(client, host, route, include_deleted="true"), host, way)
    except transfer.NotFound:
        missing = f"version {version} of {name}" if version else f"server called {name}"
        raise Unknown(f"The MCP Registry has no {missing}.", "Look for it with `mcp search`.") from None


def read(name: str, row: loose.Json, host: Host, wanted: str = "") -> Listing:
    """The listing with the `wanted` way to run it, or else with the best one for this machine."""
    server, status = loose.table(row, "server"), loose.text(official_meta(row), "status")
    said = loose.text(official_meta(row), "statusMessage").rstrip(". ")
    reason = f": {said}." if said else "."
    base = Listing(
        id=f"official:{name}",
        name=names.default_name(name),
        kind="command",
        title=loose.text(server, "title") or names.default_name(name),
        description=loose.text(server, "description"),
        homepage=loose.text(server, "websiteUrl") or loose.text(loose.table(server, "repository"), "url"),
        version=loose.text(server, "version"),
        registry_url=LOCATION.recorded(host),
        warnings=(f"Its publisher has deprecated it{reason}",) if status == "deprecated" else (),
    )
    if status == "deleted":
        return replace(base, problem=f"the registry has deleted it, as is done with spam and malware{reason}")

    ways = [_package(base, package) for package in loose.tables(server, "packages")]
    ways += [_remote(base, remote) for remote in loose.tables(server, "remotes")]
    if not ways:
        return replace(base, problem="its listing has no package and no address.")
    usable = _labelled([way for way in ways if not way.listing.problem])
    if wanted and usable and wanted not in usable:
        raise Error(f"{base.id} cannot be run by way of {wanted}.", f"It offers {', '.join(usable)}.")
    if not usable:
        return ways[0].listing
    label = wanted or min(usable, key=lambda label: _rank(usable[label].kind))
    return replace(usable[label].listing, way=label, ways=tuple(usable))


def _package(base: Listing, package: loose.Json) -> _Way:
    kind = loose.text(package, "registryType")
    listing = replace(base, kind="bundle" if kind == "mcpb" else "command")
    try:
        if not speaks_stdio(package):
            address = loose.text(loose.table(package, "transport"), "url") or "an address of its own"
            raise Error(f"its package serves HTTP at {address}. Start it yourself, then use `mcp add NAME --url URL`.")
        if kind == "mcpb":
            listing = with_bundle(listing, package)
            if not fits_this_machine(package):
                raise Error("it has no bundle for this system and processor.")
            return _Way(kind, listing)
        if kind not in KINDS:
            raise Error(f"its package is of the unknown type {kind!r}.")
        return _Way(kind, with_package(listing, package))
    except Error as error:
        return _Way(kind, replace(listing, problem=error.message, bundle=None))


def _remote(base: Listing, remote: loose.Json) -> _Way:
    kind, listing = loose.text(remote, "type"), replace(base, kind="hosted")
    try:
        if kind not in TRANSPORTS:
            raise Error(f"its address is of the unknown type {kind!r}.")
        return _Way(TRANSPORTS[kind], with_remote(listing, remote))
    except Error as error:
        return _Way(kind, replace(listing, problem=error.message))


def _labelled(ways: list[_Way]) -> dict[str, _Way]:
    """`http`, `http-2` and so on."""
    seen: Counter[str] = Counter()
    labelled = {}
    for way in ways:
        seen[way.kind] += 1
        labelled[way.kind if seen[way.kind] == 1 else f"{way.kind}-{seen[way.kind]}"] = way
    return labelled


def _rank(kind: str) -> tuple[bool, int]:
    """A package comes first, being pinned and keeping data on this machine, unless its runner is missing."""
    return kind in KINDS and not shutil.which(KINDS[kind].program), _PREFERRED.index(kind)
