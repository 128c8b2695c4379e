"""`status` on config files that people really use."""

import pytest

from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.host import Host

pytestmark = pytest.mark.corpus


def test_each_entry_shows_and_is_in_step_once_it_is_adopted(shared, me):
    def states():
        rows = me.run("status", "--json").json["servers"]
        return {cell["name"]: cell["state"] for row in rows for cell in row["clients"]}

    for sample in sorted((shared / "data/configs").glob("*/*")):
        client = CLIENTS[sample.parent.name]
        path = client.place(Host(me.project, env=me.env), "user").path
        me.write(str(path), sample.read_bytes().decode()).chmod(0o600)
        entries = client.entries(Host(me.project, env=me.env))

        assert set(states()) == {entry.name for entry in entries if not isinstance(entry.problem, NotAServer)}, sample
        adoption = me.run("adopt", "--yes", "--no-verify", "--json", status=None).json
        after = states()
        assert {after[entry.name] for entry in entries if entry.server} <= {"in-step", "off"}, sample

        if adoption["written"]:
            me.run("undo")
        path.unlink()
