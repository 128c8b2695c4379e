"""Git's linked worktrees: several checkouts of one repository."""

import re
from pathlib import Path


def main_checkout(checkout: Path) -> Path:
    """The checkout that a linked worktree belongs to. For any other folder, that folder."""
    record = _record_of(checkout)
    return record.parent.parent.parent if record else checkout


def counterpart(folder: Path, here: Path) -> Path:
    """The same folder in the checkout that holds `here`, if that is of the same repository and has it."""
    theirs, ours = _checkout_of(folder), _checkout_of(here)
    if theirs and ours and _is_genuine(ours) and main_checkout(theirs) == main_checkout(ours):
        same = ours / folder.relative_to(theirs)
        return same if same.is_dir() else folder
    return folder


def counterparts(folder: Path) -> list[Path]:
    """The same folder in each other checkout of its repository, the main one first."""
    ours = _checkout_of(folder)
    if ours is None or not _is_genuine(ours):
        return []
    main = main_checkout(ours)
    pointers = sorted(main.glob(".git/worktrees/*/gitdir"))
    linked = [(pointer.parent / _text_of(pointer).strip()).resolve().parent for pointer in pointers]
    others = [checkout for checkout in (main, *linked) if checkout != ours and main_checkout(checkout) == main]
    return [checkout / folder.relative_to(ours) for checkout in others]


def git_folder(checkout: Path) -> Path | None:
    """Where git keeps what belongs to this checkout alone, if the folder is one."""
    if (checkout / ".git").is_dir():
        return checkout / ".git"
    record = _record_of(checkout)
    return record if record and _is_genuine(checkout) else None


def _checkout_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _record_of(checkout: Path) -> Path | None:
    """Where its repository keeps track of a linked worktree."""
    link = re.fullmatch(r"gitdir: (.+/\.git/worktrees/[^/\r\n]+)\s*", _text_of(checkout / ".git"))
    return (checkout / link[1]).resolve() if link else None


def _is_genuine(checkout: Path) -> bool:
    """Any unpacked archive can claim to be a worktree. The repository points back only at its own."""
    record = _record_of(checkout)
    return not record or (record / _text_of(record / "gitdir").strip()).resolve() == checkout / ".git"


def _text_of(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""
