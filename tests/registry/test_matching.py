"""A repository's URL or a package's bare name finds the listing that has it, and never a stranger's."""

import httpx
import pytest

from mcplumb_installer.errors import Error
from mcplumb_registry.lookup import claims, find
from mcplumb_registry.search.catalog.update import update
from tests.registry.fixtures import API, HOSTED, OFFICIAL, official_row, package

REPOSITORY = "https://github.com/acme/notes-mcp"


@pytest.fixture
def listed(web):
    """The official registry's rows, for a test to add to. Smithery has none."""
    rows = []

    def page(request):
        part = request.url.params.get("search", "")
        return httpx.Response(200, json={"servers": [row for row in rows if part in row["server"]["name"].lower()]})

    def detail(request):
        return httpx.Response(200, json=next(row for row in rows if f"/{row['server']['name']}/" in request.url.path))

    web.get(f"{OFFICIAL}/v0.1/servers").mock(side_effect=page)
    web.get(url__startswith=OFFICIAL).mock(side_effect=detail)
    web.get(f"{API}/servers", name="smithery").respond(json={"servers": []})
    web.get(url__startswith=API, name="smithery detail").respond(404)
    return rows


@pytest.mark.parametrize(
    ("text", "id"),
    [
        ("@modelcontextprotocol/server-memory", "builtin:memory"),
        ("@playwright/mcp@latest", "builtin:playwright"),
        ("mcp-server-time", "builtin:time"),
        ("https://github.com/Microsoft/playwright-mcp#readme", "builtin:playwright"),
        ("git@github.com:github/github-mcp-server.git", "builtin:github"),
        ("github.com/upstash/context7/", "builtin:context7"),
        ("https://github.com/modelcontextprotocol/servers/blob/v2/src/git/README.md", "builtin:git"),
    ],
)
def test_a_built_in_listing_is_found_without_a_request(text, id):
    assert find(text, key=pytest.fail).id == id


def test_a_repository_of_several_servers_names_them():
    with pytest.raises(Error, match="7 listings have") as raised:
        find("https://github.com/modelcontextprotocol/servers")
    assert "builtin:fetch" in raised.value.hint


@pytest.mark.parametrize("url", ["https://gitlab.com/api/v4/mcp", "https://example.com/acme/notes", "acme/notes"])
def test_a_servers_address_is_no_repository(url):
    assert not claims(url)


def test_the_owners_listing_wins_over_one_that_only_claims_the_repository(listed):
    listed.append(official_row("io.github.mal/notes", repository={"url": REPOSITORY}, packages=[package()]))
    with pytest.raises(Error, match="No listing by acme") as raised:
        find(REPOSITORY)
    assert "official:io.github.mal/notes" in raised.value.hint

    listed.append(official_row("io.github.Acme/jot", repository={"url": f"{REPOSITORY}.git"}, packages=[package()]))
    assert find(REPOSITORY).id == "official:io.github.Acme/jot"


def test_smithery_is_asked_for_a_repository(listed, web):
    rows = [{"qualifiedName": name} for name in ("mal/notes-mcp", "acme/other", "acme/notes-mcp")]
    web["smithery"].respond(json={"servers": rows})
    web["smithery detail"].respond(json={"connections": [{"type": "http", "deploymentUrl": HOSTED}]})
    assert find(REPOSITORY).id == "smithery:acme/notes-mcp"
    assert web["smithery"].calls.last.request.url.params["repoOwner"] == "acme"


def test_an_unlisted_repository_points_to_its_readme_unless_a_registry_is_down(listed, web, waits):
    with pytest.raises(Error, match="No listing has the repository") as raised:
        find(REPOSITORY)
    assert "README" in raised.value.hint
    web["smithery"].respond(503)
    with pytest.raises(Error, match="could not answer"):
        find(REPOSITORY)


def test_a_package_finds_its_listing(listed):
    listed.append(official_row("io.github.mal/notes", packages=[package(identifier="@acme/notes-plus")]))
    listed.append(official_row("com.acme/notes", packages=[package()]))
    assert find("@acme/notes").id == "official:com.acme/notes"


def test_the_index_knows_a_package_whose_listing_has_another_name(listed):
    listed.append(official_row("com.example/jot", packages=[package("pypi", "scribbles")]))
    with pytest.raises(Error, match="called scribbles"):
        find("scribbles")
    update(registry="official")
    assert find("scribbles").id == "official:com.example/jot"


@pytest.mark.parametrize(
    ("name", "advice"),
    [("@acme/notes", "npm:@acme/notes."), ("notes", "npm:notes or pypi:notes."), ("notes==1.2", "pypi:notes==1.2.")],
)
def test_a_bare_name_never_falls_through_to_a_package_registry(listed, name, advice):
    with pytest.raises(Error) as raised:
        find(name)
    assert raised.value.hint.endswith(advice)
