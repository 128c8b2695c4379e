"""Judge a repository's files alone, so that every machine reaches the same verdict on one commit."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.system import ROOT_VARIABLE
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.doctor.examination import Examination, examine
from mcplumb_installer.doctor.finding import Finding, Kind
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.locking.lockfile import lock_path
from mcplumb_installer.planning.locking import disagreements
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.syncing import client_steps

# What is installed, set, built or approved says nothing about the commit.
_OF_THE_MACHINE: tuple[Kind, ...] = (
    *("unset-variable", "missing-program", "missing-file"),
    *("stale-launcher", "other-reader", "untrusted"),
)
_FOR_GIT = ("PATH", "PATHEXT", "SYSTEMROOT")


def examine_repository(host: Host, clients: Sequence[Client] = ()) -> Examination:
    """As a user with an empty home folder and no variables would find it."""
    if host.project is None:
        raise Error("There is no project here.", "Run this in a repository.")
    with tempfile.TemporaryDirectory() as empty:
        env = {name: host.env[name] for name in _FOR_GIT if name in host.env} | {ROOT_VARIABLE: empty}
        bare = Host(host.root, home=Path(empty), env=env, platform=host.platform)
        examination = examine(bare, clients)
        findings = [each for each in examination.findings if each.kind not in (*_OF_THE_MACHINE, "out-of-step")]
        if not any(finding.kind == "unreadable" for finding in findings):
            findings += _drift(bare, clients)
            if not clients:
                findings += _stale_locks(bare)
    return examination._replace(findings=findings)


def _drift(host: Host, clients: Sequence[Client]) -> Iterator[Finding]:
    """The copies in shared files that are missing, behind or edited."""
    planner = Planner(host)
    for client in clients or CLIENTS.values():
        if not client.project:
            continue
        path = client.place(host, "project").path
        for step in map(planner.gated, client_steps(planner, planner.before, "project", client, agreed=True)):
            if step.problems:
                cause = step.problems[0]
                yield Finding("out-of-step", cause.message.rstrip("."), cause.hint, "fault", path, client.id, step.name)
            elif step.action not in ("", "adopt"):
                problem, fix = f"`mcp sync` would {step.action} it", "Run that, and commit the result."
                yield Finding("out-of-step", problem, fix, "fault", path, client.id, step.name)


def _stale_locks(host: Host) -> Iterator[Finding]:
    path = lock_path(host, host.owner("project", ""))
    if not path.exists():
        return
    try:
        for _, name, problem in disagreements(host, (), "project"):
            yield Finding("out-of-step", problem.message.rstrip("."), problem.hint, path=path, server=name)
    except Error as error:
        yield Finding("unreadable", error.message.rstrip("."), error.hint, path=path)
