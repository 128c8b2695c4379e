"""The entry for one of a listing's hosted addresses."""

import re
from dataclasses import replace
from urllib.parse import quote

from mcplumb_installer.errors import Error
from mcplumb_installer.server import Server, Transport
from mcplumb_installer.sources.placeholders import find_placeholders
from mcplumb_installer.values import Ref, Value, references, value
from mcplumb_registry.listing.listing import Answers, Config, Listing
from mcplumb_registry.providers.official.inputs import Inputs, Slot, fill_named, fixed_text
from mcplumb_registry.providers.official.schema import Endpoint, Input
from mcplumb_verifier.urls import require_safe

TRANSPORTS: dict[str, Transport] = {"streamable-http": "http", "sse": "sse"}


def with_remote(listing: Listing, remote: Endpoint) -> Listing:
    """The listing with this address's settings and recipe. Raises if the address cannot be used."""
    transport = TRANSPORTS[remote.type]
    spec = Input().but(value=_with_parts(remote.url), variables=remote.variables, is_required=True)
    if not remote.url:
        raise Error("it is listed as hosted but has no address.")
    if fixed_text(spec) is None:
        raise Error(f"its address, {remote.url}, is only an example.")
    inputs = Inputs([spec, *remote.headers])
    address = inputs.slot("url", spec, local=False, strict=False)
    _require_safe(address)
    headers = inputs.named_slots(map(_explained, remote.headers), local=False, strict=False)
    if odd := [name for name in headers if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII)]:
        raise Error(f"it asks for a header called {odd[0]!r}, which is not a header's name.")
    # A host knows its own default for a header, but not for a part of one.
    composed = [slot for slot in headers.values() if len(slot) > 1]
    parts = {ref.name for slot in composed for ref in references(slot)}
    settings = [
        replace(setting, required=True) if setting.key in parts and setting.default else setting
        for setting in inputs.settings.values()
    ]

    def recipe(config: Config) -> Server:
        url = _url(address, config.values)
        _require_safe(url)
        return Server(transport, url=url, headers=fill_named(headers, config.values))

    return replace(listing, settings=tuple(settings), recipe=recipe)


def _with_parts(url: str) -> str:
    """An example in an address, such as `[YOUR_TOKEN]`, becomes a `{part}` to ask for."""
    for start, end, label in reversed(find_placeholders(url)):
        words = re.findall(r"[A-Za-z0-9]+", label or url[start:end])
        key = "-".join(words).lower() or "value"
        is_part_already = "{" in url[max(start - 1, 0) : end]
        if not is_part_already:
            url = url[:start] + "{" + key + "}" + url[end:]
    return url


def _explained(header: Input) -> Input:
    if header.name.lower() != "authorization" or fixed_text(header):
        return header
    advice = "Give the whole header, such as `Bearer TOKEN`."
    return header.but(description=f"{header.description.rstrip('. ')}. {advice}".lstrip(". "))


def _url(address: Slot, answers: Answers) -> Value:
    """The address with its answers put in. Those in its query are percent-encoded."""
    url: list[str | Ref] = []
    for part in address:
        if isinstance(part, str):
            url.append(part)
            continue
        in_query = any("?" in earlier for earlier in url if isinstance(earlier, str))
        for piece in answers[part.name][0]:
            if in_query and isinstance(piece, str):  # A reference is encoded when it is resolved.
                piece = quote(piece, safe="", errors="replace")
            url.append(piece)
    return value(*url)


def _require_safe(url: Value) -> None:
    """Check as much of an address as is known. One that starts with a reference is the user's own."""
    if isinstance(url[0], str):
        require_safe("".join(part if isinstance(part, str) else "0" for part in url))
