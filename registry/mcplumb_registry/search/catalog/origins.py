"""Whose server a listing is: which listings are mirrors of one server, and which are by the product's maker.

Only names that a registry gives to their owner count as evidence. Anyone can claim a repository or a homepage.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.words import essence, name_words, squashed

_SMITHERY_MIRROR = "official:ai.smithery/"
_SITE = re.compile(r"https://(?:github\.com/(?P<account>[^/]+)|(?:www\.|docs\.)?(?P<host>[\w.-]+)(?:/|$))")
_COMPANY = (
    r"(?:get|go|make|team|try|use)?{}(?:ai|app|com|community|corp|dev|hq|inc|io|js|labs?|official|org|team|tech)?"
)


def leaders(hits: Sequence[Hit]) -> list[int]:
    """For each hit, the position of the one that stands for its server. A server has one listing of each kind."""
    leader = list(range(len(hits)))
    named: dict[str, int] = {}
    kinds: defaultdict[int, set[str]] = defaultdict(set)
    for position in sorted(leader, key=lambda position: _precedence(hits[position])):
        identities, kind = list(_identities(hits[position])), _kind(hits[position])
        known = (named[identity] for identity in identities if identity in named)
        leader[position] = next((first for first in known if kind not in kinds[first]), position)
        kinds[leader[position]].add(kind)
        for identity in identities:
            named.setdefault(identity, leader[position])
    return leader


def _kind(hit: Hit) -> str:
    return "mirror" if hit.id.startswith(_SMITHERY_MIRROR) else hit.registry


def _precedence(hit: Hit) -> tuple[bool, bool, bool, int, int]:
    order = ("builtin", "official", "smithery", "mirror").index(_kind(hit))
    return order > 0, hit.deprecated, not hit.verified, order, -hit.uses


def _identities(hit: Hit) -> Iterator[str]:
    if _kind(hit) == "mirror":
        yield f"smithery {slug(hit).lower()}"
        return
    if hit.registry == "smithery":
        yield f"smithery {hit.qualified_name.replace('/', '-').lower()}"
    if hit.publisher:
        yield _identity(hit.publisher, slug(hit))
    if vouched_for(hit) and (site := _SITE.match(hit.homepage)):
        yield _identity(site["account"] or site["host"], slug(hit))
    for url in hit.urls:
        own = "." in hit.publisher and (site := _SITE.match(url)) and f".{site['host']}".endswith(f".{hit.publisher}")
        if own or vouched_for(hit):
            yield f"hosted {url}"


def _identity(owner: str, name: str) -> str:
    return f"{owner.lower()}/{essence(name) or _brand(owner)}"  # `com.acme/mcp` is `com.acme/acme`.


def _brand(publisher: str) -> str:
    """`acme`, from the account `Acme` or the domain `mcp.acme.com`."""
    return squashed(publisher.split(".")[-2:][0])


def slug(hit: Hit) -> str:
    return hit.qualified_name.rpartition("/")[2]


def vouched_for(hit: Hit) -> bool:
    return hit.verified or hit.registry == "builtin"


def products(hits: Sequence[Hit], leaders: Sequence[int]) -> list[str]:
    """For each hit, the product whose maker publishes it, or nothing if that cannot be told.

    Where a listing that is vouched for has a product, a stranger who holds the account of that name is not its maker.
    """
    claims = [_claim(hit) for hit in hits]
    taken = {claim for hit, claim in zip(hits, claims, strict=True) if vouched_for(hit)}
    granted = []
    for hit, claim, leader in zip(hits, claims, leaders, strict=True):
        is_outdone = claim in taken and not vouched_for(hit) and not vouched_for(hits[leader])
        granted.append("" if is_outdone or hit.deprecated else claim)
    return granted


def _claim(hit: Hit) -> str:
    """The product that a listing and its publisher are both named after: `acme` for `com.acme/acme-mcp`."""
    own = essence(slug(hit))
    if hit.registry == "builtin" or (hit.verified and "/" not in hit.qualified_name):
        return own
    if "/" not in hit.qualified_name or _kind(hit) == "mirror":
        return ""

    brand = _brand(hit.publisher)
    # Anyone can register `acme-inc`, `get-acme` or `acme.xyz`, so those count only once a registry has verified them.
    publisher = hit.publisher.lower()
    if not (hit.verified or publisher == brand or f".{publisher}".endswith(f".{brand}.com")):
        return ""
    if not own:  # Many people call their first try `mcp`, so it takes a domain or a title to make a brand.
        return brand if "." in hit.publisher or essence(hit.name) == brand else ""
    company = _COMPANY if hit.verified else "{}"
    for name in (own, *name_words(slug(hit))):
        if len(name) > 2 and name in brand and re.fullmatch(company.format(re.escape(name)), brand):
            return name
    return ""


def standing(hit: Hit, product: str) -> float:
    """How far a listing is to be preferred, whatever the query: from 0 for an unknown one to about 1."""
    use = 1.0 if hit.registry == "builtin" else min(math.log10(1 + max(hit.uses, 0)) / 5, 1)
    return 0.6 * use + 0.25 * vouched_for(hit) + 0.2 * bool(product) - hit.deprecated
