"""A command in a real pseudo-terminal, seen as its user sees it."""

import time

import pexpect
import pyte

from tests.user import BIN

ENTER, DOWN, ESC, CTRL_C, CLEAR = "\r", "\x1b[B", "\x1b", "\x03", "\x15"


class Terminal:
    def __init__(self, user, *args, env=None, rows=100, program=BIN / "mcp"):
        self.screen = pyte.Screen(80, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.process = pexpect.spawn(
            str(program),
            list(map(str, args)),
            cwd=user.project,
            env=user.env | {"TERM": "xterm-256color"} | (env or {}),
            dimensions=(rows, 80),
        )
        self.process.delaybeforesend = None
        self.screen.write_process_input = self.process.send  # Answers to "where is the cursor?".
        self.seen = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, words, timeout=60):
        """Until they appear beyond what was last waited for."""
        deadline = time.monotonic() + timeout
        while (found := self.text.find(words, self.seen)) < 0:
            assert time.monotonic() < deadline and self._read(), f"No {words!r} in:\n{self.text}"
        self.seen = found + 1

    def wait_until(self, is_there, timeout=30):
        deadline = time.monotonic() + timeout
        while not is_there():
            assert time.monotonic() < deadline and self._read(), self.text

    def answer(self, question, keys=ENTER):
        self.wait_for(question)
        self.process.send(keys)

    def status(self, timeout=60):
        deadline = time.monotonic() + timeout
        while self._read():
            assert time.monotonic() < deadline, self.text
        self.process.close()
        assert "Traceback" not in self.text, self.text
        return self.process.exitstatus

    def _read(self):
        try:
            self.raw += (chunk := self.process.read_nonblocking(65536, 0.1))
            self.stream.feed(chunk)
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            return False
        return True
