"""Keep secrets out of the history.

To restore every byte, a record needs the text that a change replaced, and in a user's own file that text may hold a
secret. Each such text goes to the secret store, and the record keeps its number.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from mcplumb_installer.files.batch import Revision
from mcplumb_installer.files.patches import Patch
from mcplumb_installer.secrets.detection import find_in_prose, find_secrets, labelled_texts
from mcplumb_installer.secrets.masks import map_texts
from mcplumb_installer.secrets.shapes import shape_of

_SEAL = "\0sealed "
_OUR_KEY = "mcplumb"  # What stands under it are ids and checksums, however random they look.


def sealed(file: Revision, texts: list[str]) -> Revision:
    """The revision without the texts that hold a secret, which are added to `texts`."""
    secret = set(_scalars_with_secrets(file))
    is_ours = any(change.keys[:1] == (_OUR_KEY,) for change in file.edits)
    for patch in file.patches:
        if secret or find_in_prose(patch.old) or (not is_ours and _cuts_a_key(patch)):
            secret |= {patch.old, patch.new}
    if not secret:
        return file

    def seal(text: str) -> str:
        if text not in secret:
            return text
        texts.append(text)
        return f"{_SEAL}{len(texts) - 1}"

    return _with_texts(file, seal)


def opened(file: Revision, texts: Sequence[str]) -> Revision:
    """The reverse of `sealed`."""

    def unseal(text: str) -> str:
        return texts[int(text.removeprefix(_SEAL))] if text.startswith(_SEAL) else text

    return _with_texts(file, unseal)


def _scalars_with_secrets(file: Revision) -> Iterator[str]:
    for change in file.edits:
        if change.keys[:1] == (_OUR_KEY,):
            continue
        key = str(change.keys[-1]) if change.keys else ""
        for content in (change.before, change.after):
            yield from (text for label, text in labelled_texts(content, key) if find_secrets(text, label))


def _cuts_a_key(patch: Patch) -> bool:
    """Whether the unchanged text around a splice starts or ends within what may be a neighbour's secret."""
    edges = re.findall(r"^[\w+/=-]{8,}", patch.old[:40]) + re.findall(r"[\w+/=-]{8,}$", patch.old[-40:])
    return any(shape_of(edge) in ("mixed", "hex", "random") for edge in edges)


def _with_texts(file: Revision, change: Callable[[str], str]) -> Revision:
    edits = [
        edit._replace(before=map_texts(edit.before, change), after=map_texts(edit.after, change)) for edit in file.edits
    ]
    patches = [patch._replace(old=change(patch.old), new=change(patch.new)) for patch in file.patches]
    return file._replace(edits=edits, patches=patches)
