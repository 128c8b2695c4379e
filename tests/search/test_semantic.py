import os
import zlib

import pytest

from benchmarks import catalog, relevance
from mcplumb_installer.host import Host
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.words import query_words
from mcplumb_registry.search import search
from mcplumb_registry.search.catalog import gist, model, store
from mcplumb_registry.search.catalog.update import prepare_semantic, update

HUB_SETTINGS = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_", "REQUESTS_"))}


def quiet(*_):
    pass


@pytest.fixture
def embedded(monkeypatch):
    """Stands in for the model, and knows one thing: that rain is weather. Gives the texts that it was shown."""
    np = pytest.importorskip("numpy")
    texts = []

    def embed(text):
        texts.append(text)
        seeds = [zlib.crc32(word.encode()) for word in query_words(text.replace("rain", "weather"))] or [0]
        vector = sum(np.random.default_rng(seed).normal(size=model.DIMENSIONS) for seed in seeds)
        return (vector / np.linalg.norm(vector)).astype(np.float32)

    monkeypatch.setattr(model, "installed", lambda: True)
    monkeypatch.setattr(model, "load", lambda host: embed)
    return texts


def test_meaning_finds_what_words_do_not(embedded):
    update()
    assert search("rain").hits == []
    hits, notices = search("rain", semantic=True, limit=3)
    assert (hits[0].id, len(hits), notices) == ("smithery:cy/forecast", 3, [])
    official = search("rain", semantic=True, registry="official").hits
    assert [hit.id for hit in official] == ["official:ai.smithery/cy-forecast", "official:io.github.dee/ledger-mcp"]


def test_only_new_text_is_embedded(registries, embedded):
    update()
    prepare_semantic(quiet, Host())
    embedded.clear()
    registries.on_smithery("abe/umbrella", "Keeps the weather off your head.", "Umbrella")
    update()
    prepare_semantic(quiet, Host())
    assert embedded == ["umbrella", "Keeps the weather off your head."]
    found = search("rain", semantic=True, limit=2).hits
    assert {hit.id for hit in found} == {"smithery:abe/umbrella", "smithery:cy/forecast"}
    assert embedded[2:] == ["rain", "A tool to rain"]
    assert len(list(store.folder(Host()).glob("*.npy"))) == 1


def test_interrupted_embedding_goes_on_where_it_stopped(embedded):
    def interrupt(_, done, total):
        totals.append(total)
        if done == 10:
            raise KeyboardInterrupt

    totals = []
    update()
    with pytest.raises(KeyboardInterrupt):
        prepare_semantic(interrupt, Host())
    prepare_semantic(lambda _, done, total: totals.append(total), Host())
    assert totals[-1] == totals[0] - 10


def test_damaged_vectors_are_made_again(embedded):
    update()
    before = search("rain", semantic=True)
    (file,) = store.folder(Host()).glob("*.npy")
    file.write_bytes(file.read_bytes()[:5000])
    assert search("rain", semantic=True) == before


def test_without_an_index_smithery_ranks():
    hits, (notice,) = search("acme", semantic=True)
    assert [hit.id for hit in hits] == ["smithery:ada/acme", "smithery:acme-inc/acme-mcp"]
    assert notice.startswith("There is no local index, so this is Smithery's semantic search.")


def test_without_the_extra_smithery_ranks_or_else_keywords_do(registries, monkeypatch):
    monkeypatch.setattr(model, "installed", lambda: False)
    update()
    assert prepare_semantic(quiet, Host()) == ""
    assert "extra is not installed, so this is Smithery's" in search("acme", semantic=True).notices[0]
    assert "so this is a keyword search" in search("acme", semantic=True, offline=True).notices[0]
    registries.fails = lambda *_: True
    hits, notices = search("acme", semantic=True)
    assert (hits[0].id, len(notices)) == ("smithery:acme-inc/acme-mcp", 2)


def test_a_search_never_downloads_the_model(monkeypatch):
    monkeypatch.setattr(model, "installed", lambda: True)
    monkeypatch.delenv(model.VARIABLE)
    update()
    assert search("acme", semantic=True).notices[0].startswith("The model has not been downloaded, so this is")


def test_the_model_reads_no_boilerplate():
    description = "An MCP server that seamlessly plays chess. See https://example.com/a.b for rules and openings."
    hit = Hit("smithery:ann/mcp-lichess", "Chess MCP Server", description)
    assert gist.passages(hit) == ["chess lichess", "that plays chess.", "See for rules and openings."]
    assert gist.phrasings("an MCP server for chess")[0] == "for chess"


@pytest.fixture
def hub(user, monkeypatch):
    monkeypatch.delenv(model.VARIABLE)
    del user.env[model.VARIABLE]
    user.env |= HUB_SETTINGS


@pytest.mark.real
def test_the_real_model_is_fetched_once_and_then_works_offline(user, hub):
    assert "Downloading the model" in user.run("catalog", "update").stderr
    run = user.run("search", "--semantic", "--offline", "--json", "will it rain")
    assert (run.json["results"][0]["id"], run.stderr) == ("smithery:cy/forecast", "")
    # onnxruntime would keep a device id here, had its telemetry started.
    assert not user.path("~/.cache/Microsoft").exists()

    next(user.home.rglob("*.onnx")).write_text("damaged")
    assert "cannot be read, so this is a keyword search" in user.run("search", "--semantic", "--offline", "acme").stderr


@pytest.mark.real
@pytest.mark.corpus
def test_relevance_on_the_recorded_catalog(shared, hub):
    catalog.save(hits := catalog.recorded(shared), semantic=True)
    queries = relevance.judged("tuning", shared, hits) | relevance.judged("shared", shared, hits)
    first, top_five = relevance.score(queries, semantic=True)
    assert first >= 0.75
    assert top_five >= 0.65
    names = dict(list(relevance.judged("names", shared, hits).items())[::5])
    assert relevance.score(names, semantic=False).first >= 0.999
