"""What an entry fetches, what it sends, and what its tools say."""

import json

import pytest

from mcplumb_installer.doctor.invisible import hidden_text
from mcplumb_installer.doctor.packages import nearly
from mcplumb_installer.locking.runners import Package
from tests.user import SERVER

KINDS = ("no-version", "look-alike", "plain-http", "invisible-text")
BEARER = {"Authorization": "Bearer ${TOKEN}"}


def runs(line):
    command, *args = line.split()
    return {"command": command, "args": args}


def remote(url, **more):
    return {"type": "http", "url": url, **more}


@pytest.mark.parametrize(
    ("entry", "kinds"),
    [
        (runs("npx -y notes"), ["no-version"]),
        (runs("npx notes@^1.2.0"), ["no-version"]),
        (runs("uvx notes@latest"), ["no-version"]),
        (runs("docker run -i acme/notes"), ["no-version"]),
        (runs("npx -y notes@1.2.0"), []),
        (runs("node notes.js"), []),
        (runs("npx @modelcontextprotocol/server-filesytem@1.0.0"), ["look-alike"]),
        (runs("npx @modelcontextprotocl/server-memory@1.0.0"), ["look-alike"]),
        (runs("npx upstash-context7-mcp@1.0.0"), ["look-alike"]),
        (runs("uvx mcp-server-fecth==1.0"), ["look-alike"]),
        (runs("uvx mcp-server-times==1.0"), ["look-alike"]),
        (runs("uvx mcp_server_git==1.0"), []),
        (remote("http://notes.example/mcp", headers=BEARER), ["plain-http"]),
        (remote("http://notes.example/mcp?key=${API_KEY}"), ["plain-http"]),
        (remote("http://notes.example/mcp", headers={"Accept-Language": "en"}), []),
        (remote("https://notes.example/mcp", headers=BEARER), []),
        (remote("http://localhost:3000/mcp", headers=BEARER), []),
        (remote("http://[::1]:3000/mcp", headers=BEARER), []),
    ],
)
def test_an_entry_is_judged_offline(user, findings, entry, kinds):
    user.write(".mcp.json", {"mcpServers": {"notes": entry}})
    found = [finding for finding in findings() if finding.kind in KINDS]
    assert [finding.kind for finding in found] == kinds
    assert all(finding.fix for finding in found)


def test_a_package_needs_no_version_where_the_project_has_its_own_copy(user, findings):
    user.write(".mcp.json", {"mcpServers": {"notes": runs("npx notes")}})
    user.write("node_modules/notes/package.json", {})
    assert not [finding for finding in findings() if finding.kind in KINDS]


@pytest.mark.parametrize(
    ("text", "is_hidden"),
    [
        ("Adds numbers.\U000e0053\U000e0065\U000e006e\U000e0064", True),
        ("Adds\u200b numbers", True),
        ("Adds \u202esrebmun", True),
        ("Adds \x1b[8mand more", True),
        ("Adds \u26a0\ufe0f\ufe01\ufe02", True),
        ("Adds \u00e9\u200d\u200c\u200d", True),
        ("\u26a0\ufe0f 1\ufe0f\u20e3 \U0001f468\u200d\U0001f4bb \u2764\ufe0f\u200d\U0001f525", False),
        ("\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645", False),
        ("One\n\ttwo\r\n, matching \\u001b", False),
    ],
)
def test_invisible_characters_are_told_from_spelling(text, is_hidden):
    tool = {"name": "add", "inputSchema": {"properties": {"a": {"description": text}}}}
    assert bool(hidden_text([tool])) == is_hidden


def test_doctor_names_the_tool_that_hides_text(user):
    user.run("add", "notes", "--", *SERVER, "--tools", "echo,se\u200barch")
    output = user.run("doctor", status=1).stdout
    assert "'se\\u200barch' has invisible characters (U+200B)" in " ".join(output.split())


@pytest.mark.corpus
def test_recorded_servers_are_seldom_flagged(shared):
    lines = (shared / "data/registry/smithery-details-2025-10.jsonl").read_text().splitlines()
    listed = [server["tools"] for server in map(json.loads, lines) if server.get("tools")]
    assert len(listed) == 755
    assert sum(bool(hidden_text(tools)) for tools in listed) == 0

    lines = (shared / "data/registry/official-registry-2025-12.jsonl").read_text().splitlines()
    packages = [package for row in map(json.loads, lines) for package in row.get("server", row).get("packages") or ()]
    named = {Package(package["registryType"], package["identifier"]) for package in packages}
    assert len(named) > 400
    assert [package.name for package in named if nearly(package)] == []
