"""Servers as digests, which is how the reconciler compares them and how the records keep them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from mcplumb_installer.parts import parts_of, with_parts
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, references, value

Secrets = Iterable[tuple[str, str]]  # Pairs of a variable and a secret. A variable may have had several.


def digests_of(server: Server, secrets: Secrets = ()) -> dict[str, str]:
    """A digest of each part. A stored secret counts the same whether it is written out or referred to."""
    server = server.map_references(lambda ref: ref.as_variable() if ref.asked else ref)  # As the launcher has them.
    return {part: digest(content) for part, content in parts_of(with_references(server, secrets)).items()}


def digest(content: Any) -> str:
    """A short digest of JSON data that may hold references."""
    return hashlib.sha256(_ENCODER.encode(content).encode()).hexdigest()[:12]


def with_references(server: Server, secrets: Secrets) -> Server:
    """The server with a reference wherever one of these secrets is written out."""
    # The longest first, since one secret may be part of another.
    for variable, secret in sorted(secrets, key=lambda pair: -len(pair[1])):
        if not secret:
            continue
        for spelling in dict.fromkeys([secret, quote(secret, safe="", errors="replace")]):
            server = _replaced(server, spelling, Ref(variable))
    return server


def referring_like(model: Server, server: Server, secrets: Secrets) -> Server:
    """`server` with references for its secrets, but only where `model` refers to them.

    Elsewhere the same text may be no secret at all, and a reference there would give the secret away.
    """
    secrets = list(secrets)
    for part in parts_of(model).keys() & parts_of(server).keys():
        wanted = _references_in(model, part)
        referring = with_references(server, [pair for pair in secrets if pair[0] in wanted])
        if _references_in(referring, part).total() <= wanted.total():
            server = with_parts(server, referring, [part])
    return server


def _references_in(server: Server, part: str) -> Counter[str]:
    texts = with_parts(Server(), server, [part]).values()
    return Counter(ref.variable for text in texts for ref in references(text))


def _replaced(server: Server, secret: str, ref: Ref) -> Server:
    def parts(text: Value) -> Iterator[str | Ref]:
        for part in text:
            if isinstance(part, Ref):
                yield part
                continue
            first, *others = part.split(secret)
            yield first
            for other in others:
                yield from (ref, other)

    return server.map_values(lambda text: value(*parts(text)))


def _spelled(content: Any) -> Any:
    if isinstance(content, Ref):
        return {content.kind: content.name, "default": content.default}
    return str(content)


_ENCODER = json.JSONEncoder(sort_keys=True, default=_spelled)
