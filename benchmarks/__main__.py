"""Time mcplumb beside its peers, and at ten times the usual sizes. docs/performance.md has the method.

Needs Linux, root, GNU time, and what `scripts/install-tools DIR peers` installs.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from benchmarks import gateway, growth, rivals, starting, tables
from benchmarks.lab import CHECKOUT, PORT, Lab
from benchmarks.timing import Failed, in_turn
from fixtures.real_clients import loopback_only


def race(lab: Lab, prepare: Callable[[Lab], rivals.Race], effort: float) -> Iterable[list[str]]:
    race = prepare(lab)
    ours, *theirs = in_turn([race.ours, *(rival.trial for rival in race.rivals)], 3 * effort)
    return tables.race_rows(race, ours, theirs)


def grow(lab: Lab, job: growth.Job, effort: float) -> Iterable[list[str]]:
    _, size, unit = job.setting
    usual, large = in_turn([job.prepare(lab, size), job.prepare(lab, 10 * size)], effort)
    return [tables.growth_row(job.title, f"{size:,} {unit}", usual, large)]


def start(lab: Lab, names: Sequence[str], effort: float) -> Iterable[list[str]]:
    return starting.measure(lab, names, effort / 3)  # A round of real servers takes seconds.


class Part(NamedTuple):
    headings: Sequence[str]
    rows: Mapping[str, object]
    measure: Callable[..., Iterable[list[str]]]


PARTS = {
    "peers": Part(tables.RACE_HEADINGS, rivals.RACES | gateway.RACES, race),
    "growth": Part(tables.GROWTH_HEADINGS, growth.JOBS | gateway.JOBS, grow),
    "starting": Part(starting.HEADINGS, starting.ROWS, start),
}


def parse_options() -> argparse.Namespace:
    known = [f"{title}/{name}" for title, part in PARTS.items() for name in part.rows]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__, epilog=f"Rows: {', '.join(known)}.")
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="such as peers/list or 'growth/*'; by default, all")
    add("--tools", type=Path, default=os.environ.get("MCPLUMB_TEST_TOOLS", CHECKOUT / ".tools"))
    add("--shared", type=Path, default=os.environ.get("MCPLUMB_TEST_SHARED", CHECKOUT.parent / "shared"))
    add("--effort", type=float, default=1, help="multiplies the time spent on each row")
    add("--write", action="store_true", help="put the figures in docs/performance.md and the README")
    options = parser.parse_args()
    if unknown := [pattern for pattern in options.rows if not any(fnmatch(row, pattern) for row in known)]:
        parser.error(f"there is no row {unknown[0]}")
    options.rows = {row for row in known if any(fnmatch(row, pattern) for pattern in options.rows or ["*"])}
    if any(row.startswith("peers/") for row in options.rows) and not (options.tools / "mcpm").exists():
        parser.error(f"the peers are missing: run scripts/install-tools {options.tools} peers")
    return options


def report(lab: Lab, title: str, options: argparse.Namespace) -> bool:
    """Print one part's table as it fills. Returns whether every run did its job."""
    headings, rows, measure = PARTS[title]
    chosen = [name for name in rows if f"{title}/{name}" in options.rows]
    lines, failed = [tables.machine(lab), "", tables.head(headings)], False
    results: dict[str, list[list[str]]] = {}
    if chosen:
        print("", *lines, sep="\n", flush=True)
    for name in chosen:
        try:
            with lab.scratch():
                results[name] = list(measure(lab, rows[name], options.effort))
                for row in results[name]:
                    lines.append(tables.line(row))
                    print(lines[-1], flush=True)
        except Failed as failure:
            print(f"{title}/{name}: {failure}", file=sys.stderr)
            failed = True
    if options.write and not failed and len(chosen) == len(rows):
        tables.publish(tables.PAGE, title, lines)
        if title == "peers":
            headlines = [tables.headline_row(results[name], rival) for name, rival in rivals.HEADLINES.items()]
            table = [tables.head(tables.HEADLINE_HEADINGS), *map(tables.line, headlines)]
            tables.publish(tables.README, "times", table)
    return not failed


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="mcplumb-benchmark-") as folder:
        semantic = any("semantic" in row for row in options.rows)
        lab = Lab(Path(folder), options.tools.resolve(), options.shared.resolve(), semantic=semantic)
        lab.install()
        rows = [names for row, names in starting.ROWS.items() if f"starting/{row}" in options.rows]
        if rows:
            starting.install(lab, dict.fromkeys(name for names in rows for name in names))
        with loopback_only(), lab.registry("--port", PORT):
            outcomes = [report(lab, title, options) for title in PARTS]
    sys.exit(not all(outcomes))


main()
