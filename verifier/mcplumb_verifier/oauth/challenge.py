"""The Bearer challenge in a WWW-Authenticate header (RFC 6750, RFC 9728)."""

import re

_ITEM = r'([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?'


def bearer_challenge(header: str) -> dict[str, str]:
    """Its parameters, apart from those of any other scheme in the header."""
    parameters, scheme = {}, ""
    for item in re.finditer(_ITEM, header):
        name, quoted, bare = item.groups()
        if quoted is None and bare is None:
            scheme = name.lower()
        elif scheme == "bearer":
            parameters[name.lower()] = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
    return parameters
