"""A few requests at once. Unlike a thread pool's, these threads never hold up Ctrl-C or the end of the program."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def start(job: Callable[[Item], Result], item: Item) -> Future[Result]:
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(job(item))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def each(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    return [future.result() for future in [start(job, item) for item in items]]
