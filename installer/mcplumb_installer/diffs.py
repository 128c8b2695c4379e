"""Show a change to a file without showing the file's secrets."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from mcplumb_installer.clients.canonical import DETAILS
from mcplumb_installer.files.documents import parse_document
from mcplumb_installer.files.edits import Change
from mcplumb_installer.secrets.detection import find_secrets, labelled_texts
from mcplumb_installer.secrets.masks import MASK, Verbatim, is_distinctive, mask

_FOLD = r"(?:\\?\s)*+"  # What YAML or TOML may put between two characters of a string that runs over several lines.


def masked_diff(change: Change, label: str) -> Iterator[str]:
    """A unified diff of the real lines, so that a changed secret shows as a change, written with the masked ones."""
    before, after = (_Version(change.path, text or "") for text in (change.before, change.after))
    lines = list(difflib.unified_diff(before.lines, after.lines, label, label, lineterm=""))
    yield from lines[:2]

    shown = []
    old = new = 0
    for line in lines[2:]:
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            old, new = int(hunk[1]) - 1, int(hunk[2]) - 1
            shown.append(line)
        elif line.startswith("+"):
            shown.append("+" + after.unfolded[new])
            new += 1
        else:
            shown.append(line[0] + before.unfolded[old])
            old += 1
            if line.startswith(" "):
                new += 1
    # Masked as one text: in a comment, a flag and its value may stand on two lines.
    yield from map(Verbatim, mask("\n".join(shown), before.secrets | after.secrets).splitlines())


class _Version:
    """A file's lines, also without those of its secrets that a look at a few lines would miss."""

    def __init__(self, path: Path, text: str) -> None:
        data = parse_document(path, text).data
        self.lines = text.removeprefix("\ufeff").splitlines()
        self.secrets: set[str] = set()

        whole = "\n".join(self.lines)
        ours = set(labelled_texts(data.get(str(DETAILS[0]))))  # Ids and checksums, however random they look.
        for label, scalar in set(labelled_texts(data)):
            for found in find_secrets(scalar, label):
                if not found.sure and (label, scalar) in ours:
                    continue
                secret = scalar[found.start : found.end]
                self.secrets.add(secret)
                if not is_distinctive(secret):
                    lead = scalar[: found.start].strip()[-40:]
                    whole = _hide(whole, secret, after=lead or label)
                elif secret not in whole:
                    whole = _hide(whole, secret)
        self.unfolded = whole.split("\n")


def _hide(text: str, secret: str, after: str = "") -> str:
    """Mask a secret however it is folded, line for line. A common word is a secret only `after` what makes it one."""
    lead = rf"{re.escape(after)}\W{{0,200}}?" if after else ""
    characters = _FOLD.join(re.escape(character) for character in secret if not character.isspace())

    def masked(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"\S.*", MASK, match[2])

    return re.sub(f"({lead})({characters})", masked, text)
