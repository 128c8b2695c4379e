"""Search. Smithery has one hybrid search, so keyword mode filters and orders its candidates here."""

import re
from math import ceil
from urllib.parse import urlencode

from mcplumb_installer.errors import Error, UsageError
from mcplumb_registry import loose
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.words import FILLER
from mcplumb_registry.net import background
from mcplumb_registry.providers.provider import Context
from mcplumb_registry.providers.smithery.api import Session, api_url, qualified_name

DEPTH = 500  # Smithery ranks no more rows than this.
MAX_PAGE_SIZE = 100

_STATES = {
    "verified": {"verified": "true"},
    "deployed": {"isDeployed": "true"},
    "remote": {"remote": "true"},
    "local": {"remote": "false"},
}


def search(query: str, context: Context, *, semantic: bool, limit: int) -> list[Hit]:
    """Smithery's hits for a query, which may have filters such as `is:verified`."""
    if limit < 1:
        raise UsageError("--limit must be at least 1.")
    text, filters = _split(query)
    with Session(context.host, context.key()) as session:
        hits = _gather(session, text, filters, wanted=limit if semantic else DEPTH)
    if not semantic:
        hits = _by_keyword(hits, text)
    return hits[:limit]


def _split(query: str) -> tuple[str, dict[str, str]]:
    """The words to search for, and the parameters that the filters among them stand for."""
    words: list[str] = []
    filters: dict[str, str] = {}
    for word in query.split():
        match word.split(":", 1):
            case ["owner", owner] if owner:
                filters["repoOwner"] = owner
            case ["repo", repo] if repo:
                owner, _, name = repo.rpartition("/")
                filters["repoName"] = name
                if owner:
                    filters["repoOwner"] = owner
            case ["is", state]:
                if state not in _STATES:
                    raise UsageError(f"{word} is not a filter.", f"Use is:{', is:'.join(_STATES)}.")
                filters |= _STATES[state]
            case _:
                words.append(word)
    return " ".join(words), filters


def _gather(session: Session, text: str, filters: dict[str, str], wanted: int) -> list[Hit]:
    """Distinct rows in Smithery's order. The first page says how many there are; the others are read at once."""
    size = min(2 * wanted + 10, MAX_PAGE_SIZE)  # With room for repeats, which are common.
    params = dict(filters)
    if text:
        params |= {"q": text, "topK": str(DEPTH)}

    def read(number: int) -> loose.Json:
        return read_page(session, params, number, size)

    pages = [read(1)]
    last = min(paging(pages[0], "totalPages") or DEPTH, ceil(DEPTH / size))
    hits = distinct_hits(pages)
    while len(hits) < wanted and len(pages) < last and pages[-1]["servers"]:
        pages_needed = ceil((wanted - len(hits)) / size)
        until = min(last, len(pages) + pages_needed)
        pages += background.each(read, range(len(pages) + 1, until + 1))
        hits = distinct_hits(pages)
    return hits


def read_page(session: Session, params: dict[str, str], number: int, size: int) -> loose.Json:
    """One page of the list of servers, counting from 1."""
    query = urlencode(params | {"page": number, "pageSize": size}, errors="replace")
    page = session.get(api_url(session.host, f"/servers?{query}"))
    if not isinstance(page.get("servers"), list):
        raise Error("Smithery's answer has no list of servers.", "Check SMITHERY_BASE_URL.")
    return page


def paging(page: loose.Json, field: str) -> int:
    """One of a page's counts, such as "totalPages". Zero if it is not given."""
    return loose.count(loose.table(page, "pagination"), field)


def distinct_hits(pages: list[loose.Json]) -> list[Hit]:
    """The servers on these pages, each once."""
    rows = [row for page in pages for row in loose.tables(page, "servers")]
    hits: dict[str, Hit] = {}
    for row in rows:
        name = qualified_name(loose.text(row, "qualifiedName"))
        if name and name not in hits:
            hits[name] = Hit(
                id=f"smithery:{name}",
                name=loose.text(row, "displayName") or name,
                description=loose.text(row, "description"),
                uses=loose.count(row, "useCount"),
                verified=row.get("verified") is True,
                remote=row.get("remote") is True,
                homepage=loose.text(row, "homepage"),
            )
    return list(hits.values())


def _by_keyword(hits: list[Hit], text: str) -> list[Hit]:
    """The hits that have every word: an exact name first, then by the words in the name, then by use."""
    words = _words(text) or text.split()
    sought = (set(words) - FILLER) or set(words)

    def names(hit: Hit) -> str:
        return f"{hit.qualified_name} {hit.name}".casefold()

    def has_every_word(hit: Hit) -> bool:
        about = f"{names(hit)} {hit.description.casefold()}"
        return all(word in about for word in words)

    def rank(hit: Hit) -> tuple[bool, int, int, int]:
        slug = set(_words(hit.qualified_name.rpartition("/")[2])) - FILLER
        title = set(_words(hit.name)) - FILLER
        is_exact = bool(sought) and sought in (slug, title)
        as_whole_words = len(sought & (slug | title))
        as_parts = sum(word in names(hit) for word in sought)
        return is_exact, as_whole_words, as_parts, hit.uses

    return sorted(filter(has_every_word, hits), key=rank, reverse=True)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
