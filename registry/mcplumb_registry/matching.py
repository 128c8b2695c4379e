"""Which listing has a repository or a package that the user named.

Anyone can write any repository into a listing, so that alone decides nothing: the listing must also be built in, or
published under the name of the repository's owner. A package is different, since the official registry checks that
a publisher owns the packages that it lists.
"""

from collections.abc import Callable
from contextlib import suppress

from mcplumb_installer.errors import Error
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.repository import Repository, repository_at
from mcplumb_registry.net import background
from mcplumb_registry.providers.builtin import provider as builtin
from mcplumb_registry.providers.provider import Context, Registry, Unknown
from mcplumb_registry.providers.table import REGISTRIES
from mcplumb_registry.search.catalog import origins, store

_MOST_NAMED = 8  # Ids in one hint.


def id_for_repository(repository: Repository, context: Context) -> str:
    """The id of the one listing that can be trusted to come from a repository. Raises if there is no such one."""
    built_in = [hit for hit in builtin.hits() if repository.holds(repository_at(hit.repository))]
    if built_in:
        return _only(built_in, str(repository))

    root = repository._replace(folder="")
    found, failures = _candidates(repository.name, lambda registry: registry.from_repository(root, context), context)
    claiming = [hit for hit in found if repository.holds(repository_at(hit.repository))]
    owners_own = [hit for hit in claiming if hit.publisher.lower() == repository.owner]
    if owners_own and repository.forge == "github.com":  # The only forge whose accounts the registries go by.
        return _only(_without_mirrors(owners_own), str(repository))
    if failures:
        raise failures[0]
    if claiming:
        message = f"No listing by {repository.owner} has {repository}, though others say that they come from it."
        raise Error(message, f"If you trust its publisher, install one by its id: {_ids(claiming)}.")
    hint = "Copy the install command or the config snippet from its README, and pass that to `mcp install`."
    raise Unknown(f"No listing has the repository {repository}.", hint)


def built_in_with_package(package: str) -> str | None:
    """The id of the built-in listing that runs a package, if one does."""
    return next((hit.id for hit in builtin.hits() if _has_package(hit, package)), None)


def id_for_package(package: str, context: Context) -> str | None:
    """The id of the listing that runs a package. None if no registry that answers has one."""
    found, _ = _candidates(package, lambda registry: registry.with_package(package, context), context)
    having = [hit for hit in found if _has_package(hit, package)]
    return _only(having, package) if having else None


def _has_package(hit: Hit, package: str) -> bool:
    return any(listed.partition(":")[2].lower() == package.lower() for listed in hit.packages)


def _candidates(text: str, ask: Callable[[Registry], list[Hit]], context: Context) -> tuple[list[Hit], list[Error]]:
    """The local index's listings that mention a text and those that the registries give, with any failures."""
    hits = {hit.id: hit for hit in _indexed(text, context)}
    failures = []
    for answer in background.start(ask, REGISTRIES.values()):
        try:
            hits |= {hit.id: hit for hit in answer.result()}
        except Error as error:
            failures.append(error)
    return list(hits.values()), failures


def _indexed(text: str, context: Context) -> list[Hit]:
    with suppress(store.Damaged), store.opened(context.host) as catalog:
        if catalog:
            # An id from an index of another registry could be a stranger's in this one.
            current = [
                prefix
                for prefix, copy in catalog.copies.items()
                if copy.address == REGISTRIES[prefix].location.recorded(context.host)
            ]
            return [hit for hit in catalog.index.mentioning(text) if hit.registry in current]
    return []


def _without_mirrors(hits: list[Hit]) -> list[Hit]:
    return [hits[position] for position in sorted(set(origins.leaders(hits)))]


def _only(hits: list[Hit], what: str) -> str:
    """The id of the one hit, not counting deprecated ones unless all are. Raises if there are several."""
    current = [hit for hit in hits if not hit.deprecated] or hits
    if len(current) > 1:
        raise Error(f"{len(current)} listings have {what}.", f"Install one by its id: {_ids(current)}.")
    return current[0].id


def _ids(hits: list[Hit]) -> str:
    ids = [hit.id for hit in hits[:_MOST_NAMED]]
    if len(hits) > _MOST_NAMED:
        ids.append("and others")
    return ", ".join(ids)
