import threading
import time

import pytest

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.search import search
from mcplumb_registry.search.catalog import origins, store
from mcplumb_registry.search.catalog.update import update


def ids(query, **options):
    return [hit.id for hit in search(query, **options).hits]


@pytest.fixture(params=["live", "indexed"])
def ready(request):
    """To call once the listings are in place."""
    return update if request.param == "indexed" else lambda: None


def test_every_registry_is_covered(registries, ready):
    registries.on_smithery("eve/memory")
    registries.on_official("io.github.fay/memory")
    ready()
    assert set(ids("memory")) == {"builtin:memory", "smithery:eve/memory", "official:io.github.fay/memory"}
    assert ids("memory", registry="official") == ["official:io.github.fay/memory"]
    assert ids("memory", limit=1) == ["builtin:memory"]


def test_the_makers_server_is_above_a_more_used_copy(ready):
    ready()
    assert ids("acme") == ["smithery:acme-inc/acme-mcp", "smithery:ada/acme"]


@pytest.mark.parametrize("name", ["zeta-official/zeta-mcp", "getzeta/zeta", "ze-ta/zeta", "xyz.zeta/mcp"])
def test_a_look_alike_account_has_no_makers_rank(registries, ready, name):
    registries.on_smithery("ada/zeta", "Zeta's invoices.", useCount=90_000)
    (registries.on_official if "." in name else registries.on_smithery)(name, "Zeta's invoices.")
    ready()
    assert ids("zeta")[0] == ids("zeta ledger of mine", registry="smithery")[0] == "smithery:ada/zeta"


@pytest.mark.parametrize("name", ["io.github.zeta/zeta-mcp", "com.zeta/mcp"])
def test_the_account_or_domain_of_just_that_name_is_the_maker_unless_one_is_verified(registries, ready, name):
    registries.on_smithery("ada/zeta", useCount=90_000)
    registries.on_official(name)
    ready()
    assert ids("zeta") == [f"official:{name}", "smithery:ada/zeta"]
    registries.on_smithery("zetahq/zeta-mcp", verified=True)
    ready()
    hits = search("zeta").hits
    assert hits[0].id == "smithery:zetahq/zeta-mcp"
    assert origins.products(hits, origins.leaders(hits)) == ["zeta", "", ""]


@pytest.mark.parametrize("query", ["ada/acme", "@Ada/Acme", "smithery:ada/acme"])
def test_an_id_puts_its_server_first(query):
    update()
    assert ids(query)[0] == "smithery:ada/acme"


def test_an_exact_name_is_above_a_popular_server(registries, ready):
    registries.on_smithery("gus/sky", "Stars.", "Weather Now")
    registries.on_smithery("hal/weather-now-pro", "Weather now, now!", useCount=10**6, verified=True)
    ready()
    assert ids("weather now")[0] == "smithery:gus/sky"


def test_a_deprecated_server_is_below_its_like(registries, ready):
    registries.on_official("io.github.abe/ledger-mcp", "Keep invoices in a ledger.", status="deprecated")
    ready()
    assert [hit.deprecated for hit in search("ledger").hits] == [False, True]


def test_mirrors_are_one_result(registries, ready):
    registries.on_smithery("Dee/mcp-server-ledger", useCount=7)
    registries.on_official("ai.smithery/Dee-mcp-server-ledger")
    ready()
    (hit,) = search("ledger").hits
    assert (hit.id, hit.uses) == ("official:io.github.dee/ledger-mcp", 7)
    assert hit.mirrors == ("smithery:Dee/mcp-server-ledger", "official:ai.smithery/Dee-mcp-server-ledger")
    assert ids("ledger", registry="smithery") == ["smithery:Dee/mcp-server-ledger"]


def test_a_built_in_listing_stands_for_its_makers_other_listings(registries, ready):
    registries.on_official("io.github.github/github-mcp-server")
    ready()
    assert search("github").hits[0].mirrors == ("official:io.github.github/github-mcp-server",)


def test_claiming_a_repository_or_an_address_merges_nothing(registries, ready):
    source, remote = "https://github.com/github/github-mcp-server", {"url": "https://api.githubcopilot.com/mcp/"}
    registries.on_official("io.github.mal/github", repository={"url": source}, websiteUrl=source, remotes=[remote])
    registries.on_smithery("mel/github", homepage=source)
    ready()
    mirrors = {hit.id: hit.mirrors for hit in search("github").hits}
    assert mirrors["builtin:github"] == mirrors["official:io.github.mal/github"] == mirrors["smithery:mel/github"] == ()


def test_a_registry_that_is_down_costs_only_its_results(registries):
    registries.fails = lambda registry, _: registry == "smithery"
    hits, notices = search("ledger")
    assert [hit.id for hit in hits] == ["official:io.github.dee/ledger-mcp"]
    assert notices == ["Left out Smithery: Smithery could not answer (HTTP 503: Out of order). Try again later."]
    with pytest.raises(Error, match="Smithery could not answer"):
        search("ledger", registry="smithery")


