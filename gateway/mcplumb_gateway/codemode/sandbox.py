"""The program that runs one script. It talks to the gateway in lines of JSON, and imports nothing of ours."""

import faulthandler
import json
import os
import sys

import _quickjs  # type: ignore[import-not-found]  # The wrapper around it takes longer to load than most scripts run.


def main(prelude: str, memory_bytes: int, busy_seconds: float) -> None:
    context = _quickjs.Context()
    context.set_memory_limit(memory_bytes)
    context.add_callable("send", send)
    receive = context.eval(prelude)
    try:
        for line in sys.stdin:
            # A watchdog thread ends this process. The engine's own limit starts anew at every `await`.
            faulthandler.dump_traceback_later(busy_seconds, exit=True)
            receive(line)
            while context.execute_pending_job():
                pass
            if not receive():
                send(json.dumps(["failed", "the script awaits a promise that nothing will settle"]))
            faulthandler.cancel_dump_traceback_later()
    except _quickjs.JSException as error:  # With no memory left, the script's own handler fails too.
        send(json.dumps(["failed", str(error).partition("\n")[0].replace("null", "out of memory")]))


def send(line: str) -> None:
    sys.stdout.buffer.write(line.encode() + b"\n")
    sys.stdout.buffer.flush()
    if line.startswith(('["done"', '["failed"')):
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
