"""How often the built-in listing that fits a need is among the first three results, and how often one intrudes.

    python -m benchmarks.needs SHARED [--part tuning|held-out|intents]... [--misses]

SHARED is the folder with the recorded listings and the mock registry. Each need is searched in three ways: by keyword
and as the wizard does, both live against the mock, and by keyword in a local index. None of them uses a model.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mcplumb_installer.host import Host
from mcplumb_registry.search import search
from mcplumb_registry.search.catalog.update import update

PARTS = ("tuning", "held-out", "intents")

Needs = dict[str, set[str]]  # Each need, with the ids that fit it.


def labelled(part: str) -> Needs:
    rows = [row for row in _rows("needs.tsv") if row[0] == part]
    needs = {}
    for _, names, text in rows:
        ids = {f"builtin:{name}" for name in names.split(",") if name != "-"}
        queries = _intents(text) if part == "intents" else [text]
        needs |= dict.fromkeys(queries, ids)
    return needs


def _intents(start_of_pattern: str) -> list[str]:
    (queries,) = [row[2:] for row in _rows("intents.tsv") if row[1].startswith(start_of_pattern)]
    return queries


def _rows(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def misses(needs: Needs, host: Host, *, semantic: bool = False) -> Iterator[tuple[str, list[str]]]:
    """The needs whose first three results lack a fitting built-in listing or, where none fits, have any."""
    for need, fitting in needs.items():
        ids = [hit.id for hit in search(need, semantic=semantic, limit=3, host=host).hits]
        built_in = {id for id in ids if id.startswith("builtin:")}
        is_right = built_in & fitting if fitting else not built_in
        if not is_right:
            yield need, ids


@contextmanager
def mock_host(shared: Path) -> Iterator[Host]:
    """A machine with an empty home, whose registries are the recorded ones."""
    command = [sys.executable, shared / "tools/mock-registry"]
    with TemporaryDirectory() as home, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mock:
        try:
            url = mock.stdout.readline().strip()
            if not url:  # With no address, the searches would go to the live registries.
                raise SystemExit(f"The mock registry in {shared} did not start.")
            env = {"PATH": os.environ["PATH"], "SMITHERY_BASE_URL": url, "MCP_REGISTRY_URL": url}
            yield Host(Path(home), home=Path(home), env=env)
        finally:
            mock.terminate()


def report(way: str, parts: list[str], host: Host, *, semantic: bool, show_misses: bool) -> None:
    for part in parts:
        needs = labelled(part)
        missed = dict(misses(needs, host, semantic=semantic))
        met = [need for need in needs if needs[need]]
        found = sum(need not in missed for need in met)
        intruded = sum(not needs[need] for need in missed)
        print(f"{part:9} {way:8} found for {found} of {len(met)}; intrudes on {intruded} of {len(needs) - len(met)}")
        for need, ids in missed.items() if show_misses else ():
            print(f"  {need}:", *ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--misses", action="store_true", help="show the needs that went wrong")
    options = parser.parse_args()
    parts = options.part or list(PARTS)
    with mock_host(options.shared) as host:
        report("live", parts, host, semantic=False, show_misses=options.misses)
        report("wizard", parts, host, semantic=True, show_misses=options.misses)
        update(host=host)
        report("indexed", parts, host, semantic=False, show_misses=options.misses)


if __name__ == "__main__":
    main()
