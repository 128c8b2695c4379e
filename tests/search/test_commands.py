import os
from unicodedata import east_asian_width

from mcplumb_registry.search.catalog.update import update
from tests.terminal import CTRL_C, Terminal


def test_piped_results_read_as_a_list(user):
    assert user.run("search", "forecast").stdout.splitlines() == [
        "smithery:cy/forecast",
        "    Forecast (verified, hosted, 1,200 uses)",
        "    Tomorrow's weather for any city.",
        "    also official:ai.smithery/cy-forecast",
    ]


def test_json(user):
    (hit,) = user.run("search", "deploy", "containers", "--json", "--limit", 1).json["results"]
    assert (hit["id"], hit["name"], hit["publisher"]) == ("smithery:bob/kubernetes-tools", "Kubernetes Tools", "bob")
    assert hit["description"] == "Deploy containers to a cluster."


def test_smithery_search_keeps_smitherys_order_only_when_semantic(user, registries):
    registries.on_smithery("zed/invoices")

    def first(*flags):
        return user.run("smithery-search", "invoices", "--json", *flags).json["results"][0]["id"]

    assert (first(), first("--semantic")) == ("smithery:zed/invoices", "smithery:ada/acme")


def test_registry_text_fits_the_screen_and_cannot_drive_it(user, registries):
    registries.on_smithery("odd/one", "\x1b[2Jgone\r\n\u202e" + "word " * 500, "\x1b]0;title\x07" * 30)
    registries.on_smithery("odd/two", "宽" * 500, "字" * 200, useCount=10**9)
    lines = user.run("smithery-search", "odd").stdout.split("\n")
    assert len(lines) == 10
    assert all(line.isprintable() for line in lines)
    assert max(sum(1 + (east_asian_width(c) == "W") for c in line) for line in lines) <= 80


def test_finding_nothing_is_no_failure(user):
    run = user.run("smithery-search", "zebra", os.fsdecode(b"\xff"))
    assert (run.stdout, run.stderr) == ("", "Nothing found. Try other words, or --semantic.\n")


def test_update_then_search_while_the_registries_are_down(user, registries):
    assert user.run("catalog", "update").stdout.splitlines() == [
        "smithery: 4 listings (4 new, 0 changed, 0 removed)",
        "official: 2 listings (2 new, 0 changed, 0 removed)",
    ]
    registries.fails = lambda *_: True
    failed = user.run("catalog", "update", "--json", status=1)
    assert "Its 4 listings from before are kept." in failed.stderr
    assert all("503" in row["error"] for row in failed.json["registries"])
    run = user.run("search", "acme", "--json")
    assert (len(run.json["results"]), run.stderr) == (2, "")


def test_a_notice_is_one_line_on_stderr(user, registries):
    registries.fails = lambda registry, _: registry == "official"
    run = user.run("search", "acme", "--json")
    assert run.stderr.splitlines() == [f"note: {notice}" for notice in run.json["notices"]] != []


def test_a_terminal_leads_into_a_list_that_fits_it(user, registries):
    registries.on_smithery("wide/acme-map", "Maps. " * 20 + "Finis.", "地图" * 20)
    with Terminal(user, "search", "maps") as terminal:
        terminal.wait_for("Id: smithery:wide/acme-map")
        row = next(row for row in terminal.screen.buffer.values() if row[3].data == "地")
        assert "wide" in "".join(row[column].data for column in range(79))
        assert [row[column].data == " " for column in (78, 79)] == [False, True]
        assert "Finis." in terminal.text
        terminal.process.send(CTRL_C)
        assert terminal.status() == 130


def test_offline_asks_no_registry_even_on_a_terminal(user, registries):
    update()
    registries.requests.clear()
    with Terminal(user, "search", "acme", "--offline") as terminal:
        assert terminal.status() == 0
    assert "smithery:ada/acme" in terminal.text
    assert registries.requests == []
