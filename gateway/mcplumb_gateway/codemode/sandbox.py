"""The program that runs one script. It talks to the gateway in lines of JSON.

Every script waits for it to start, so it runs without `site` and imports next to nothing.
"""

import faulthandler
import sys


def main(engine_folder: str, prelude: str, memory_bytes: int, busy_seconds: float) -> None:
    """Hand each line from the gateway to the prelude, and let the script run as far as it then can."""
    sys.path.append(engine_folder)
    import _quickjs  # type: ignore[import-not-found]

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
            receive()
            faulthandler.cancel_dump_traceback_later()
    except _quickjs.JSException as error:  # With no memory left, the script's own handler fails too.
        import json

        send(json.dumps(["failed", str(error).partition("\n")[0].replace("null", "out of memory")]))


def send(line: str) -> None:
    """Write one line to the gateway."""
    sys.stdout.buffer.write(line.encode() + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
