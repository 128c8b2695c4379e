import time
from email.utils import formatdate

import httpx
import pytest

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.providers.provider import Context
from mcplumb_registry.providers.smithery import query as smithery
from tests.registry.fixtures import API, FILES, save_cli_key

EMPTY = {"servers": []}


def row(name, description="", uses=0, title=None):
    return {"qualifiedName": name, "displayName": title, "description": description, "useCount": uses}


def search(query="notes", *, semantic=False, limit=10, key=None):
    hits = smithery.search(query, Context(Host(), lambda: key), semantic=semantic, limit=limit)
    return [hit.id.removeprefix("smithery:") for hit in hits]


@pytest.fixture
def servers(web):
    return web.get(f"{API}/servers")


@pytest.fixture
def listed(servers):
    def serve(rows, *, counted=True):
        def page(request):
            number, size = int(request.url.params["page"]), int(request.url.params["pageSize"])
            paging = {"totalPages": -(-len(rows) // size)} if counted else None
            return httpx.Response(200, json={"servers": rows[(number - 1) * size :][:size], "pagination": paging})

        return servers.mock(side_effect=page)

    return serve


def test_keyword_search_needs_every_word_and_ranks_by_name_then_use(listed):
    listed(
        [
            row("a/diary", "Keeps team notes", uses=900),
            row("a/notes", "Only for one person", uses=999),
            row("a/team-notes-sync", uses=50),
            row("a/team-notes", uses=1),
            row("b/tn", title="Team Notes MCP Server", uses=2),
            row("a/notes-app", "For a TEAM", uses=70),
        ]
    )
    assert search("team notes") == ["b/tn", "a/team-notes", "a/team-notes-sync", "a/notes-app", "a/diary"]


def test_a_query_without_letters_is_sought_as_it_is(listed):
    listed([row("a/notes"), row("a/sums", "1 + 1")])
    assert (search("+"), search("???")) == (["a/sums"], [])


def test_keyword_search_ranks_across_pages(listed):
    route = listed([row(f"a/n{index}", "notes", uses=index) for index in range(700)])
    assert search(limit=2) == ["a/n499", "a/n498"]
    assert route.call_count == 5


@pytest.mark.parametrize("counted", [True, False])
def test_semantic_search_keeps_the_order_and_reads_past_repeats(listed, counted):
    listed([row(f"{'@' * (index % 2)}a/n{index // 2}", uses=index) for index in range(280)], counted=counted)
    assert search(semantic=True, limit=120) == [f"a/n{index}" for index in range(120)]
    assert len(search(semantic=True, limit=1000)) == 140


def test_a_short_semantic_search_is_one_request(listed):
    route = listed([row(f"a/n{index}") for index in range(300)])
    assert len(search(semantic=True)) == 10
    assert route.call_count == 1


def test_odd_rows_do_not_fail_a_page(servers):
    rows = """[null, 3, {}, {"qualifiedName": 1}, {"qualifiedName": "../x"},
        {"qualifiedName": "@a/notes", "displayName": [], "description": "cut \\ud83d", "useCount": "x"}]"""
    servers.respond(text=f'{{"servers": {rows}, "pagination": {{"totalPages": 1}}}}')
    hits = smithery.search("", Context(Host()), semantic=False, limit=5)
    assert hits == [Hit("smithery:a/notes", "a/notes", "cut ?")]


def test_filters_become_parameters(listed):
    route = listed([])
    search("owner:acme notes repo:pad is:verified is:deployed is:local")
    sent = dict(route.calls.last.request.url.params)
    filters = {"repoOwner": "acme", "repoName": "pad", "verified": "true", "isDeployed": "true", "remote": "false"}
    assert sent.items() >= {"q": "notes", **filters}.items()
    with pytest.raises(UsageError, match="is:nice"):
        search("is:nice")


@pytest.mark.parametrize(
    ("status", "headers", "low", "high"),
    [
        (503, {}, 0.375, 0.5),
        (429, {"Retry-After": "7"}, 7, 7),
        (429, {"Retry-After": "7", "retry-after-ms": "250"}, 0.25, 0.25),
        (429, {"Retry-After": "soon"}, 0.375, 0.5),
        (400, {"x-should-retry": "true"}, 0.375, 0.5),
    ],
)
def test_a_passing_failure_is_retried_after_the_right_wait(servers, waits, status, headers, low, high):
    servers.side_effect = [httpx.Response(status, headers=headers), httpx.Response(200, json=EMPTY)]
    assert search() == []
    assert low <= sum(waits) <= high


def test_retry_after_may_be_a_date(servers, waits):
    busy = httpx.Response(429, headers={"Retry-After": formatdate(time.time() + 20, usegmt=True)})
    servers.side_effect = [busy, httpx.Response(200, json=EMPTY)]
    search()
    assert 10 < sum(waits) <= 20


@pytest.mark.parametrize(
    ("reply", "requests", "message"),
    [
        (httpx.ConnectError("no route"), 3, "Could not reach .*: no route"),
        (httpx.ConnectTimeout(""), 1, "did not respond in time"),
        (httpx.ReadTimeout(""), 1, "took the request but did not answer in 60 seconds"),
        (httpx.Response(500, json={"error": {"message": "on fire"}}), 3, "HTTP 500: on fire"),
        (httpx.Response(500, headers={"x-should-retry": "false"}), 1, "HTTP 500"),
        (httpx.Response(429, headers={"Retry-After": "3600"}), 1, "is busy"),
        (httpx.Response(422, json={"error": "bad page"}), 1, "bad page"),
        (httpx.Response(401), 1, "asks for a key"),
        (httpx.Response(200, text="<html>"), 1, "not a JSON object"),
        (httpx.Response(200, json={}), 1, "no list of servers"),
        (httpx.Response(200, headers={"Content-Length": str(2**30)}, text="{"), 1, "limit of 16 MiB"),
        (httpx.Response(302, headers={"Location": "/servers"}), 6, "too many redirects"),
        (httpx.Response(302, headers={"Location": "http://plain.invalid/"}), 1, "neither https nor loopback"),
    ],
)
def test_failures_name_their_cause(servers, waits, reply, requests, message):
    servers.side_effect = [reply] * 9
    with pytest.raises(Error, match=message):
        search()
    assert servers.call_count == requests


def test_the_key_does_not_follow_a_redirect_to_another_origin(web, servers):
    servers.respond(307, headers={"Location": f"{FILES}/servers"})
    elsewhere = web.get(f"{FILES}/servers").respond(json=EMPTY)
    search(key="k-123")
    assert servers.calls.last.request.headers["Authorization"] == "Bearer k-123"
    assert "Authorization" not in elsewhere.calls.last.request.headers


def test_only_a_key_left_by_smitherys_cli_is_given_up(servers, monkeypatch):
    servers.side_effect = lambda request: (
        httpx.Response(401, json={"error": "k-old has expired"})
        if "Authorization" in request.headers
        else httpx.Response(200, json=EMPTY)
    )
    save_cli_key("k-old")
    assert search(key="k-old") == []

    monkeypatch.setenv("SMITHERY_API_KEY", "k-old")
    with pytest.raises(Error, match=r"rejected the key \(HTTP 401: \*\*\* has expired") as raised:
        search(key="k-old")
    assert "SMITHERY_API_KEY" in raised.value.hint


def test_a_malformed_key_is_not_quoted():
    with pytest.raises(Error, match=r"^The Smithery key has characters that no key has\.$"):
        search(key="k-123\nmore")
