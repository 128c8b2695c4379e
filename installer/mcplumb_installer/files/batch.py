"""Rewrite several files together, beside clients that write them too and know nothing of our lock."""

import contextlib
import hashlib
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document, read_document, read_text, syntax_name
from mcplumb_installer.files.drafts import Draft
from mcplumb_installer.files.editor import Editor
from mcplumb_installer.files.edits import Edit, edited
from mcplumb_installer.files.encoding import encoded
from mcplumb_installer.files.narrowing import make_edits
from mcplumb_installer.files.patches import Patch, unpatched

RETRY_SECONDS = 5


class Revision(NamedTuple):
    """Enough to take one file back: exactly if it is untouched since, and otherwise entry by entry."""

    path: Path
    edits: list[Edit]
    patches: list[Patch]
    digest: str  # Of the text that we left.
    is_new: bool
    new_folders: int


class Rewrite(NamedTuple):
    """One file's text before and after, and the revision that would take it back."""

    before: str | None  # None where there is no file.
    after: str | None
    content: list[bytes] | None  # `after` as it is saved.
    revision: Revision


def forward(document: Document, edits: list[Edit]) -> Rewrite:
    """The rewrite that makes these edits to a file."""
    text, made, patches = make_edits(document, edits)
    after = text if made else document.text
    if made and not after and syntax_name(document.path) == "lock":
        after = None  # To have the file at all is a decision, so it goes with its last member.
    return _rewrite(document.path, document.text, after, made, patches)


def backward(revision: Revision) -> Rewrite:
    """The rewrite that takes a revision back. Raises `Conflict` if a member that it set has changed since."""
    path = revision.path
    edits = [change.reversed() for change in reversed(revision.edits)]
    before = read_text(path)
    if _digest(_content(before)) == revision.digest:  # The file is as we left it.
        after = None if revision.is_new else unpatched(before or "", revision.patches)
    else:
        document = read_document(path)
        editor = edited(document, [change for change in edits if not change.stays])
        before, edits = document.text, editor.made
        after = _best_text(before or "", editor, revision) if edits else before
    return _rewrite(path, before, after, edits, [Patch.between(before or "", after or "")])


def _best_text(text: str, editor: Editor, revision: Revision) -> str:
    """The old text has an entry's comments and layout, and serves if it comes to the same data."""
    old = unpatched(text, revision.patches)
    return old if not revision.is_new and editor.agrees_with(old) else editor.text


def _rewrite(path: Path, before: str | None, after: str | None, edits: list[Edit], patches: list[Patch]) -> Rewrite:
    new_folders = sum(not folder.exists() for folder in path.parents)
    content = _content(after)
    revision = Revision(path, edits, patches, _digest(content), before is None, new_folders)
    return Rewrite(before, after, content, revision)


def _content(text: str | None) -> list[bytes] | None:
    return None if text is None else list(encoded(text))


def _digest(content: list[bytes] | None) -> str:
    if content is None:
        return ""
    digest = hashlib.sha256()
    for piece in content:
        digest.update(piece)
    return digest.hexdigest()


class Batch:
    """Files that change together. Each comes with the function that works out its rewrite from what it holds now."""

    def __init__(self, jobs: Mapping[Path, Callable[[], Rewrite]], shared: Collection[Path] = ()) -> None:
        self.jobs = jobs
        self.shared = shared  # Any other file that it creates is owner-only.
        rewrites = {path: job() for path, job in jobs.items()}
        self.rewrites = {path: rewrite for path, rewrite in rewrites.items() if rewrite.before != rewrite.after}
        self._reached: list[Path] = []

    @property
    def revisions(self) -> list[Revision]:
        """One for each file that changes."""
        return [rewrite.revision for rewrite in self.rewrites.values()]

    @property
    def written(self) -> list[Revision]:
        """After a failure: the files that may have changed."""
        return [self.rewrites[path].revision for path in self._reached]

    def write(self) -> None:
        """Replace the files. All drafts come first, so that a full disk stops us before any file has changed."""
        with contextlib.ExitStack() as stack:
            drafts = [stack.enter_context(self._draft(path)) for path in self.rewrites]
            for draft in drafts:
                if not self._install(draft):
                    self._retry(draft.path)

    def _draft(self, path: Path) -> Draft:
        return Draft(path, self.rewrites[path].content, private=path not in self.shared)

    def _install(self, draft: Draft) -> bool:
        self._reached.append(draft.path)  # Beforehand, since Ctrl-C may come just after the rename.
        installed = draft.install_over(self.rewrites[draft.path].before)
        if not installed:
            self._reached.pop()
        return installed

    def _retry(self, path: Path) -> None:
        deadline = time.monotonic() + RETRY_SECONDS
        while time.monotonic() < deadline:
            self.rewrites[path] = self.jobs[path]()
            with self._draft(path) as draft:
                if self._install(draft):
                    return
        raise Error(f"Another program keeps rewriting {path}.", "Close it, or wait until it is idle, and try again.")


def reversal(files: Iterable[Revision]) -> Batch:
    """The batch that takes these revisions back."""
    return Batch({file.path: partial(backward, file) for file in files})


def put_back(files: Iterable[Revision]) -> list[Revision]:
    """Take our edits out of each file, keeping whatever others have written since. Returns those where that failed."""
    stuck = []
    for file in files:
        try:
            reversal([file]).write()
        except Error:
            stuck.append(file)
    return stuck