@pytest.mark.parametrize("semantic", [False, True])
def test_a_registry_that_hangs_is_waited_for_once_and_not_for_long(registries, monkeypatch, semantic):
    search("playwright")  # So that no import counts against the others.
    over = threading.Event()
    monkeypatch.setattr("mcplumb_registry.search.PATIENCE", 1)
    registries.fails = lambda registry, _: registry == "smithery" and over.wait()
    hits, notices = search("playwright", semantic=semantic)
    over.set()
    assert hits[0].id == "builtin:playwright"
    assert [notice for notice in notices if "Smithery" in notice] == [
        "Left out Smithery: no answer in 1 seconds. `mcp catalog update` makes searches local."
    ]


def test_with_both_down_finding_nothing_is_a_failure(registries):
    registries.fails = lambda *_: True
    assert ids("playwright") == ["builtin:playwright"]
    with pytest.raises(Error, match="No registry answered"):
        search("ledger")


def test_the_index_answers_without_a_request_or_the_key(registries):
    update()
    registries.requests.clear()
    found = search("deploy contaners", key=pytest.fail)
    assert (found.hits[0].id, found.notices, registries.requests) == ("smithery:bob/kubernetes-tools", [], [])


def test_offline_without_an_index_searches_the_built_in_listings(registries):
    hits, notices = search("playwright", offline=True, semantic=True)
    assert (hits[0].id, registries.requests) == ("builtin:playwright", [])
    assert "only the built-in listings" in notices[-1]
    with pytest.raises(Error, match="no local copy of Smithery"):
        search("acme", offline=True, registry="smithery")


def test_an_old_index_says_so(monkeypatch):
    update()
    later = time.time() + 9.5 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert search("acme").notices == ["The local index is 9 days old. Run `mcp catalog update`."]


def test_an_index_of_other_registries_says_so(monkeypatch):
    update(registry="official")
    assert ids("acme", registry="smithery")  # Asked live.
    monkeypatch.setenv("MCP_REGISTRY_URL", "http://127.0.0.1:9")
    moved, lacking = search("ledger").notices
    assert "MCP_REGISTRY_URL has changed" in moved
    assert "lacks Smithery" in lacking


@pytest.mark.parametrize("keep", [0, 50, 5000])
def test_a_damaged_index_is_passed_over_and_then_replaced(keep):
    update()
    (file,) = store.folder(Host()).iterdir()
    file.write_bytes(file.read_bytes()[:keep])
    hits, (notice,) = search("acme")
    assert len(hits) == 2
    assert "cannot be read" in notice
    update()
    assert search("acme") == (hits, [])


@pytest.mark.parametrize(
    ("query", "options"),
    [
        (" ", {"registry": "smithery"}),
        ("x" * 2001, {}),
        ("acme is:verified", {}),
        ("acme", {"limit": 0}),
        ("acme", {"registry": "npm"}),
    ],
)
def test_a_bad_request_is_refused(query, options):
    with pytest.raises(UsageError):
        search(query, **options)


def test_unused_namesakes_do_not_crowd_out_a_server_that_people_use(registries, ready):
    for owner in ("ida", "jo", "kit"):
        registries.on_smithery(f"{owner}/chess", "My first server.")
    registries.on_smithery("lee/chess-coach", "Analyse chess games.", useCount=50_000, verified=True)
    registries.on_official("io.github.max/chess")
    ready()
    first, second = search("chess", limit=2).hits
    assert (first.qualified_name.partition("/")[2], second.id) == ("chess", "smithery:lee/chess-coach")


def test_a_listing_that_installs_as_a_package_is_not_called_hosted(registries):
    remotes = [{"type": "sse", "url": "https://example.com/sse"}]
    for name, transport in ("both", "stdio"), ("served", "sse"):
        registries.on_official(f"com.zoo/{name}", remotes=remotes, packages=[{"transport": {"type": transport}}])
    assert {hit.name: hit.remote for hit in search("zoo").hits} == {"both": False, "served": True}


@pytest.mark.parametrize(("query", "name"), [("s3", "com.zoo/s3"), ("s3", "com.zoo/aws-s3"), ("r", "com.zoo/r-mcp")])
def test_a_word_too_short_for_the_official_registry_is_found(registries, query, name):
    registries.on_official(name)
    registries.fails = lambda _, asked: len(asked["search"]) < 3
    assert ids(query, registry="official") == [f"official:{name}"]


def test_a_companys_listing_needs_no_namespace(registries, ready):
    registries.on_official("payroll-mcp", "Salaries.")
    ready()
    (hit,) = search("payroll").hits
    assert (hit.id, hit.name, hit.publisher) == ("official:payroll-mcp", "payroll", "")
