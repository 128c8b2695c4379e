"""Every project on this machine that a client, or we ourselves, have a record of."""

import os
from collections.abc import Iterator
from pathlib import Path

from mcplumb_installer.clients.project_records import recorded_folders
from mcplumb_installer.host import Host
from mcplumb_installer.secrets import store
from mcplumb_installer.state import written


def other_projects(host: Host) -> Iterator[Host]:
    """The machine as seen from each project but this one."""
    ours = [*written.realms(host), *(store.project_of(owner) for owner, _, _ in store.listing(host))]
    seen = {host.root}
    for folder in sorted({*recorded_folders(host), *map(Path, ours)}):
        if not (folder.is_absolute() and os.path.isdir(folder)):  # noqa: PTH112 - `Path.is_dir` raises if it may not look.
            continue
        there = host.beside(folder)
        if there.root not in seen and "project" in there.scopes:
            seen.add(there.root)
            yield there
