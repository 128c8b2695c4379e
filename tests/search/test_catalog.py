import threading
import time

import pytest

from mcplumb_installer.host import Host
from mcplumb_registry.search import search
from mcplumb_registry.search.catalog import store, unfinished
from mcplumb_registry.search.catalog.update import Outcome, update


def crowd(registries, count):
    for number in range(count):
        registries.on_smithery(f"crowd/s{number}", remote=number % 2 == 0)


def test_every_page_is_read_a_few_at_a_time(registries):
    crowd(registries, 1196)
    for number in range(250):
        registries.on_official(f"com.example/s{number}")
    together, progress = threading.Barrier(4), []

    def hold(_, query):
        if query.get("page") in ("2", "3", "4", "5"):
            together.wait(30)

    registries.fails = hold
    assert update(on_progress=lambda *step: progress.append(step)) == [
        Outcome("smithery", 1200, added=1200),
        Outcome("official", 252, added=252),
    ]
    assert len(registries.requests) == 12 + 3
    assert registries.most_open == 4
    assert ("Reading Smithery", 600, 1200) in progress


def test_hosted_and_local_servers_are_read_apart_if_one_pass_falls_short(registries):
    crowd(registries, 296)
    registries.depth = 200
    assert update(registry="smithery") == [Outcome("smithery", 300, added=300)]


def test_a_list_that_never_ends_is_given_up(registries):
    registries.smithery_page = lambda _: {"servers": [{"qualifiedName": "again"}]}
    assert "does not end" in update()[0].error.message
    assert len(registries.requests) < 10


def test_only_changes_are_asked_of_the_official_registry(registries):
    registries.on_official("com.example/stays")
    update()
    registries.on_official("io.github.dee/ledger-mcp", status="deleted")
    registries.on_official("ai.smithery/cy-forecast", "Reworded.")
    registries.on_official("com.example/new")
    del registries.smithery["ada/acme"]
    registries.smithery["cy/forecast"]["useCount"] += 1
    assert update() == [Outcome("smithery", 3, removed=1), Outcome("official", 3, added=1, changed=1, removed=1)]
    assert registries.requests[-1][1]["updated_since"] == "2026-01-01T00:00:00.000003Z"
    assert search("ledger").hits == []
    assert update()[1] == Outcome("official", 3)


def test_another_address_is_copied_afresh(registries, monkeypatch):
    update()
    del registries.official["io.github.dee/ledger-mcp"]
    monkeypatch.setenv("MCP_REGISTRY_URL", registries.url.replace("127.0.0.1", "localhost"))
    assert update()[1] == Outcome("official", 1, removed=1)


def test_a_registry_that_fails_half_way_keeps_its_old_listings(registries):
    update()
    crowd(registries, 300)
    registries.on_official("com.example/new")
    registries.fails = lambda _, query: query.get("page") == "3"
    smithery, official = update()
    assert (smithery.listings, bool(smithery.error), official.added) == (4, True, 1)
    assert (len(search("acme").hits), search("crowd").hits) == (2, [])


def test_a_registry_that_is_suddenly_empty_keeps_its_old_listings(registries):
    update()
    registries.smithery.clear()
    assert update()[0].error
    assert search("acme").hits


@pytest.mark.parametrize("trouble", ["outage", "interruption"])
def test_the_old_index_is_untouched(registries, user, monkeypatch, trouble):
    def interrupt(*_):
        raise KeyboardInterrupt

    update()
    before = user.files()
    if trouble == "outage":
        registries.fails = lambda *_: True
        assert all(outcome.error for outcome in update())
    else:
        monkeypatch.setattr(store.Index, "build", interrupt)
        with pytest.raises(KeyboardInterrupt):
            update()
    assert user.files() == before


def test_a_row_that_changes_behind_a_crawl_is_in_the_next(registries):
    for number in range(150):
        registries.on_official(f"com.example/s{number}")

    def edit_between_pages(_, query):
        if query.get("cursor") == "100":
            for seconds, name in enumerate(["com.example/s0", "com.example/s149"]):
                registries.official[name]["server"]["description"] = "Zebras."
                (standing,) = registries.official[name]["_meta"].values()
                standing["updatedAt"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))

    registries.fails = edit_between_pages
    update(registry="official")
    assert len(search("zebras").hits) == 1
    update(registry="official")
    assert len(search("zebras").hits) == 2


@pytest.mark.parametrize(("registry", "failing"), [("official", {"cursor": "500"}), ("smithery", {"page": "6"})])
def test_a_crawl_that_fails_goes_on_where_it_stopped(registries, registry, failing):
    crowd(registries, 596)
    for number in range(598):
        registries.on_official(f"com.example/s{number}")
    registries.fails = lambda _, query: failing.items() <= query.items()
    assert update(registry=registry)[0].error
    assert update(registry=registry)[0].error
    registries.fails = lambda *_: False
    registries.requests.clear()
    assert update(registry=registry) == [Outcome(registry, 600, added=600)]
    assert len(registries.requests) <= 2
    assert not list(store.folder(Host()).glob("unfinished*"))


@pytest.mark.parametrize("cause", ["old", "damaged", "moved"])
def test_an_unfinished_crawl_that_cannot_be_trusted_starts_afresh(registries, monkeypatch, cause):
    for number in range(148):
        registries.on_official(f"com.example/s{number}")
    registries.fails = lambda _, query: "cursor" in query
    update(registry="official")
    if cause == "old":
        monkeypatch.setattr(unfinished, "KEPT_SECONDS", -1)
    elif cause == "damaged":
        (store.folder(Host()) / "unfinished-official.json").write_text("[1, 2")
    else:
        monkeypatch.setenv("MCP_REGISTRY_URL", registries.url.replace("127.0.0.1", "localhost"))
    registries.fails = lambda *_: False
    registries.requests.clear()
    assert update(registry="official") == [Outcome("official", 150, added=150)]
    assert "cursor" not in registries.requests[0][1]
