"""One server's listing, from its row in the official registry."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.loose import Json
from mcplumb_registry.net import transfer
from mcplumb_registry.providers.official import LOCATION, api, names
from mcplumb_registry.providers.official.bundles import fits_this_machine, with_bundle
from mcplumb_registry.providers.official.packages import with_package
from mcplumb_registry.providers.official.remotes import TRANSPORTS, with_remote
from mcplumb_registry.providers.official.runners import KINDS
from mcplumb_registry.providers.official.schema import Detail, Endpoint, Package
from mcplumb_registry.providers.provider import Unknown

_PREFERRED = ("npm", "pypi", "mcpb", "nuget", "oci", "cargo", "http", "sse")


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
            row = api.get(client, host, route, include_deleted="true")
    except transfer.NotFound:
        missing = f"version {version} of {name}" if version else f"server called {name}"
        raise Unknown(f"The MCP Registry has no {missing}.", "Look for it with `mcp search`.") from None
    return read(name, row, host, way)


def read(name: str, row: Json, host: Host, wanted: str = "") -> Listing:
    """The listing with the `wanted` way to run it, or else with the best one for this machine."""
    found = Detail.model_validate(row)
    server = found.server
    status = found.meta.official.status
    said = found.meta.official.status_message.rstrip(". ")
    reason = f": {said}." if said else "."
    base = Listing(
        id=f"official:{name}",
        name=names.default_name(name),
        kind="command",
        title=server.title or names.default_name(name),
        description=server.description,
        homepage=server.website_url or server.repository.url,
        version=server.version,
        registry_url=LOCATION.recorded(host),
        warnings=(f"Its publisher has deprecated it{reason}",) if status == "deprecated" else (),
    )
    if status == "deleted":
        return replace(base, problem=f"the registry has deleted it, as is done with spam and malware{reason}")

    ways = [_package(base, package, host) for package in server.packages]
    ways += [_remote(base, remote) for remote in server.remotes]
    if not ways:
        return replace(base, problem="its listing has no package and no address.")
    usable = _labelled([way for way in ways if not way.listing.problem])
    if not usable:
        return ways[0].listing
    if wanted and wanted not in usable:
        raise Error(f"{base.id} cannot be run by way of {wanted}.", f"It offers {', '.join(usable)}.")
    label = wanted or min(usable, key=lambda label: _rank(usable[label].kind, host))
    return replace(usable[label].listing, way=label, ways=tuple(usable))


def _package(base: Listing, package: Package, host: Host) -> _Way:
    kind = package.registry_type
    listing = replace(base, kind="bundle" if kind == "mcpb" else "command")
    try:
        if package.transport.type not in ("stdio", ""):
            address = package.transport.url or "an address of its own"
            raise Error(f"its package serves HTTP at {address}. Start it yourself, then use `mcp add NAME --url URL`.")
        if kind == "mcpb":
            listing = with_bundle(listing, package)
            if not fits_this_machine(package, host):
                raise Error("it has no bundle for this system and processor.")
            return _Way(kind, listing)
        if kind not in KINDS:
            raise Error(f"its package is of the unknown type {kind!r}.")
        return _Way(kind, with_package(listing, package, host))
    except Error as error:
        return _Way(kind, replace(listing, problem=error.message, bundle=None))


def _remote(base: Listing, remote: Endpoint) -> _Way:
    kind = remote.type
    listing = replace(base, kind="hosted")
    try:
        if kind not in TRANSPORTS:
            raise Error(f"its address is of the unknown type {kind!r}.")
        return _Way(TRANSPORTS[kind], with_remote(listing, remote))
    except Error as error:
        return _Way(kind, replace(listing, problem=error.message))


def _labelled(ways: list[_Way]) -> dict[str, _Way]:
    """The ways by their labels: `http`, `http-2` and so on."""
    seen: Counter[str] = Counter()
    labelled = {}
    for way in ways:
        seen[way.kind] += 1
        label = way.kind if seen[way.kind] == 1 else f"{way.kind}-{seen[way.kind]}"
        labelled[label] = way
    return labelled


def _rank(kind: str, host: Host) -> tuple[bool, int]:
    """A package comes first, being pinned and keeping data on this machine, unless its runner is missing."""
    lacks_runner = kind in KINDS and host.which(KINDS[kind].program) is None
    return lacks_runner, _PREFERRED.index(kind)
