"""Showing that something is under way: live on a terminal, and in a line or two elsewhere."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from mcplumb_cli.views.output import Span, printable, say


@contextlib.contextmanager
def working(title: str) -> Iterator[Callable[[str, str], None]]:
    """Gives a function to call with news: whom it is about, and a line."""
    if not sys.stderr.isatty():
        heard: set[str] = set()
        slow_from = time.monotonic() + 2

        def say_first(name: str, line: str) -> None:
            if name not in heard and time.monotonic() > slow_from:
                heard.add(name)
                say(Span(f"{name}: {line}", "dim"))

        yield say_first
        return

    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    console = Console(stderr=True, soft_wrap=True)

    def shortened(text: str) -> Text:
        return Text(printable(text)[: console.width - 3])

    spinner = Spinner("line", shortened(title))
    with Live(spinner, console=console, transient=True, refresh_per_second=8, redirect_stdout=sys.stdout.isatty()):
        yield lambda name, line: spinner.update(text=shortened(f"{name}: {line}"))


@contextlib.contextmanager
def measuring(title: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar. Gives a function to call with how much is done, of a total if that is known."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextlib.contextmanager
def stages() -> Iterator[Callable[[str, int, int | None], None]]:
    """One bar after another. Gives a function to call with a stage's title, and how much of it is done."""
    bars: dict[str, Callable[[int, int | None], None]] = {}

    def advance(title: str, done: int, total: int | None) -> None:
        if title not in bars:
            showing.close()
            bars[title] = showing.enter_context(measuring(title))
            if not sys.stderr.isatty():
                say(f"{title}...")
        bars[title](done, total)

    with contextlib.ExitStack() as showing:
        yield advance
