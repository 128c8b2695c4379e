"""`search`, `smithery-search` and `catalog update`."""

import sys
from typing import Annotated, Literal

from mcplumb_cli.account import smithery_key
from mcplumb_cli.declaring import Argument, Option
from mcplumb_cli.options import Flags, Json, takes_flags
from mcplumb_cli.views.hits import as_json, print_hits
from mcplumb_cli.views.output import counted, interactive, paragraph, print_json, result, say, show_error
from mcplumb_cli.views.progress import stages
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.providers.provider import Context

Query = Annotated[list[str], Argument("QUERY...", help="A server's name, or what it should do.")]
Semantic = Annotated[bool, Option("--semantic", help="Match by meaning, not by words.")]
Limit = Annotated[int, Option("--limit", "-n", metavar="N", min=1, help="How many results to show.")]


@takes_flags("scope", "json")
def search(
    flags: Flags,
    query: Annotated[list[str] | None, Argument("[QUERY]...", help="A server's name, or what it should do.")] = None,
    semantic: Semantic = False,
    limit: Annotated[
        int | None, Option("--limit", "-n", metavar="N", min=1, help="How many results to show; 10 by default.")
    ] = None,
    registry: Annotated[
        Literal["smithery", "official", "builtin"] | None, Option("--registry", help="Search only this one.")
    ] = None,
    offline: Annotated[bool, Option("--offline", help="Never use the network; only print.")] = False,
) -> None:
    """Search every registry at once.

    Covers Smithery, the official registry and the built-in listings. On a terminal, pick a result to install it.
    With no query, shows every built-in listing.

    \b
    Examples:
      mcp search postgres
      mcp search --semantic "remind me of my chores"
      mcp search notion --registry official --json
    """
    from mcplumb_registry.search import search

    with stages() as progress:
        hits, notices = search(
            " ".join(query or ()),
            semantic=semantic,
            limit=limit,
            registry=registry,
            offline=offline,
            key=smithery_key,
            on_progress=progress,
        )
    for notice in notices:
        paragraph(notice, "note: ")
    _present(hits, flags, semantic, offline=offline, notices=notices)


@takes_flags("scope", "json")
def smithery_search(flags: Flags, query: Query, semantic: Semantic = False, limit: Limit = 10) -> None:
    """Search Smithery alone.

    Narrow it with owner:NAME, repo:NAME, is:verified, is:deployed, is:remote or is:local. On a terminal, pick a
    result to install it.

    \b
    Examples:
      mcp smithery-search github is:verified
      mcp smithery-search --semantic "read text aloud" --limit 5
    """
    from mcplumb_registry.providers.smithery.query import search

    context = Context(Host(), smithery_key)
    _present(search(" ".join(query), context, semantic=semantic, limit=limit), flags, semantic)


def catalog_update(
    registry: Annotated[
        Literal["smithery", "official"] | None, Option("--registry", help="Copy only this one.")
    ] = None,
    no_semantic: Annotated[bool, Option("--no-semantic", help="Skip the model and its vectors.")] = False,
    json: Json = False,
) -> None:
    """Copy the registries' listings to the local index."""
    from mcplumb_registry.providers.table import REGISTRIES
    from mcplumb_registry.search.catalog.update import prepare_semantic, update

    with stages() as progress:
        outcomes = update(registry=registry, key=smithery_key, on_progress=progress)
        notice = ""
        copied_any = any(not outcome.error for outcome in outcomes)
        if copied_any and not no_semantic:
            notice = prepare_semantic(progress, Host())

    for name, listings, added, changed, removed, error in outcomes:
        if error:
            kept = f"Its {counted(listings, 'listing')} from before are kept. " if listings else ""
            show_error(Error(error.message, kept + error.hint), f"Could not copy {REGISTRIES[name].title}")
        elif not json:
            result(f"{name}: {counted(listings, 'listing')} ({added:,} new, {changed:,} changed, {removed:,} removed)")
    if notice:
        paragraph(notice, "note: ")
    if json:
        rows = [outcome._asdict() | {"error": outcome.error.message if outcome.error else None} for outcome in outcomes]
        print_json({"registries": rows})
    if any(outcome.error for outcome in outcomes):
        raise SystemExit(1)


def _present(hits: list[Hit], flags: Flags, semantic: bool, *, offline: bool = False, **more: object) -> None:
    """Print the hits, or on a terminal offer to install one. `more` joins the JSON."""
    if flags.json:
        print_json({"results": [as_json(hit) for hit in hits], **more})
    elif not hits:
        say("Nothing found. Try other words", "." if semantic else ", or --semantic.")
    elif interactive() and sys.stdout.isatty() and not offline:  # The wizard asks the registries.
        from mcplumb_cli.prompts.wizard import install_from

        install_from(hits, flags.scope)
    else:
        print_hits(hits)
