"""Running a coroutine so that a signal cannot cut its clean-up short."""

import asyncio
import signal
import sys
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_ENDING = [signal.SIGINT, signal.SIGTERM]
if sys.platform != "win32":
    _ENDING.append(signal.SIGHUP)


def run(work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but a signal first cancels `work` and has its usual effect only afterwards."""
    if threading.current_thread() is not threading.main_thread():
        return asyncio.run(work)

    caught: list[int] = []
    usual = {number: signal.getsignal(number) for number in _ENDING}
    try:
        with asyncio.Runner() as runner:
            loop = runner.get_loop()
            task = loop.create_task(work)

            def cancel(number: int, _frame: object) -> None:
                if not caught and not task.done():
                    loop.call_soon_threadsafe(task.cancel)
                caught.append(number)

            for number, handler in usual.items():
                if handler is not signal.SIG_IGN:  # As under nohup.
                    signal.signal(number, cancel)
            return loop.run_until_complete(task)
    except asyncio.CancelledError:
        pass
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
    raise KeyboardInterrupt  # The caller's own handler returned, and there is no result to give.
