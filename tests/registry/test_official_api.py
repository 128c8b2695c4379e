import httpx
import pytest

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.lookup import find
from mcplumb_registry.providers.official import query
from mcplumb_registry.providers.official.names import default_name
from tests.registry.fixtures import HOSTED, OFFICIAL, official_row, package

LIST = f"{OFFICIAL}/v0.1/servers"


def look_up(id):
    return find(id, key=pytest.fail)


def serve_names(web, *rows):
    def answer(request):
        found = [row for row in rows if request.url.params["search"] in row["server"]["name"].lower()]
        return httpx.Response(200, json={"servers": found})

    return web.get(LIST).mock(side_effect=answer)


def test_search_matches_words_in_any_order(web):
    serve_names(
        web,
        official_row("com.else/notes-sync"),
        official_row("io.github.acme/notes-mcp", description="Sync your thoughts."),
        official_row("com.old/notes", status="deprecated"),
        official_row("com.spam/notes", status="deleted"),
    )
    assert [hit.publisher for hit in query.search("Notes", Host())] == ["else.com", "acme", "old.com"]
    assert [hit.name for hit in query.search("sync notes", Host())] == ["notes-sync", "notes"]
    assert query.search("github", Host()) == []


def test_pages_follow_the_cursor_with_the_same_filters_and_skip_odd_rows(web):
    first = official_row(
        packages=[package("oci", "ghcr.io/acme/notes:1.2.0"), "odd"],
        remotes=[{"type": "sse", "url": HOSTED}],
        repository={"url": "https://example.com/notes"},
    )
    route = web.get(LIST)
    route.side_effect = [
        httpx.Response(200, json={"servers": [first, 7, {"server": {"name": 1}}], "metadata": {"nextCursor": "a/b:1"}}),
        httpx.Response(200, json={"servers": [official_row("com.spam/x", status="deleted")], "metadata": None}),
    ]
    ((kept,), _), ((gone,), _) = query.pages(Host(), updated_since="2026-01-01T00:00:00+01:00")
    assert dict(route.calls.last.request.url.params) == {
        "version": "latest",
        "limit": "100",
        "updated_since": "2026-01-01T00:00:00+01:00",
        "cursor": "a/b:1",
    }
    assert (kept.hit.packages, kept.hit.urls) == (("oci:ghcr.io/acme/notes",), (HOSTED,))
    assert (kept.hit.repository, kept.updated) == ("https://example.com/notes", "2026-05-01T00:00:00Z")
    assert (kept.deleted, gone.deleted) == (False, True)


def test_a_list_that_goes_in_circles_is_cut_off(web):
    web.get(LIST).respond(json={"servers": [], "metadata": {"nextCursor": "again"}})
    with pytest.raises(Error, match="does not end"):
        list(query.pages(Host()))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (httpx.Response(200, text="<html>Sign in"), "holds no servers"),
        (httpx.Response(422, json={"detail": "too short"}), "refused the request .HTTP 422: too short"),
        (httpx.Response(503), "could not answer"),
    ],
)
def test_failures_name_their_cause(web, waits, reply, cause):
    web.get(LIST).mock(return_value=reply)
    with pytest.raises(Error, match=cause):
        query.search("notes", Host())


@pytest.mark.parametrize(
    ("id", "version"),
    [
        ("official:io.github.acme/notes-mcp", "latest"),
        ("io.github.acme/notes-mcp", "latest"),
        ("official:io.github.acme/notes-mcp@1.2.0+b#npm", "1.2.0%2Bb"),
    ],
)
@pytest.mark.parametrize("base", [OFFICIAL, f"{OFFICIAL}/", f"{OFFICIAL}/v0.1/servers"])
def test_ids_and_a_registry_of_ones_own(web, monkeypatch, id, version, base):
    monkeypatch.setenv("MCP_REGISTRY_URL", base)
    route = web.get(url__startswith=OFFICIAL).respond(json=official_row(packages=[package()]))
    assert look_up(id).id == "official:io.github.acme/notes-mcp"
    path = f"/v0.1/servers/io.github.acme%2Fnotes-mcp/versions/{version}?include_deleted=true"
    assert route.calls.last.request.url.raw_path == path.encode()


def test_an_unknown_dotted_name_is_not_sought_on_smithery(web):
    web.get(url__startswith=OFFICIAL).respond(404)
    with pytest.raises(Error, match=r"no server called com\.corp/tool") as raised:
        look_up("com.corp/tool")
    assert "smithery:com.corp/tool" in raised.value.hint


@pytest.mark.parametrize("id", ["official:a/b/c", "official:a.b/c/d", "official:../x", "official:a.b/c?d"])
def test_a_malformed_name_is_wrong_usage(id):
    with pytest.raises(UsageError):
        look_up(id)


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("io.github.acme/notes-mcp-server", "notes"),
        ("io.github.Acme/mcp", "acme"),
        ("com.acme/mcp-server", "acme"),
        ("com.acme/Notes.Sync_2", "notes-sync-2"),
        ("com.mcp/mcp", "server"),
    ],
)
def test_default_names(name, entry):
    assert default_name(name) == entry
