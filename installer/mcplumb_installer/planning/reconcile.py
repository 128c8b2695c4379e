"""Decide what becomes of one server in one client. This module does no I/O and knows no client.

There are three states, each given as a digest for every part of the server. No digests at all stand for no entry.

    wanted    the server as the client would read it back, had we just written it
    written   what we last put there, or None if we have no record
    actual    what the client's file holds now

    wanted, since the last write    actual, since then    decision
    same                            same                  keep
    changed                         same                  push
    same                            changed               pull
    changed                         changed               keep if alike, else merge, or conflict over one part
    no record                       equal                 adopt
    no record                       missing               push
    no record                       different             conflict
    not wanted, and never written   present               unmanaged
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Digests = Mapping[str, str]

Kind = Literal["keep", "push", "pull", "merge", "conflict", "adopt", "unmanaged"]


class Decision(NamedTuple):
    """What to do, and which of the parts that differ moved on which side."""

    kind: Kind
    ours: tuple[str, ...] = ()  # Changed in the canonical config alone.
    theirs: tuple[str, ...] = ()  # Changed in the client alone.
    disputed: tuple[str, ...] = ()  # Changed on both sides, or we cannot tell on which.


def reconcile(wanted: Digests, written: Digests | None, actual: Digests) -> Decision:
    """The decision for these three states."""
    differing = tuple(part for part in {**wanted, **actual} if wanted.get(part) != actual.get(part))
    if not differing:
        return Decision("adopt" if wanted and not written else "keep")
    if not written:
        if not wanted:
            return Decision("unmanaged")
        return Decision("conflict", disputed=differing) if actual else Decision("push", ours=differing)
    if actual == written:
        return Decision("push", ours=differing)
    if wanted == written:
        return Decision("pull", theirs=differing)

    # One side has removed what the other has edited. There is nothing to merge that edit into.
    if not wanted or not actual:
        edited = wanted or actual
        changed = tuple(part for part in {**edited, **written} if edited.get(part) != written.get(part))
        return Decision("conflict", disputed=changed)

    ours = tuple(part for part in differing if actual.get(part) == written.get(part))
    theirs = tuple(part for part in differing if wanted.get(part) == written.get(part))
    disputed = tuple(part for part in differing if part not in ours + theirs)
    if disputed:
        return Decision("conflict", ours, theirs, disputed)
    if ours and theirs:
        return Decision("merge", ours, theirs)
    return Decision("push" if ours else "pull", ours, theirs)
