"""Show a change to a file without showing the file's secrets."""

import difflib
from collections.abc import Iterator

from mcplumb_installer.commit import Change
from mcplumb_installer.files.documents import parse_document
from mcplumb_installer.secrets.detection import secrets_in
from mcplumb_installer.secrets.masks import mask


def masked_diff(change: Change, label: str) -> Iterator[str]:
    texts = [text or "" for text in (change.before, change.after)]
    known = {secret for text in texts for secret in secrets_in(parse_document(change.path, text).data)}
    before, after = (text.removeprefix("\ufeff").splitlines() for text in texts)
    lines = list(difflib.unified_diff(before, after, label, label, lineterm=""))
    yield from lines[:2]
    # Masked as one text: in a comment, a flag and its value may stand on two lines.
    yield from mask("\n".join(lines[2:]), known).splitlines()
