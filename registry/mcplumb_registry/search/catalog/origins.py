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
# What a company adds to its product's name when the plain one is taken.
_COMPANY = (
    r"(?:get|go|make|team|try|use)?{}(?:ai|app|com|community|corp|dev|hq|inc|io|js|labs?|official|org|team|tech)?"
)


def leaders(hits: Sequence[Hit]) -> list[int]:
    """For each hit, the position of the one that stands for its server. A server has one listing of each kind."""
    leader_of = list(range(len(hits)))
    by_identity: dict[str, int] = {}  # The leader of the server that has it.
    kinds_led: defaultdict[int, set[str]] = defaultdict(set)
    for position in sorted(range(len(hits)), key=lambda position: _precedence(hits[position])):
        identities = list(_identities(hits[position]))
        kind = _kind(hits[position])
        candidates = (by_identity[identity] for identity in identities if identity in by_identity)
        leader = next((candidate for candidate in candidates if kind not in kinds_led[candidate]), position)
        leader_of[position] = leader
        kinds_led[leader].add(kind)
        for identity in identities:
            by_identity.setdefault(identity, leader)
    return leader_of


def _kind(hit: Hit) -> str:
    return "mirror" if hit.id.startswith(_SMITHERY_MIRROR) else hit.registry


def _precedence(hit: Hit) -> tuple[bool, bool, bool, int, int]:
    """Sorts first the listing that should stand for a server. A built-in one always does."""
    order = ("builtin", "official", "smithery", "mirror").index(_kind(hit))
    return order > 0, hit.deprecated, not hit.verified, order, -hit.uses


def _identities(hit: Hit) -> Iterator[str]:
    """Texts that two listings have in common only if they are the same server."""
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
        if vouched_for(hit) or _is_on_domain(url, hit.publisher):
            yield f"hosted {url}"


def _is_on_domain(url: str, publisher: str) -> bool:
    """Whether the publisher is a domain, and the URL is on it."""
    if "." not in publisher:
        return False
    site = _SITE.match(url)
    return site is not None and f".{site['host']}".endswith(f".{publisher}")


def _identity(owner: str, name: str) -> str:
    return f"{owner.lower()}/{essence(name) or _brand(owner)}"  # `com.acme/mcp` is `com.acme/acme`.


def _brand(publisher: str) -> str:
    """`acme`, from the account `Acme` or the domain `mcp.acme.com`."""
    labels = publisher.split(".")
    return squashed(labels[-2] if len(labels) > 1 else publisher)


def slug(hit: Hit) -> str:
    """The last part of a listing's name, after its publisher."""
    return hit.qualified_name.rpartition("/")[2]


def vouched_for(hit: Hit) -> bool:
    """Whether we or a registry have checked who publishes a listing."""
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
    holds_plain_name = publisher == brand or f".{publisher}".endswith(f".{brand}.com")
    if not hit.verified and not holds_plain_name:
        return ""
    if not own:  # Many people call their first try `mcp`, so it takes a domain or a title to make a brand.
        return brand if "." in hit.publisher or essence(hit.name) == brand else ""
    for name in (own, *name_words(slug(hit))):
        if len(name) > 2 and _is_brand_of(name, brand, verified=hit.verified):
            return name
    return ""


def _is_brand_of(product: str, brand: str, *, verified: bool) -> bool:
    """Whether a brand is a product's name or, for a verified publisher, a form of it such as `getacme`."""
    if product == brand:
        return True
    return verified and product in brand and bool(re.fullmatch(_COMPANY.format(re.escape(product)), brand))


def standing(hit: Hit, product: str) -> float:
    """How far a listing is to be preferred, whatever the query: from 0 for an unknown one to about 1."""
    if hit.registry == "builtin":
        use = 1.0
    else:
        use = min(math.log10(1 + max(hit.uses, 0)) / 5, 1)  # It reaches 1 at 100,000 uses.
    return 0.6 * use + 0.25 * vouched_for(hit) + 0.2 * bool(product) - hit.deprecated
