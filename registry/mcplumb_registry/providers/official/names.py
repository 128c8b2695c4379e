"""Names in the official registry, which are a reversed domain, a slash and the publisher's own name."""

import re

from mcplumb_registry import loose
from mcplumb_registry.listing.words import FILLER

_FILLER = FILLER | {"remote", "official", "www"}


def is_name(text: str) -> bool:
    """Whether a text can be a server's name. A company's own registry may have names without a namespace."""
    return bool(re.fullmatch(r"[A-Za-z0-9][\w.-]*(/[\w.-]+)?", text, re.ASCII))


def without_forge(name: str) -> str:
    """A name without the `io.github.` that most start with, which says nothing of the server."""
    return name.removeprefix("official:").removeprefix("io.github.")


def default_name(name: str) -> str:
    """`io.github.acme/notes-mcp-server` gives `notes`, and `com.acme/mcp` gives `acme`."""
    namespace, _, own = without_forge(name).rpartition("/")
    labels = namespace.split(".")
    owner = labels[1:] or labels  # Without a top-level domain.
    for words in (re.split(r"[._-]+", own), owner):
        if telling := [word for word in words if word and word.lower() not in _FILLER]:
            return "-".join(telling).strip("-").lower()[:64]
    return "server"


def package_name(package: loose.Json) -> str:
    """A package's kind and name without a version, such as `npm:@acme/notes`."""
    kind = loose.text(package, "registryType")
    name = loose.text(package, "identifier")
    if kind == "oci":
        name = untagged(name)
    return f"{kind}:{name}"


def untagged(image: str) -> str:
    """An image's name without its tag and digest. The port of its host stays."""
    folder, slash, last = image.partition("@")[0].rpartition("/")
    return folder + slash + last.partition(":")[0]
