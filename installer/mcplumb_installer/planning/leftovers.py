"""The secrets that a change leaves unused. They must not wait in the store for some later server of the same name."""

from collections.abc import Collection

from mcplumb_installer.host import Host, Owner
from mcplumb_installer.planning.step import Step
from mcplumb_installer.secrets import store
from mcplumb_installer.selection import launcher_entries


def release_secrets(host: Host, step: Step, owner: Owner, keep: Collection[str] = ()) -> None:
    """Call it once the step has its other edits. An entry that was migrated, not copied, may still need one."""
    holders = owner, store.saved_environment(owner)
    if not (unused := [(holder, v) for holder in holders for v in store.items_of(host, holder) if v not in keep]):
        return
    edited = {(change.path, change.keys) for change in step.edits}
    staying = [entry for entry in launcher_entries(host, owner.name) if (entry.place.path, entry.keys) not in edited]
    needed = {ref.variable for e in staying if e.server and e.owner == owner for ref in e.server.references()}
    for holder, variable in unused:
        if variable not in needed:
            step.edits += store.assign(host, holder, variable, None)
