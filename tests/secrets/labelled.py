"""Score secret detection on labelled settings: `python -m tests.secrets.labelled`.

The settings are model-labelled. Each line of a `.txt` file here is a name and a value, and a `#` line starts a group.
A name is a variable's, or a flag's, or `url`, or `arg` for an argument with no flag. `«...»` marks the secret in a
value, and a value without one is plain. `{hex32}` and its like are drawn afresh for each seed, so that no file holds
what a scanner would take for a real key.
"""

import base64
import random
import re
import string
import uuid
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.server import Server
from mcplumb_installer.values import value

ALPHABETS = {
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "alnum": string.ascii_letters + string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "letters": string.ascii_lowercase,
    "digits": string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "url": string.ascii_letters + string.digits + "-_",
}


class Labelled(NamedTuple):
    group: str
    name: str
    text: str
    secrets: list[str]

    def server(self):
        if self.name == "url":
            return Server("http", url=value(self.text))
        if self.name == "arg":
            return Server(command=value("server"), args=(value(self.text),))
        if self.name.startswith("-"):
            return Server(command=value("server"), args=(value(self.name), value(self.text)))
        return Server(command=value("server"), env={self.name: value(self.text)})

    def is_handled_rightly(self):
        """A plain setting stays as it is. Of a secret, no four characters in a row stay, beyond those around it."""
        bare, stored = extract_secrets("server", self.server())
        if not self.secrets:
            return not stored
        left = "\0".join(part for text in bare.values() for part in text if isinstance(part, str))
        around = re.sub("|".join(map(re.escape, self.secrets)), "\0", self.text, count=len(self.secrets))
        pieces = {secret[start : start + 4] for secret in self.secrets for start in range(max(len(secret) - 3, 1))}
        return bool(stored) and not any(
            piece in left and piece not in f"server {self.name} {around}" for piece in pieces
        )


def settings(half, seed=0):
    draw = random.Random(seed)
    group = ""
    for line in (Path(__file__).parent / f"{half}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            group = line.lstrip("# ")
        elif line:
            name, _, template = line.partition(" ")
            marked = re.sub(r"\{([a-zA-Z]+?)(\d*)\}", lambda match: _drawn(draw, match), template)
            yield Labelled(group, name, re.sub("[«»]", "", marked), re.findall("(?s)«(.*?)»", marked))


def _drawn(draw, match):
    kind, length = match.groups()
    if kind == "uuid":
        return str(uuid.UUID(int=draw.getrandbits(128), version=4))
    if kind == "jwt":
        parts = (b'{"alg":"HS256"}', b'{"sub":"%d"}' % draw.getrandbits(40), draw.randbytes(32))
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    if kind == "pem":
        body = base64.encodebytes(draw.randbytes(150)).decode()
        return f"-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----"
    if kind in ALPHABETS and length:
        return "".join(draw.choices(ALPHABETS[kind], k=int(length)))
    return match[0]


def score(half, seeds=20):
    """The share of secrets that were stored, the share of plain settings that were moved, and the mistakes."""
    drawn = [setting for seed in range(seeds) for setting in settings(half, seed)]
    wrong = [setting for setting in drawn if not setting.is_handled_rightly()]
    totals = Counter(bool(setting.secrets) for setting in drawn)
    mistakes = Counter(bool(setting.secrets) for setting in wrong)
    return 1 - mistakes[True] / totals[True], mistakes[False] / totals[False], wrong


if __name__ == "__main__":
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        stored, moved, wrong = score(path.stem)
        kinds = Counter(bool(setting.secrets) for setting in settings(path.stem))
        print(f"{path.stem}: {stored:.1%} of {kinds[True]} secrets stored, {moved:.1%} of {kinds[False]} plain moved")
        examples = {(setting.group, setting.name, len(setting.text)): setting for setting in wrong}
        times = Counter((setting.group, setting.name, len(setting.text)) for setting in wrong)
        for key, setting in examples.items():
            print(f"  {times[key]:2} of 20 draws, {setting.group}: {setting.name} {setting.text[:110]!r}")
