"""One server's listing, from Smithery's detail body."""

from dataclasses import replace
from urllib.parse import quote

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.listing import Bundle, Listing, Tool, entry_name
from mcplumb_registry.loose import Json
from mcplumb_registry.net import transfer
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.provider import Context, Unknown
from mcplumb_registry.providers.smithery import command, connect, hosted, schema
from mcplumb_registry.providers.smithery.api import Session, api_url, qualified_name
from mcplumb_registry.providers.smithery.body import Connection, Detail
from mcplumb_verifier.urls import require_safe

_DIRECT = "http"  # The way to a hosted server that goes straight to its own address.


def detail(text: str, context: Context) -> Listing:
    """The listing for `NAME[#WAY]`."""
    name, _, way = text.partition("#")
    own_name = name.rpartition("/")[2]
    hint = f"Look for it with `mcp search {context.host.shell.quote(own_name)}`."
    qualified = qualified_name(name)
    if qualified is None:
        raise UsageError(f"{name!r} is not a server's name.", hint)
    key = context.key()
    try:
        with Session(context.host, key) as session:
            listing = read(qualified, session.get(_url(context.host, qualified)), context.host)
    except transfer.NotFound:
        raise Unknown(f"Smithery has no server called {qualified}.", hint) from None

    if listing.problem:
        return listing
    if listing.kind != "hosted":
        if way:
            raise UsageError(f"{listing.id} is not hosted, and has only one way to run.", f"Leave out #{way}.")
        return listing
    if way not in ("", _DIRECT):
        return connect.through_connect(listing, way, context)
    if not key:
        return listing  # Connect needs one, so there is no choice to offer.
    return replace(listing, way=_DIRECT, ways=(_DIRECT, connect.WAY))


def download(url: str, context: Context, on_progress: Count) -> bytes:
    """A bundle's archive. The user's key goes along only if it is on Smithery itself."""
    if not url.startswith(api_url(context.host, "/servers/")):
        return transfer.download(url, on_progress)
    try:
        with Session(context.host, context.key()) as session:
            return session.download(url, on_progress)
    except transfer.NotFound:
        raise Error("Smithery has no bundle for it.", "Tell its author, or find another with `mcp search`.") from None


def read(name: str, body: Json, host: Host) -> Listing:
    """The listing with its first usable connection, or else with the problem of its first."""
    server = Detail.model_validate(body)
    base = Listing(
        id=f"smithery:{name}",
        name=entry_name(name),
        kind="hosted" if server.remote else "command",
        title=server.display_name or name,
        description=server.description,
        homepage=server.homepage or f"https://smithery.ai/server/{name}",
        tools=tuple(Tool(tool.name, tool.description) for tool in server.tools if tool.name),
    )
    options = [_connect(base, connection, server, host) for connection in server.connections]
    if not options:
        return replace(base, problem="its listing gives no way to run it.")
    usable = [option for option in options if not option.problem]
    return usable[0] if usable else options[0]


def _connect(base: Listing, connection: Connection, server: Detail, host: Host) -> Listing:
    listing = replace(base, settings=schema.settings(connection.config_schema))
    try:
        if connection.type == "http":
            listing = replace(listing, kind="hosted")
            url = connection.deployment_url or server.deployment_url
            return replace(listing, recipe=hosted.recipe(url, listing.settings))
        if connection.type != "stdio":
            raise Error(f"its connection is of the unknown type {connection.type!r}.")
        if connection.command or connection.stdio_function:
            listing = replace(listing, kind="command")
            return replace(listing, recipe=command.recipe(connection, listing.settings))
        if not connection.bundle_url:
            raise Error("its listing has neither a command nor a bundle.")

        listing = replace(listing, kind="bundle")
        url = connection.bundle_url
        if ":" not in url:  # A relative one stands for Smithery's own download route.
            url = f"{_url(host, base.id.removeprefix('smithery:'))}/download"
        require_safe(url)
        return replace(listing, bundle=Bundle(url))
    except Error as error:
        return replace(listing, problem=error.message)


def _url(host: Host, name: str) -> str:
    return api_url(host, f"/servers/{quote(name, safe='')}")
