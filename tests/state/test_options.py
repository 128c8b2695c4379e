"""An option is never silently ignored, `--json` always gives JSON, and `clients` names the files that we write."""

from pathlib import Path

import pytest

from tests.state.machines import entry


class TestSeveralClients:
    @pytest.fixture(autouse=True)
    def clients(self, me):
        me.write("~/.cursor/mcp.json", {"mcpServers": {"first": entry()}})
        me.write("~/.codex/config.toml", '[mcp_servers.second]\ncommand = "witness"\n')

    @pytest.mark.parametrize("command", ["list", "test"])
    def test_are_all_looked_at(self, me, command):
        servers = me.run(command, "--client", "cursor", "--client", "codex", "--json").json["servers"]
        assert sorted(server["name"] for server in servers) == ["first", "second"]

    def test_are_all_imported(self, me):
        me.run("import", "--from", "cursor", "--from", "codex", "--yes")
        assert sorted(server["name"] for server in me.run("list", "--json").json["servers"]) == ["first", "second"]

    def test_are_all_examined(self, me):
        me.write("~/.cursor/mcp.json", "{")
        me.write("~/.codex/config.toml", "[")
        output = me.run("doctor", "--client", "cursor", "--client", "codex", status=1).output
        assert ".cursor/mcp.json" in output and ".codex/config.toml" in output

    def test_are_all_trusted(self, me):
        me.write(".cursor/mcp.json", {"mcpServers": {"third": entry()}})
        me.write(".pi/mcp.json", {"mcpServers": {"fourth": entry()}})
        me.run("trust", "--client", "cursor", "--client", "pi", "--yes")
        me.run("list", "--client", "cursor")
        me.run("list", "--client", "pi")

    def test_are_all_migrated_or_refused(self, me):
        run = me.run("migrate", "--from", "cursor", "--from", "codex", "--to", "pi", "--yes", status=None)
        assert (run.returncode, set(me.launches("pi"))) in ((0, {"first", "second"}), (2, set()))

    @pytest.mark.parametrize(
        "command",
        [
            ["convert", "-", "--to", "codex", "--to", "pi"],
            ["convert", "-", "--to", "codex", "--from", "cursor", "--from", "pi"],
            ["serve", "--client", "codex", "--client", "pi"],
        ],
        ids=" ".join,
    )
    def test_are_refused_where_only_one_has_a_meaning(self, me, command):
        me.run(*command, stdin=me.read("~/.cursor/mcp.json"), status=2)


FAILURES = [
    ["get", "nosuch"],
    ["test", "nosuch"],
    ["remove", "nosuch"],
    ["enable", "nosuch"],
    ["sync", "nosuch"],
    ["call", "nosuch", "tool"],
    ["secret", "remove", "nosuch", "KEY"],
    ["import", "nosuch.json"],
    ["undo"],
    ["list", "--client", "nosuch"],
    ["list", "--nosuch"],
    ["get"],
]


@pytest.mark.parametrize("command", FAILURES, ids=" ".join)
def test_with_json_a_failure_is_one_json_document(me, command):
    run = me.run(*command, "--json", status=None)
    assert run.returncode in (1, 2)
    assert run.json["error"].keys() >= {"message", "hint"}
    assert run.json["error"]["message"]


def test_so_is_a_file_that_does_not_parse(me):
    me.write(".mcp.json", "{\n  nonsense")
    assert ".mcp.json" in me.run("get", "notes", "--json", status=1).json["error"]["message"]


def test_so_is_a_refusal_to_go_on_without_consent(me):
    me.add("notes")
    assert me.run("sync", "--to", "codex", "--json", status=2).json


@pytest.mark.parametrize("scope", ["user", "project"])
def test_on_a_new_machine_clients_names_the_files_that_a_write_uses(me, scope):
    rows = me.run("clients", "--json").json["clients"]
    assert len(rows) >= 25
    for row in rows:
        named = {Path(file["path"]) for file in row["files"] if file["scope"] == scope}
        if not named:
            continue
        before = me.files()
        me.add("notes", "--scope", scope, "--no-verify", clients=[row["id"]])
        written = {path for path, content in me.files().items() if content != before.get(path)}
        # A client that reads the project's canonical file needs no other.
        if not (
            scope == "project"
            and {path for path in written if path.is_relative_to(me.project)} == {me.path(".mcp.json")}
        ):
            assert named <= written, row["id"]
        me.run("undo", "--yes")
