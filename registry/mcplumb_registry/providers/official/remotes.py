"""The entry for one of a listing's hosted addresses."""

import re
from dataclasses import replace
from urllib.parse import quote

from mcplumb_installer.errors import Error
from mcplumb_installer.server import Server, Transport
from mcplumb_installer.sources.placeholders import find_placeholders
from mcplumb_installer.values import Ref, Value, value
from mcplumb_registry.listing.listing import Answers, Config, Listing
from mcplumb_registry.providers.official.inputs import Inputs, Slot, fill_named, fixed_text
from mcplumb_registry.providers.official.schema import Endpoint, Input
from mcplumb_verifier.urls import require_safe

TRANSPORTS: dict[str, Transport] = {"streamable-http": "http", "sse": "sse"}


def with_remote(listing: Listing, remote: Endpoint) -> Listing:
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
    parts = {part.name for slot in headers.values() if len(slot) > 1 for part in slot if isinstance(part, Ref)}
    settings = [
        replace(setting, required=True) if setting.key in parts and setting.default else setting
        for setting in inputs.settings.values()
    ]

    def recipe(config: Config) -> Server:
        _require_safe(url := _url(address, config.values))
        return Server(transport, url=url, headers=fill_named(headers, config.values))

    return replace(listing, settings=tuple(settings), recipe=recipe)


def _with_parts(url: str) -> str:
    """An example in an address, such as `[YOUR_TOKEN]`, becomes a `{part}` to ask for."""
    for start, end, label in reversed(find_placeholders(url)):
        key = "-".join(re.findall(r"[A-Za-z0-9]+", label or url[start:end])).lower() or "value"
        if "{" not in url[max(start - 1, 0) : end]:
            url = f"{url[:start]}{{{key}}}{url[end:]}"
    return url


def _explained(header: Input) -> Input:
    if header.name.lower() != "authorization" or fixed_text(header):
        return header
    advice = "Give the whole header, such as `Bearer TOKEN`."
    return header.but(description=f"{header.description.rstrip('. ')}. {advice}".lstrip(". "))


def _url(address: Slot, answers: Answers) -> Value:
    url: list[str | Ref] = []
    for part in address:
        in_query = any("?" in earlier for earlier in url if isinstance(earlier, str))
        if isinstance(part, str):
            url.append(part)
        else:  # A reference is encoded when it is resolved.
            answer = answers[part.name][0]
            url += (quote(p, safe="", errors="replace") if in_query and isinstance(p, str) else p for p in answer)
    return value(*url)


def _require_safe(url: Value) -> None:
    """As far as it is known: an address that starts with a reference is the user's own."""
    if isinstance(url[0], str):
        require_safe("".join(part if isinstance(part, str) else "0" for part in url))
