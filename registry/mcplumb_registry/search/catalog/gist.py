"""What the model is given to read: a text without the phrases that every listing has.

A small model weighs each word, so "an MCP server that seamlessly enables..." makes all listings look alike, and
"MCP server" in a query finds those that say nothing else.
"""

import re

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.words import FILLER, squashed, words
from mcplumb_registry.search.catalog.origins import slug

SENTENCES = 4  # Of a description. Later ones are seldom about what the server does.

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=。)")
_PROTOCOL = r"(?:(?:an?|this|the) )?(?:model context protocol|mcp)(?: \(mcp\))?(?: servers?)?"
_BOILERPLATE = re.compile(
    rf"""https?://\S+ | \b(?: (?-x:{_PROTOCOL}) | servers?
        | (?:your\ )?(?:ai|llm)\ (?:assistant|agent|model)s? | llms? | large\ language\ models?
        | (?:enabl|provid|enhanc)(?:e|es|ing) | seamless(?:ly)? | effortless(?:ly)? | easily
        | powerful | comprehensive | standardized | capabilities | integration | workflows?
    )(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)


def passages(hit: Hit) -> list[str]:
    """What is embedded for a listing: its name, then the first sentences of its description.

    Without any sentence, the name serves as one.
    """
    title = squashed(hit.name)
    named = words(hit.name) + [word for word in words(slug(hit)) if word not in title]
    name = " ".join(word for word in named if word not in FILLER)
    description = " ".join(_BOILERPLATE.sub("", hit.description[:2000]).split())
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(description) if len(sentence) > 15]
    if not sentences:
        return [name, f"{name} {description}"]
    return [name, *sentences[:SENTENCES]]


def phrasings(query: str) -> list[str]:
    """What is embedded for a query: as it was asked, and as a listing would put it."""
    without_protocol = re.sub(rf"\b{_PROTOCOL}\b", "", query, flags=re.IGNORECASE)
    plain = " ".join(without_protocol.split()) or query
    return [plain, f"A tool to {plain}"]
