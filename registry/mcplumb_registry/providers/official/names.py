"""Names in the official registry, which are a reversed domain, a slash and the publisher's own name."""

import re

from mcplumb_registry import loose
from mcplumb_registry.listing.words import FILLER

_FILLER = FILLER | {"remote", "official", "www"}


def is_name(text: str) -> bool:
    """A company's own registry may have names without a namespace."""
    return bool(re.fullmatch(r"[A-Za-z0-9][\w.-]*(/[\w.-]+)?", text, re.ASCII))


def without_forge(name: str) -> str:
    """Most names start with `io.github.`, which says nothing of the server."""
    return name.removeprefix("official:").removeprefix("io.github.")


def default_name(name: str) -> str:
    """`io.github.acme/notes-mcp-server` gives `notes`, and `com.acme/mcp` gives `acme`."""
    namespace, _, own = without_forge(name).rpartition("/")
    labels = namespace.split(".")
    for words in (re.split(r"[._-]+", own), labels[1:] or labels):
        if telling := [word for word in words if word and word.lower() not in _FILLER]:
            return "-".join(telling).strip("-").lower()[:64]
    return "server"


def package_name(package: loose.Json) -> str:
    kind, identifier = loose.text(package, "registryType"), loose.text(package, "identifier")
    return f"{kind}:{untagged(identifier) if kind == 'oci' else identifier}"


def untagged(image: str) -> str:
    folder, slash, last = image.partition("@")[0].rpartition("/")
    return folder + slash + last.partition(":")[0]
