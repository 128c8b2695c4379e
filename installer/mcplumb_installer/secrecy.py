"""Tell which text is a secret."""

import re

_SECRET_WORDS = frozenset(
    ["apikey", "auth", "authorization", "bearer", "cookie", "credential", "credentials", "dsn", "jwt", "key", "passphrase", "passwd", "password", "pat", "pwd", "secret", "sig", "signature", "token"]
)


def looks_secret(name: str) -> bool:
    """Whether a setting, variable, header or flag of this name is likely to hold a secret."""
    return bool(_SECRET_WORDS.intersection(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())))
