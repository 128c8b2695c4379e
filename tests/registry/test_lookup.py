import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import given as for_all
from hypothesis import strategies as st

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.values import Ref, value
from mcplumb_registry.listing.listing import Tool, entry_name
from mcplumb_registry.lookup import fetch, find
from mcplumb_registry.providers.builtin.provider import tables
from tests.registry.answers import invent
from tests.registry.fixtures import API, HOSTED, OFFICIAL, argv, environment, given, spell


def builtin(name):
    return find(name, key=pytest.fail)


@pytest.mark.parametrize("id", ["smithery:acme/notes", "@acme/notes", "acme/notes", "smithery:@acme/notes"])
def test_smithery_ids(web, id):
    tools = [{"name": "find", "description": None}, "odd"]
    body = {"displayName": "Notes", "tools": tools, "connections": [{"type": "http", "deploymentUrl": HOSTED}]}
    route = web.get(url__startswith=API).respond(json=body)
    listing = find(id, key=lambda: "k-123")
    assert route.calls.last.request.url.raw_path == b"/servers/acme%2Fnotes"
    assert route.calls.last.request.headers["Authorization"] == "Bearer k-123"
    assert (listing.id, listing.name, listing.tools) == ("smithery:acme/notes", "notes", (Tool("find"),))
    assert "k-123" not in repr(listing.configure({}).server)


def test_a_builtin_wins_unless_smithery_is_named(web):
    web.get(f"{API}/servers/github").respond(json={})
    assert builtin("GitHub").id == "builtin:github"
    assert find("smithery:github", key=lambda: None).id == "smithery:github"


@pytest.mark.parametrize("id", ["filesytem", "builtin:filesytem"])
def test_an_unknown_name_suggests_a_builtin_and_a_search(web, id):
    web.get(f"{API}/servers/filesytem").respond(404)
    web.get(url__startswith=OFFICIAL).respond(json={"servers": []})
    with pytest.raises(Error, match="called filesytem") as raised:
        find(id, key=lambda: None)
    assert re.search(r"builtin:filesystem.*mcp search", raised.value.hint)


@pytest.mark.parametrize("id", ["other:notes", "..", "a/b/c", "a b", ""])
def test_a_malformed_id_is_wrong_usage(id):
    with pytest.raises(UsageError):
        find(id, key=lambda: None)


def test_a_url_is_sent_to_add():
    with pytest.raises(UsageError) as raised:
        find("https://example.com/mcp?key=s3cret", key=pytest.fail)
    assert "mcp add NAME --url" in raised.value.hint
    assert "s3cret" not in raised.value.message


def test_only_bundles_are_fetched_and_unpacked(home):
    listing = builtin("time")
    assert fetch(listing, key=pytest.fail, on_progress=pytest.fail) is listing
    assert listing.prepare is None
    assert not any(home.iterdir())


@pytest.mark.parametrize("name", tables())
def test_a_builtin_is_pinned_and_uses_every_setting(name):
    listing = builtin(name)
    assert entry_name(listing.name) == listing.name
    named = [(key, value(text)) for key, text in invent(listing.settings, optional=True)]
    server = listing.configure(listing.assign([], named)).server
    assert "${" not in "".join(map(spell, server.values()))
    assert spell(server.url).startswith("https://") or re.search(r"@\d+\.\d+\.\w+( |$)", " ".join(argv(server)))
    for setting in listing.settings:
        changed = listing.assign([], named) | given(**{setting.key: Ref("CHANGED")})
        assert Ref("CHANGED") in listing.configure(changed).server.references()


def test_github_keeps_its_token_out_of_the_entry():
    configured = builtin("github").configure(given(token="hunter2"))
    assert spell(configured.server.headers["Authorization"]) == "Bearer <MCP_GITHUB_TOKEN>"
    assert configured.secrets == {"MCP_GITHUB_TOKEN": "hunter2"}


def test_an_unset_setting_takes_its_option_with_it():
    assert argv(builtin("git").configure({}).server)[2:] == []


def test_paths_are_absolute_for_a_user_and_portable_for_a_project(home, monkeypatch):
    project = home / "shop"
    project.mkdir()
    monkeypatch.chdir(project)
    listing = builtin("filesystem")
    answers = given(folders=[".", "docs", "~/notes", "../shop-2", "/srv"])
    absolute = [str(path) for path in (project, project / "docs", home / "notes", home / "shop-2")]
    assert argv(listing.configure(answers).server)[3:] == [*absolute, "/srv"]
    assert argv(listing.configure(answers, project).server)[3:] == [
        ".",
        "./docs",
        "<HOME>/notes",
        "<HOME>/shop-2",
        "/srv",
    ]
    assert argv(listing.configure({"folders": [value("~/", Ref("DIR"))]}).server)[3:] == ["<HOME>/<DIR>"]

    memory = builtin("memory").configure(given(file="graph.jsonl"), project)
    assert environment(memory.server) == {"MEMORY_FILE_PATH": "<HOME>/shop/graph.jsonl"}


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import mcplumb_registry.providers.smithery.account", {"pydantic_core", "jsonschema", "asyncio"}),
        (
            "from mcplumb_registry.lookup import find; find('filesystem', key=None).configure({'folders': [('.',)]})",
            {"httpx", "pydantic_core", "jsonschema", "asyncio"},
        ),
    ],
    ids=["search", "builtin"],
)
def test_quick_paths_import_nothing_slow(code, unwanted):
    report = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", report], capture_output=True, text=True, check=True).stdout.split()
    assert not {"zipfile", *unwanted}.intersection(loaded)


PIECES = ["npm:", "pypi:", "oci:", "mcpb:", "builtin:", "official:", "smithery:", "https://", "github.com/", "tree/"]
PIECES += [".mcpb", "a", "b.c", "1", "~", "@", "/", "==", "#", "?", ":", "[", " ", "\n", "\0", "é", "\udc80", "..", "-"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@for_all(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_gives_a_listing_or_a_message(web, monkeypatch, text):
    monkeypatch.setenv("PATH", "")  # So that no package tool is run.
    web.get().respond(404)
    with suppress(Error):
        assert fetch(find(text), on_progress=lambda *_: None).name
