"""A few requests at once. Unlike a thread pool's, these threads never hold up Ctrl-C or the end of the program."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from threading import Semaphore, Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

AT_ONCE = 4


def start(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Future[Result]]:
    """Begin the job for each item, a few at a time, and give the futures in the items' order."""
    turns = Semaphore(AT_ONCE)

    def run(item: Item, future: Future[Result]) -> None:
        with turns:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job(item))
                except BaseException as error:
                    future.set_exception(error)

    futures: list[Future[Result]] = []
    for item in items:
        future: Future[Result] = Future()
        Thread(target=run, args=(item, future), daemon=True).start()
        futures.append(future)
    return futures


def each(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The job's result for each item, in the items' order."""
    return [future.result() for future in start(job, items)]
