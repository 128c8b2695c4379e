"""What is left after `eject`, and what the user is to do about it."""

from typing import Any

from mcplumb_cli.views.output import paragraph
from mcplumb_installer.host import Host
from mcplumb_installer.planning.remains import Remains
from mcplumb_installer.planning.step import Write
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
    elif remains.folders or remains.variables:
        paragraph("No client starts mcplumb now. Before you uninstall it:")
    else:
        paragraph("No client needs mcplumb now.")

    if failed := [each.step.name for each in outcome.verdicts if each.report.status == "failed"]:
        paragraph(f"Mend or remove {listed(failed)}, or pass --no-verify to eject without a handshake.", "- ")
    if remains.variables:
        paragraph(f"Set {listed(each.name for each in remains.variables)} wherever your clients start.", "- ")
    for folder, names in remains.folders.items():
        verb = "runs" if len(names) == 1 else "run"
        paragraph(f"Keep {host.show(folder)}, from which {listed(names)} {verb}.", "- ")
    if shared := [host.show(write.edit.path) for write in plan.effects_of(Write) if write.kind == "project"]:
        paragraph(f"Commit {listed(shared)}.", "- ")
    if folders := _own_folders(host):
        paragraph(f"Its stored secrets, and its own files in {listed(folders)}, stay until you delete them.")


def remains_json(remains: Remains) -> dict[str, Any]:
    """What is left, for --json."""
    return {
        "needMcplumb": [{"name": name, "clients": titles} for name, titles in remains.needing_mcplumb.items()],
        "folders": [{"path": folder, "servers": names} for folder, names in remains.folders.items()],
        "variables": list(dict.fromkeys(each.name for each in remains.variables)),
    }


def _own_folders(host: Host) -> list[str]:
    folders = host.config_folder, host.data_folder, host.state_folder, host.cache_folder
    return [host.show(folder) for folder in folders if folder.is_dir()]
