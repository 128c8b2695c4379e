"""The Bearer challenge in a WWW-Authenticate header (RFC 6750, RFC 9728)."""

import re

_NAME = r'([^\s,="]+)'
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_BARE = r"([^\s,]*)"
_ITEM = rf"{_NAME}(?:\s*=\s*(?:{_QUOTED}|{_BARE}))?"  # A parameter, or without a value the name of a scheme.


def bearer_challenge(header: str) -> dict[str, str]:
    """The Bearer challenge's parameters, apart from those of any other scheme in the header."""
    parameters = {}
    scheme = ""
    for item in re.finditer(_ITEM, header):
        name, quoted, bare = item.groups()
        if quoted is None and bare is None:
            scheme = name.lower()
        elif scheme == "bearer":
            parameters[name.lower()] = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
    return parameters
