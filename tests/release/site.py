"""The fixed place where the first release's files were made, and where tests put them back.

Approvals, secrets, sign-ins and the history are filed under absolute paths and addresses, often as hashes. Rewriting
those would test our rewriting, so the files return to the same folder and the same ports, one test at a time.
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from fixtures.servers.http_server import BROWSER, serve
from tests.registry.fixtures import official_row, package
from tests.user import FIXTURES
from tests.warm import WarmUser

ROOT = Path("/tmp/mcplumb-release-1")
FROZEN = FIXTURES / "release-1"
REMOTE_PORT = 18731
REGISTRY_PORT = 18732
HISTORY = "home/.local/state/mcplumb/history.sqlite"


class Site(WarmUser):
    """The user of the release. `programs` is the folder of the `mcplumb` that they have installed."""

    def __init__(self, programs, remote, registry):
        super().__init__(ROOT)
        self.remote, self.registry = remote, registry
        self.env["PATH"] = f"{ROOT}/bin:/usr/bin:/bin"
        self.env["BROWSER"] = BROWSER
        self.env |= dict.fromkeys(("SMITHERY_BASE_URL", "SMITHERY_URL", "MCP_REGISTRY_URL"), registry.origin)
        self.env["TEAM"] = "blue"
        (ROOT / "bin").mkdir()
        for name in ("mcp", "mcplumb"):
            (ROOT / "bin" / name).symlink_to(programs / name)
        for name in ("witness", "npx"):
            script = ROOT / "bin" / name
            script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{FIXTURES}/servers/witness.py" "$@"\n')
            script.chmod(0o755)
        self.git("init")
        registry.routes["/servers"] = 200, {"servers": [], "pagination": {"totalPages": 1}}, {}

    def publish(self, version):
        """List a version of `notes` in the registry."""
        variables = [
            {"name": "NOTES_KEY", "isRequired": True, "isSecret": True},
            {"name": "REGION", "isRequired": True},
        ]
        row = official_row(version=version, packages=[package("npm", "notes", environmentVariables=variables)])
        self.registry.routes["/v0.1/servers/io.github.acme%2Fnotes-mcp/versions/latest"] = 200, row, {}


@contextmanager
def empty_site(programs):
    with FileLock(f"{ROOT}.lock"):
        shutil.rmtree(ROOT, ignore_errors=True)
        try:
            # Its tokens expire soon, so a frozen sign-in has to be renewed whenever the test runs.
            with serve(port=REMOTE_PORT, oauth=True, token_life=90) as remote, serve(port=REGISTRY_PORT) as registry:
                yield Site(programs, remote, registry)
        finally:
            shutil.rmtree(ROOT, ignore_errors=True)


def freeze(site):
    """Keep the home as text. Git would not keep the modes, so they get a file of their own."""
    shutil.rmtree(site.project / ".git")
    shutil.rmtree(site.home / ".cache")  # Users may delete it at any time.
    paths = sorted(site.home.rglob("*"))
    modes = {str(path.relative_to(ROOT)): f"{path.stat().st_mode & 0o777:o}" for path in paths}
    with closing(sqlite3.connect(ROOT / HISTORY)) as history:
        (FROZEN / "history.sql").write_text("\n".join(history.iterdump()) + "\n")
    (ROOT / HISTORY).unlink()
    shutil.rmtree(FROZEN / "home", ignore_errors=True)
    shutil.copytree(site.home, FROZEN / "home")
    issuer = {"clients": site.remote.issuer.clients, "refresh_tokens": site.remote.issuer.refresh_tokens}
    for name, data in (("modes.json", modes), ("issuer.json", issuer)):
        (FROZEN / name).write_text(json.dumps(data, indent=2) + "\n")


def thaw(site):
    shutil.copytree(FROZEN / "home", site.home, dirs_exist_ok=True)
    with closing(sqlite3.connect(ROOT / HISTORY)) as history:
        history.executescript((FROZEN / "history.sql").read_text())
    for name, mode in json.loads((FROZEN / "modes.json").read_text()).items():
        path = ROOT / name
        if not os.path.lexists(path):  # Git keeps no empty folder.
            path.mkdir()
        path.chmod(int(mode, 8))
    issuer = json.loads((FROZEN / "issuer.json").read_text())
    site.remote.issuer.clients |= issuer["clients"]
    site.remote.issuer.refresh_tokens |= issuer["refresh_tokens"]
    site.git("add", "--all")
    site.git("commit", "--message", "Add servers")
