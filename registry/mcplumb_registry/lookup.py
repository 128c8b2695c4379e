"""From what the user typed to a listing that is ready to configure."""

import re

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry import matching
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.listing.repository import repository_at
from mcplumb_registry.listing.url_secrets import with_url_warning
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.builtin.provider import suggestion, tables
from mcplumb_registry.providers.provider import Context, Key, Unknown, no_key
from mcplumb_registry.providers.table import BUILTIN, OFFICIAL, PROVIDERS, SMITHERY

MAX_ID = 4096  # Characters.


def claims(text: str) -> bool:
    """Whether a text is plainly for `find`: an id with a prefix, a bundle, a repository or a listing's page.

    `find` takes a bare name too, but so might others.
    """
    if len(text) > MAX_ID:
        return False
    return _with_prefix(text) is not None or repository_at(text) is not None


def find(id: str, *, key: Key = no_key, host: Host | None = None) -> Listing:
    """The listing for an id, a bundle's path or URL, a repository's URL or a bare name. Nothing is downloaded."""
    if len(id) > MAX_ID or "\0" in id:
        raise UsageError(f"An id is text of at most {MAX_ID:,} characters.")
    return with_url_warning(_find(id, Context(host or Host(), key)))


def fetch(listing: Listing, *, key: Key = no_key, on_progress: Count, host: Host | None = None) -> Listing:
    """Download a bundle to the cache and take its settings from its manifest. Progress is in bytes, of a total."""
    if listing.bundle is None:
        return listing

    from mcplumb_registry.providers.bundle.manifest import with_manifest
    from mcplumb_registry.providers.bundle.store import save

    context = Context(host or Host(), key)
    provider = PROVIDERS[listing.id.partition(":")[0]]
    content = provider.download(listing.bundle, context, on_progress)
    return with_manifest(listing, save(listing.bundle, content, context.host), context.host)


def _find(id: str, context: Context) -> Listing:
    if prefixed := _with_prefix(id):
        return _find_by_id(prefixed, context)
    if repository := repository_at(id):
        return _find_by_id(matching.id_for_repository(repository, context), context)
    if re.match(r"https?://", id):
        hint = "For a server at that address, use `mcp add NAME --url URL`. For a listing's id, use `mcp search`."
        raise UsageError("A URL is not a listing's id.", hint)
    if ":" in id:
        prefixes = ", ".join(f"{prefix}:" for prefix in PROVIDERS)
        raise UsageError(f"{id} is not a listing's id.", f"An id starts with one of {prefixes}")
    return _find_by_name(id, context)


def _with_prefix(text: str) -> str | None:
    """The id, if the text is one or has a form that belongs to one provider."""
    prefix, colon, _ = text.partition(":")
    if colon and prefix in PROVIDERS:
        return text
    for provider in PROVIDERS.values():
        if name := provider.name_in(text):
            return f"{provider.prefix}:{name}"
    return None


def _find_by_id(id: str, context: Context) -> Listing:
    prefix, _, name = id.partition(":")
    return PROVIDERS[prefix].find(name, context)


def _find_by_name(name: str, context: Context) -> Listing:
    """The listing for a name without a prefix.

    A package registry is never asked, since that is how a mistyped name comes to run a look-alike.
    """
    if name.lower() in tables():
        return BUILTIN.find(name, context)
    package = name.removesuffix("@latest")
    if id := matching.built_in_with_package(package):
        return _find_by_id(id, context)

    if re.match(r"[\w-]+\.[\w.-]+/", name):  # A reversed domain, as in `io.github.acme/notes`.
        try:
            return OFFICIAL.find(name, context)
        except Error as error:
            # Smithery is not tried unasked: a stranger could hold the name of a company's private server there.
            error.hint += f" If it is on Smithery, write smithery:{name}."
            raise

    package_hint = _package_hint(package)
    if package_hint and re.search(r".(@|==)", package):
        raise UsageError(f"{name} is one version of a package, not a listing.", package_hint)
    try:
        return SMITHERY.find(package, context)
    except Error as error:
        if isinstance(error, Unknown) and (id := matching.id_for_package(package, context)):
            return _find_by_id(id, context)
        error.hint = f"{suggestion(name)}{error.hint} {package_hint}".strip()
        raise


def _package_hint(package: str) -> str:
    """How to ask for a package by this name, if it could be one."""
    if re.fullmatch(r"@[\w.-]+/[\w.-]+(@[\w.+-]+)?", package):
        return f"If you mean the package, write npm:{package}."
    if re.fullmatch(r"\w[\w.-]*==[\w.+!-]+", package):
        return f"If you mean the package, write pypi:{package}."
    if re.fullmatch(r"\w[\w.-]*(@[\w.+-]+)?", package):
        return f"If you mean a package, write npm:{package} or pypi:{package}."
    return ""
