"""Config files that people really use. Nothing in them is ever started. `pytest -s` shows the counts."""

import re
import shutil
from collections import Counter

import pytest

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.files.documents import read_document
from mcplumb_installer.files.edits import apply
from mcplumb_installer.host import Host
from mcplumb_installer.parts import omissions
from mcplumb_installer.planning.names import simple_name
from mcplumb_installer.secrets import store
from mcplumb_installer.sources import read_file
from mcplumb_installer.sources.wrappers import unwrapped
from mcplumb_installer.values import literal
from tests.clients.meanings import meaning

pytestmark = pytest.mark.corpus

FOLDERS = [
    "claude-code",
    "claude-desktop",
    "codex",
    "cursor",
    "gemini",
    "goose",
    "opencode",
    "pi",
    "roo",
    "vscode",
    "zed",
]
FIRST_CLIENTS = ["claude-code", "claude-desktop", "codex", "opencode", "vscode"]
UNCHECKED = ["--scope", "user", "--yes", "--no-verify"]


@pytest.fixture
def corpus(shared, host):
    files = sorted((shared / "data/configs").glob("*/*"))
    return {path: read_file(host, path, CLIENTS[path.parent.name]) for path in files}


def test_every_file_reads_and_every_unusable_entry_has_a_reason(corpus):
    assert len(corpus) == 72 and all(corpus.values())
    assert {path.parent.name for path in corpus} == set(FOLDERS)
    assert Counter(str(entry.problem) for entries in corpus.values() for entry in entries if not entry.server) == {
        "it is one of Goose's own extensions": 14,
        "it only adjusts a server that is defined elsewhere": 4,
        "it has no url": 1,
    }


@pytest.mark.parametrize("client", FOLDERS)
def test_adding_and_removing_a_server_leaves_each_file_as_it_was(shared, user, host, client):
    path = CLIENTS[client].place(host, "user").path
    path.parent.mkdir(parents=True, exist_ok=True)
    for sample in sorted((shared / "data/configs" / client).iterdir()):
        path.write_bytes(original := sample.read_bytes())

        user.run("add", "added", "--client", client, *UNCHECKED, "--env", "A=b c", "--", "run", "it")
        assert CLIENTS[client].find(Host(user.project, env=user.env), "user", "added").server, sample
        user.run("remove", "added", "--scope", "user", "--yes")

        # Some files have their servers under another client's key, so the add had to make the container.
        left = path.read_bytes()
        if client == "vscode" and "servers" not in read_document(sample).data:
            left = re.sub(rb',\s*"servers": \{\}', b"", left)
        assert left == original, sample


@pytest.mark.parametrize("client", FIRST_CLIENTS)
def test_every_usable_entry_survives_the_way_to_a_client_and_back(corpus, user, host, client):
    sources = {
        # Numbered, since names recur. A disabled server would stay behind where the client has no switch.
        f"{number}-{simple_name(entry.name)}": unwrapped(entry.server, "linux")._replace(
            enabled=entry.server.enabled or not CLIENTS[client].can_disable
        )
        for number, entries in enumerate(corpus.values())
        for entry in entries
        if entry.server
    }
    place = CANONICAL.place(host, "user")
    edits = [e for name, s in sources.items() for e in CANONICAL.put(host, place, name, DIALECT.write(s), s)]
    user.write(place.path.as_posix(), apply(host.read(place.path), edits)).chmod(0o600)

    user.run("sync", "--to", client, "--allow-wider", *UNCHECKED)  # A few have a waiver, or a limit of one client.
    place.path.unlink()
    shutil.rmtree(host.state_folder)  # The client's file is all that is left to go by.
    user.run("import", "--from", client, *UNCHECKED)

    after = Host(user.project, env=user.env)
    returned = {entry.name: entry for entry in CANONICAL.entries(after)}
    assert returned.keys() == sources.keys()
    lost = {}
    for name, source in sources.items():
        server = returned[name].server
        if server.command != source.command:  # Named in full for a desktop app.
            assert literal(server.command) == shutil.which(literal(source.command))
            server = server._replace(command=source.command, env={k: server.env[k] for k in source.env})
        assert meaning(server, store.secrets_of(after, returned[name].owner)) == meaning(source), name
        if omitted := list(omissions(source, server)):
            lost[name] = omitted
    launched = sum(entry.launcher for entry in CLIENTS[client].entries(after))
    print(f"\n{client}: of {len(sources)} entries, {launched} need the launcher and {len(lost)} lose a field:")
    print(dict(Counter(field for fields in lost.values() for field in fields)))
