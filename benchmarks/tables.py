"""Results as Markdown, and their places in the performance page and the README."""

import os
import platform
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.lab import CHECKOUT, Lab
from benchmarks.rivals import Race
from benchmarks.timing import Sample

PAGE = CHECKOUT / "docs/performance.md"
README = CHECKOUT / "README.md"
HEADLINE_HEADINGS = "Job", "mcplumb", "Against", "Its time"
RACE_HEADINGS = "Job", "ms", "Against", "ms", "Ratio", "Peak MB", "Theirs", "Ratio"
GROWTH_HEADINGS = "Job", "Usual size", "ms", "ms at 10 x", "Growth", "Peak MB", "MB at 10 x"


def race_rows(race: Race, ours: Sample, theirs: Sequence[Sample]) -> Iterable[list[str]]:
    for number, (rival, sample) in enumerate(zip(race.rivals, theirs, strict=True)):
        ratio, memory = ours.seconds / sample.seconds, ours.megabytes / sample.megabytes
        yield [
            *(("", "") if number else (race.job, _ms(ours))),
            *(rival.name, _ms(sample), f"{ratio:.2f}"),
            *((_mb(ours), _mb(sample), f"{memory:.2f}") if rival.is_peer else ("", "", "")),
        ]


def headline_row(rows: Sequence[Sequence[str]], rival: str) -> list[str]:
    """The README's line for the rows of one race."""
    job, ours = rows[0][:2]
    theirs = next(row[3] for row in rows if row[2] == rival)
    return [job, f"{ours} ms", rival, f"{theirs} ms"]


def growth_row(job: str, size: str, usual: Sample, large: Sample) -> list[str]:
    growth = large.seconds / usual.seconds
    return [job, size, _ms(usual), _ms(large), f"{growth:.1f} x", _mb(usual), _mb(large)]


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def head(headings: Sequence[str]) -> str:
    words = ("Job", "Against", "Usual size")
    return f"{line(headings)}\n{line('---' if heading in words else '--:' for heading in headings)}"


def machine(lab: Lab) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    node = subprocess.check_output(["node", "--version"], env=lab.env, text=True).strip().removeprefix("v")
    return (
        f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, Node {node}. Load average at the start: {os.getloadavg()[0]:.1f}."
    )


def publish(page: Path, section: str, lines: Iterable[str]) -> None:
    """Replace what stands between the page's two comments of this name."""
    marker = f"<!-- {section} -->"
    before, _, after = page.read_text().split(marker)
    page.write_text(before + "\n".join([marker, *lines, marker]) + after)


def _ms(sample: Sample) -> str:
    milliseconds = sample.seconds * 1000
    return f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.2g}"


def _mb(sample: Sample) -> str:
    return f"{sample.megabytes:,.0f}"
