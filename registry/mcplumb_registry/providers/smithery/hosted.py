"""A hosted server's entry: each setting goes to a header or to the URL's query."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import quote

from mcplumb_installer.errors import Error
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, value
from mcplumb_registry.listing.listing import Config
from mcplumb_registry.listing.setting import Setting
from mcplumb_registry.listing.template import join
from mcplumb_registry.providers.smithery.body import Schema
from mcplumb_verifier.urls import require_safe

# A header's name, other than those that Smithery or HTTP itself keeps.
_HEADER = re.compile(r"(?!(authorization|cookie|host|cf-.*|smithery-.*)$)[\w.-]+", re.ASCII | re.IGNORECASE)


def recipe(url: str, settings: Sequence[Setting]) -> Callable[[Config], Server]:
    """What makes a hosted server's entry from the answers. Raises if its address or headers cannot be used."""
    if not url:
        raise Error("it is listed as hosted but has no address.")
    require_safe(url)
    sources = {setting.key: Schema.model_validate(setting.schema).source for setting in settings}
    header_of = {key: source.header for key, source in sources.items() if source.header}
    for key, header in header_of.items():
        if not _HEADER.fullmatch(header):
            raise Error(f"its setting {key} asks for the header {header}, which a listing may not use.")
    query_of = {key: source.query for key, source in sources.items() if source.query}
    lists = {setting.key for setting in settings if setting.multiple}

    def build(config: Config) -> Server:
        headers: dict[str, Value] = {}
        query: dict[str, Value] = {}
        for key, answers in config.values.items():
            name = query_of.get(key, key)
            if key in header_of:
                headers[header_of[key]] = join(answers)
            elif key in lists:
                query |= {f"{name}.{index}": answer for index, answer in enumerate(answers)}
            else:
                query[name] = answers[0]
        return Server("http", url=_with_query(url.partition("#")[0], query), headers=headers)

    return build


def _with_query(url: str, query: dict[str, Value]) -> Value:
    parts: list[str | Ref] = [url]
    separator = "&" if "?" in url else "?"
    for name, answer in query.items():
        parts += [separator, _encode(name), "=", *map(_encode, answer)]
        separator = "&"
    return value(*parts)


def _encode(part: str | Ref) -> str | Ref:
    """Literal text, percent-encoded. A reference is encoded when it is resolved."""
    return quote(part, safe="", errors="surrogateescape") if isinstance(part, str) else part
