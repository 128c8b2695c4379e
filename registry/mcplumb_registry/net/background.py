"""A few requests at once. Unlike a thread pool's, these threads never hold up Ctrl-C or the end of the program."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from threading import Semaphore, Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

AT_ONCE = 4


def start(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Future[Result]]:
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
        futures.append(Future())
        Thread(target=run, args=(item, futures[-1]), daemon=True).start()
    return futures


def each(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    return [future.result() for future in start(job, items)]
