"""What the name of a setting, variable, header or flag says about its value.

A name is read as a noun phrase, whose last word says what the value is. So `BUDGET_TOKEN` is a token, and
`TOKEN_BUDGET` is a budget.
"""

import functools
import re
from typing import Literal

Role = Literal[
    "secret",  # API_KEY, --password
    "key",  # STRIPE_KEY, AUTH: often a secret, but also a sort key or a mode.
    "mention",  # TOKEN_GITHUB, --no-auth: a secret's word is in it, though not as the noun.
    "neutral",  # INTEGRATION, or no name at all.
    "plain",  # SPREADSHEET_ID, TOKEN_FILE: it is something else, however random it looks.
]


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These count at the end of a word too, since people write PGPASSWORD and braveapikey.
_SECRET_ENDINGS = ("token", "secret", "password", "passwd", "passphrase", "passcode", "mnemonic", "passwort")
_SECRET_NOUNS = _set_of("pass pwd pw pin pat jwt bearer authorization secrets passwords requirepass senha clave")
_KEY_NOUNS = _set_of(
    "key keys tokens auth authentication credential credentials cred creds cookie cookies sig signature hmac"
    " salt pepper otp totp sas psk dsn"
)
_MENTIONS = _set_of("session login license licence seed code webhook private")

# Two words that name a secret only together.
_SECRET_PAIRS = _set_of(
    "apikey accesskey secretkey privatekey licensekey licencekey masterkey signingkey encryptionkey accountkey"
    " subscriptionkey adminkey authkey appkey applicationkey consumerkey servicekey rolekey sharedkey"
    " apihash seedphrase recoveryphrase secretphrase accesscode authcode sessionstring keybase"
    " honeycombteam"
)
_PLAIN_PAIRS = _set_of(
    "projectkey spacekey issuekey sortkey primarykey foreignkey partitionkey rowkey cachekey objectkey routingkey"
    " idempotencykey hashkey rangekey groupkey orderkey teamkey boardkey hotkey publickey publishablekey sitekey"
    " hostkey pagetoken codechallenge"
)
_PLAIN_NOUNS = _set_of(
    "id ids identifier uuid guid sid arn ref slug name names user username email address account tenant organization"
    " org origin project workspace team channel database db bucket region zone domain host hostname port namespace"
    " cluster file filename filepath path paths dir directory folder root sock socket"
    " commit sha revision rev branch tag version digest checksum fingerprint thumbprint integrity image model"
    " type mode method provider strategy scheme format algorithm level scope scopes audience issuer authority"
    " prefix suffix field env var vars variable command cmd helper enabled disabled required state"
    " pattern source encoding backend policy location label title description template locale language"
    " budget limit count size length timeout ttl expiry lifetime interval seconds ms"
)

# `API_KEY_PROD` and `TOKEN_B64` say which one it is and how it is written, after the noun.
_QUALIFIERS = _set_of("prod production dev staging test live old new value raw b base hex json pem s v ro rw")
# `USE_TOKEN` and `MAX_TOKENS` are a switch and an amount.
_SWITCHES = _set_of("no use enable disable require skip allow ignore is has max min num")


@functools.lru_cache(1024)
def role_of(name: str) -> Role:
    """What a name promises about its value."""
    words = _words(name)
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    if not words:
        return "neutral"
    if name in ("PWD", "OLDPWD"):  # The shell's folders. In a connection string, the structure says otherwise.
        return "plain"

    role = _role_of_noun(words)
    if role in ("secret", "key") and not _SWITCHES.isdisjoint(words[:-1]):
        return "mention"
    if role == "neutral" and any(map(_is_about_secrets, words)):
        return "mention"
    return role


def _role_of_noun(words: list[str]) -> Role:
    noun = words[-1]
    pair = "".join(words[-2:])
    if noun.removesuffix("s") in _PLAIN_PAIRS or pair.removesuffix("s") in _PLAIN_PAIRS:
        return "plain"
    if noun.endswith(_SECRET_ENDINGS) or noun in _SECRET_NOUNS:
        return "secret"
    if pair.removesuffix("s").endswith(tuple(_SECRET_PAIRS)):
        return "secret"
    if noun in _KEY_NOUNS or noun.endswith(("key", "auth")):
        return "key"
    if pair.endswith(("sessionid", "secretid", "accesskeyid", "sessid")):  # Such an id may be enough to get in.
        return "mention"
    if noun in _PLAIN_NOUNS or re.sub("(?:s|id|name)$", "", noun) in _PLAIN_NOUNS:  # Also IMAGEID and DBNAME.
        return "plain"
    return "neutral"


def _is_about_secrets(word: str) -> bool:
    return word.endswith(_SECRET_ENDINGS) or word in _SECRET_NOUNS or word in _KEY_NOUNS or word in _MENTIONS


def _words(name: str) -> list[str]:
    """`apiKey`, `X-API-Key` and `APIKey2` all end in `api`, `key`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
