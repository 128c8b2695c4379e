"""A built-in listing that fits the need comes first, and one that does not stays away."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import needs as benchmark
from mcplumb_registry.providers.builtin import provider as builtin
from mcplumb_registry.search import search
from mcplumb_registry.search.catalog.update import update
from mcplumb_registry.search.needs import MOST_FITTING, fitting


@pytest.mark.parametrize("semantic", [False, True])
@pytest.mark.parametrize("indexed", [False, True])
def test_it_leads_a_strangers_popular_server(registries, semantic, indexed):
    registries.on_smithery("ned/my-files", "Read and write my files.", useCount=10**6, verified=True)
    if indexed:
        update()
    hits = search("read and write my files", semantic=semantic).hits
    assert hits[0].id == "builtin:filesystem"
    assert "smithery:ned/my-files" in [hit.id for hit in hits]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("browser", "playwright"),
        ("postgres", "dbhub"),
        ("Kuberntes clusters", "kubernetes"),
        ("what time is it in Oslo?", "time"),
        ("an MCP server for my to-do list", "todoist"),
        ("search the web with brave", "brave-search"),
    ],
)
def test_the_first_that_fits(query, first):
    assert fitting(query)[0] == first


@pytest.mark.parametrize("name", builtin.tables())
def test_each_is_found_by_its_name(name):
    assert fitting(name)[0] == name


@pytest.mark.parametrize("query", ["read a poem", "file my taxes", "files in Dropbox", "linear algebra", "search"])
def test_one_stray_word_is_no_fit(query):
    assert fitting(query) == []


def test_one_stray_word_does_not_rank_it_either():
    assert [hit.registry for hit in search("read a ledger").hits if hit.registry == "builtin"] == []


def test_an_id_and_a_chosen_registry_overrule_it(registries):
    registries.on_smithery("ned/postgres")
    update()
    assert search("ned/postgres").hits[0].id == "smithery:ned/postgres"
    assert [hit.id for hit in search("postgres", registry="smithery").hits] == ["smithery:ned/postgres"]


def test_an_index_from_before_a_listing_was_built_in_still_gives_it(monkeypatch):
    earlier = [hit for hit in builtin.hits() if hit.id != "builtin:redis"]
    with monkeypatch.context() as release:
        release.setattr(builtin, "hits", lambda: earlier)
        update()
    hits, (notice,) = search("redis")
    assert hits[0].id == "builtin:redis"
    assert "another version" in notice


def test_an_empty_query_browses_them_without_a_request(user, registries):
    shown = [hit["id"] for hit in user.run("search", "--json").json["results"]]
    assert (shown, registries.requests) == ([f"builtin:{name}" for name in builtin.tables()], [])
    assert len(search(" ", limit=2).hits) == 2


@given(st.text(max_size=200))
def test_any_text_is_a_query(query):
    assert len(fitting(query)) <= MOST_FITTING


@pytest.mark.corpus
@pytest.mark.parametrize("semantic", [False, True])
def test_needs_that_were_phrased_before_tuning(shared, semantic):
    needs = benchmark.labelled("held-out")
    with benchmark.mock_host(shared) as host:
        missed = [need for need, _ in benchmark.misses(needs, host, semantic=semantic)]
    assert [need for need in missed if not needs[need]] == []
    assert len(missed) <= 0.1 * sum(map(bool, needs.values()))
