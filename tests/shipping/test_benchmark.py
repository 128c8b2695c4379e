"""The benchmark still runs, and takes no failure for speed."""

import os
import subprocess
import sys

import pytest

from benchmarks import tables
from benchmarks.lab import CHECKOUT
from benchmarks.timing import Failed, Home

pytestmark = pytest.mark.real


@pytest.mark.corpus
def test_chosen_rows_make_a_table():
    command = sys.executable, "-m", "benchmarks", "--effort=0", "growth/add", "growth/library-convert"
    table = subprocess.run(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True, check=True).stdout
    jobs = [line.split(" | ")[0] for line in table.splitlines() if "20 servers" in line]
    assert jobs == ["| `add --client codex`", "| Library: `read_snippet`, `convert`"]


def test_a_run_that_does_not_do_its_job_has_no_time(tmp_path):
    home = Home(tmp_path / "home", {"PATH": os.defpath})
    home.write("file", "old")
    for trial in (
        home.reads("sh", "-c", "echo done; false", prints=["done"]),
        home.reads("true", prints=["done"]),
        home.reads("true", until="ready"),
        home.writes("true", file="file", has=["old"]),
        home.writes("sh", "-c", "echo new > file", file="file", has=["old", "new"]),
        home.writes("sh", "-c", "echo new >> file", file="file", lacks=["old"]),
    ):
        with pytest.raises(Failed):
            trial()

    appends = home.writes("sh", "-c", "echo new >> file", file="file", has=["new"])
    home.write("file", "changed since")
    assert appends().megabytes > 0
    assert "changed" not in (home.path / "file").read_text()


@pytest.mark.parametrize(
    ("page", "section"), [(tables.README, "times"), *((tables.PAGE, part) for part in ("peers", "starting", "growth"))]
)
def test_new_figures_replace_only_their_own_table(page, section, tmp_path):
    copy = tmp_path / page.name
    copy.write_text(text := page.read_text())
    tables.publish(copy, section, ["new"])
    before, _, after = text.split(marker := f"<!-- {section} -->")
    assert copy.read_text() == f"{before}{marker}\nnew\n{marker}{after}"


def test_the_readme_quotes_the_named_rival():
    rows = [["`list`", "70", "one", "200", "0.35"], ["", "", "other", "80", "0.88"]]
    assert tables.headline_row(rows, "other") == ["`list`", "70 ms", "other", "80 ms"]
