"""What is left after `eject`, and what the user is to do about it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mcplumb_cli.views.output import paragraph
from mcplumb_installer.host import Host
from mcplumb_installer.planning.remains import Remains, Unpinned
from mcplumb_installer.planning.step import Write
from mcplumb_installer.secrets.leaving import Export
from mcplumb_installer.wording import listed
from mcplumb_installer.workspace import Outcome


def show_remains(outcome: Outcome, remains: Remains) -> None:
    """Whether mcplumb can go, and then a line for each thing that is still to do or to keep."""
    plan, host = outcome.plan, outcome.plan.host
    if remains.needing_mcplumb:
        servers = [f"{name} in {listed(titles)}" for name, titles in remains.needing_mcplumb.items()]
        paragraph(f"These still need mcplumb: {'; '.join(servers)}.")
    elif not plan.complete:
        paragraph("Some entries were left out, and may still need mcplumb.")
    elif remains.folders or remains.variables or remains.unpinned:
        paragraph("No client starts mcplumb now. Before you uninstall it:")
    else:
        paragraph("No client needs mcplumb now.")

    if failed := [each.step.name for each in outcome.verdicts if each.report.status == "failed"]:
        paragraph(f"Mend or remove {listed(failed)}, or pass --no-verify to eject without a handshake.", "- ")
    if remains.variables:
        paragraph(f"Set {listed(_with_servers(host, remains.variables))} wherever your clients start.", "- ")
    for folder, names in remains.folders.items():
        verb = "runs" if len(names) == 1 else "run"
        paragraph(f"Keep {host.show(folder)}, from which {listed(names)} {verb}.", "- ")
    for each in remains.unpinned:
        paragraph(_on_pinning(host, each), "- ")
    if shared := [host.show(write.edit.path) for write in plan.effects_of(Write) if write.kind == "project"]:
        paragraph(f"Commit {listed(shared)}.", "- ")
    if ours := list(_ours_in_projects(host, remains)):
        paragraph("Have each team-mate who uses mcplumb run `mcp eject` too.", "- ")
        paragraph(f"Once all have, you can delete what no client reads: {listed(ours)}.", "- ")
    if folders := _own_folders(host):
        paragraph(f"Its stored secrets, and its own files in {listed(folders)}, stay until you delete them.")


def remains_json(remains: Remains) -> dict[str, Any]:
    """What is left, for --json."""
    return {
        "needMcplumb": [{"name": name, "clients": titles} for name, titles in remains.needing_mcplumb.items()],
        "folders": [{"path": folder, "servers": names} for folder, names in remains.folders.items()],
        "variables": list(dict.fromkeys(each.name for each in remains.variables)),
        "unpinned": [each._asdict() for each in remains.unpinned],
    }


def _on_pinning(host: Host, unpinned: Unpinned) -> str:
    folder = unpinned.file.parent
    where = "" if folder == host.root else f" in {host.show(folder)}"
    return (
        f"{host.show(unpinned.file)} does not pin {unpinned.name}, so a client that starts it from that file, "
        f"as in any fresh clone, may run another version than {unpinned.version}. "
        f"To pin it, run `{unpinned.command}`{where}, and commit what that changes."
    )


def _with_servers(host: Host, variables: Sequence[Export]) -> Iterator[str]:
    """Each variable with the servers whose value it is to have, since others may use the same name."""
    servers: dict[str, list[str]] = {}
    for each in variables:
        server, realm = each.owner.name, each.owner.realm
        if realm not in ("user", str(host.root)):
            server += f" in {host.show(Path(realm))}"
        servers.setdefault(each.name, []).append(server)
    for variable, names in servers.items():
        yield f"{variable} (for {listed(names)})"


def _ours_in_projects(host: Host, remains: Remains) -> Iterator[str]:
    yield from map(host.show, remains.lock_files)
    for path in remains.keyed_files:
        yield f"the `mcplumb` key in {host.show(path)}"


def _own_folders(host: Host) -> list[str]:
    folders = host.config_folder, host.data_folder, host.state_folder, host.cache_folder
    return [host.show(folder) for folder in folders if folder.is_dir()]
